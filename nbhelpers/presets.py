"""Three sizes of each lesson: `quick` for tests, `workshop` for laptops and `full` for a GPU."""

from typing import Any

PRESET_NAMES = ("quick", "workshop", "full")

_TINY = {"vocab_size": 1024, "layers": 2, "width": 96, "heads": 4, "feed_forward": 192}
_SMALL = {"vocab_size": 4096, "layers": 2, "width": 192, "heads": 4, "feed_forward": 384}
_BASE = {"layers": 12, "width": 768, "heads": 12, "feed_forward": 3072}

_QUICK = {**_TINY, "block_size": 64, "batch_size": 32, "steps": 400, "validation_tokens": 30_000}
_WORKSHOP = {**_SMALL, "block_size": 128, "batch_size": 32, "minutes": 3.5, "passes": 12}
_FULL = {**_BASE, "hub_megabytes": 1000, "passes": 12}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "mlm": {
        "quick": {**_QUICK, "learning_rate": 8e-3, "target_rate": 0.25},
        "workshop": {**_WORKSHOP, "learning_rate": 5e-3, "target_rate": 0.25},
        # EsperBERTo's size: 84 million parameters.
        "full": {
            **_FULL,
            "vocab_size": 52_000,
            "layers": 6,
            "block_size": 512,
            "batch_size": 32,
            "learning_rate": 6e-4,
            "target_rate": 0.2,
            "steps": 20_000,
        },
    },
}

# For each objective: the small corpus of `quick` and `workshop`, and the large one of `full`.
DEFAULT_CORPORA = {"mlm": ("esperanto", "HuggingFaceFW/fineweb-2:epo_Latn")}
