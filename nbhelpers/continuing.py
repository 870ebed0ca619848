"""Settings for training an existing model further: its own sizes, and a gentle recipe."""

from pathlib import Path
from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.model_files import ModelName, longest_input, model_folder, read_config
from nbhelpers.presets import PRESETS
from nbhelpers.settings import SIZES

# For each objective: the model type, and its config's names for SIZES.
_FAMILIES = {
    "mlm": (
        "roberta",
        "vocab_size num_hidden_layers hidden_size num_attention_heads intermediate_size",
    ),
    "clm": ("gpt2", "vocab_size n_layer n_embd n_head n_inner"),
    "plm": ("xlnet", "vocab_size n_layer d_model n_head d_inner"),
}
# The lean forward passes compute only these forms of the models.
_REQUIRED = {
    "is_decoder": False,
    "position_embedding_type": "absolute",
    "attn_type": "bi",
    "bi_data": False,
}
WIDE = 512


def starting_point(name: ModelName) -> str:
    """A run that was stopped has no model folder, so its newest checkpoint becomes one."""
    run = Path(name).expanduser()
    if (run / "run.json").is_file() and not (run / "model").is_dir():
        from nbhelpers.training.stopped import model_so_far

        return str(model_so_far(run))
    return str(name)


def continued_settings(objective: str, preset: str, changes: dict[str, Any]) -> dict[str, Any]:
    name, usual = changes["start_from"], PRESETS[objective][preset]
    config = read_config(model_folder(name))
    family, config_names = _FAMILIES[objective]
    for option, needed in ({"model_type": family} | _REQUIRED).items():
        if config.get(option, needed) != needed:
            raise NbhelpersError(
                f"{name} has {option}={config[option]!r}, and {objective} needs {needed!r}."
            )
    sizes = dict(zip(SIZES, map(config.get, config_names.split()), strict=True))
    if (width := sizes["width"]) is None:
        raise NbhelpersError(f"The config.json of {name} does not give the model's sizes.")
    sizes["feed_forward"] = sizes["feed_forward"] or 4 * width
    for size, value in sizes.items():
        if changes.get(size, value) != value:
            raise NbhelpersError(f"{size} cannot be changed: {name} has {value}.")

    longest = longest_input(config)
    if changes.get("block_size", 0) > longest:
        raise NbhelpersError(f"block_size can be at most {longest}, the longest input of {name}.")
    values = sizes | {
        "block_size": min(usual["block_size"], longest),
        # Large steps would undo what the model knows, and wider models need smaller ones.
        "learning_rate": min(usual["learning_rate"] / 5, 1e-3 * (192 / width) ** 2),
        "weight_decay": 0.01,
        "head_start": False,
        "shrink_to_fit": False,
    }
    if width >= WIDE and preset != "full":  # so that a laptop has the memory, and the time
        values |= {"batch_size": 8, "validation_tokens": 8_000}
    return values
