"""Settings for training an existing model further: its own sizes, and a recipe that suits it."""

from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.models import architecture_named
from nbhelpers.models.configs import check_language_model, sizes_of
from nbhelpers.models.stopped import starting_folder
from nbhelpers.setting_types import stored_defaults
from nbhelpers.system.model_files import longest_input, read_config, run_record

WIDE = 512
_RECIPE = (
    *("framework", "block_size", "batch_size", "target_rate", "candidates"),
    *("learning_rate", "embedding_rate", "weight_decay", "decay_embeddings", "dropout", "muon"),
)


def continued_values(usual: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """Only the model's config is read, so a refusal does not wait for its weights."""
    name, objective = chosen["start_from"], usual["objective"]
    config = read_config(starting_folder(name, weights=False))
    check_language_model(name, config, objective)
    fixed = sizes_of(name, config) | {"architecture": config["model_type"]}
    for setting, value in fixed.items():
        if chosen.get(setting, value) != value:
            raise NbhelpersError(f"{setting} cannot be changed: {name} has {value}.")
    longest = longest_input(config)
    if isinstance(block := chosen.get("block_size"), int) and block > longest:
        raise NbhelpersError(f"block_size can be at most {longest}, the longest input of {name}.")

    values: dict[str, Any] = fixed | {"head_start": False, "shrink_to_fit": False}
    if record := run_record(name):  # one of our runs goes on as it began, which costs the least
        request = stored_defaults(record["request"]) | record["request"]
        values |= {key: value for key, value in request.items() if key in _RECIPE}
    else:
        values |= {
            "block_size": min(usual["block_size"], longest),
            # Large steps would undo what the model knows, and wider models need smaller ones.
            "learning_rate": min(usual["learning_rate"] / 5, 1e-3 * (192 / fixed["width"]) ** 2),
            "weight_decay": 0.01,
            "decay_embeddings": False,
            "candidates": 0,  # our corpus's frequencies are a poor guide to what it would guess
        }
    if fixed["width"] >= WIDE and usual["preset"] != "full":  # so that a laptop can cope
        values |= {"batch_size": 8, "validation_tokens": 8_000}
    architecture = architecture_named(
        objective, fixed["architecture"], (values | chosen).get("framework")
    )
    for option, needed in architecture.fixed_options:
        if config.get(option, needed) != needed:
            raise NbhelpersError(
                f"{name} has {option}={config[option]!r}, and {needed!r} is needed."
            )
    return values
