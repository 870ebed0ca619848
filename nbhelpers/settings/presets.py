"""Three sizes of each lesson: `quick` for tests, `workshop` for laptops and `full` for a GPU."""

from typing import Any

PRESET_NAMES = ("quick", "workshop", "full")

_TINY = {"vocab_size": 1024, "layers": 2, "width": 96, "heads": 4, "feed_forward": 192}
_SMALL = {"vocab_size": 4096, "layers": 2, "width": 192, "heads": 4, "feed_forward": 384}
_BASE = {"layers": 12, "width": 768, "heads": 12, "feed_forward": 3072}

_QUICK = {**_TINY, "block_size": 64, "batch_size": 32, "steps": 400, "validation_tokens": 30_000}
_WORKSHOP = {**_SMALL, "block_size": 128, "batch_size": 16, "minutes": 3.5, "passes": 12}
_FULL = {**_BASE, "hub_megabytes": 1000, "passes": 12, "shrink_to_fit": False}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "mlm": {
        "quick": {**_QUICK, "learning_rate": 8e-3, "target_rate": 0.25},
        "workshop": {**_WORKSHOP, "learning_rate": 6e-3, "target_rate": 0.3, "candidates": 640},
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
    "clm": {
        "quick": {**_QUICK, "learning_rate": 8e-3},
        "workshop": {
            **_WORKSHOP,
            "learning_rate": 4e-3,
            "candidates": 1152,
            # Every token is a target, so even these minutes are enough to learn a text by heart.
            "weight_decay": 0.3,
            "decay_embeddings": True,
        },
        # The smallest GPT-2: 124 million parameters.
        "full": {
            **_FULL,
            "vocab_size": 50_257,
            "block_size": 1024,
            "batch_size": 32,
            "accumulation": 8,
            "learning_rate": 6e-4,
            "steps": 10_000,
        },
    },
    "plm": {
        "quick": {**_QUICK, "learning_rate": 8e-3, "target_rate": 0.25},
        "workshop": {**_WORKSHOP, "learning_rate": 5e-3, "target_rate": 0.25, "candidates": 640},
        # XLNet base: 117 million parameters.
        "full": {
            **_FULL,
            "vocab_size": 32_000,
            "block_size": 512,
            "batch_size": 32,
            "accumulation": 4,
            "learning_rate": 6e-4,
            "target_rate": 0.2,
            "steps": 20_000,
        },
    },
}

_FEW = {"layers": 2, "heads": 4, "block_size": 64, "learning_rate": 5e-3, "candidates": 0}
_FEW_TIMES = {**_FEW, "dropout": 0.1, "passes": 30}

# What `prepare` shrinks to, when the training text has fewer bytes than the key.
SMALL_CORPORA: dict[int, dict[str, Any]] = {
    100_000: {**_FEW_TIMES, "vocab_size": 512, "width": 64, "feed_forward": 128, "batch_size": 8},
    500_000: {**_FEW_TIMES, **_TINY, "batch_size": 16},
    2_000_000: {**_FEW, "vocab_size": 2048, "width": 128, "feed_forward": 256, "passes": 16},
}

# One book is soon learned by heart. Shrinking the embeddings does more against that than dropout.
# A masked model gets new questions at each pass, so it can take many more.
ONE_BOOK: dict[tuple[int, str], dict[str, Any]] = {
    (500_000, "mlm"): {
        "passes": 100,
        "target_rate": 0.4,
        "dropout": 0.0,
        "weight_decay": 0.3,
        "decay_embeddings": True,
    },
    (500_000, "clm"): {"dropout": 0.15, "weight_decay": 0.8, "decay_embeddings": True},
}
