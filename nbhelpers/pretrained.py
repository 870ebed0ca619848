"""Loading a PyTorch checkpoint strictly: transformers fills missing weights with random ones."""

from typing import Any

import torch
from transformers import AutoTokenizer

from nbhelpers.errors import NbhelpersError
from nbhelpers.model_files import ModelName, model_folder, public_name, read_config, weight_files
from nbhelpers.quiet import quiet_transformers
from nbhelpers.settings import TrainingSettings

_WIDTHS = ("hidden_size", "dim", "d_model", "n_embd")
_DROPOUTS = ("hidden_dropout_prob", "attention_probs_dropout_prob", "dropout", "attention_dropout")


def load_pretrained(kind: Any, name: ModelName, new_head: bool = False, **changes: Any) -> Any:
    """Load `name` as the class `kind`, in fp32. With `new_head`, only the body has to be there."""
    folder = model_folder(name)
    weight_files(folder)
    try:
        with quiet_transformers():
            model, report = kind.from_pretrained(
                folder,
                dtype=torch.float32,
                output_loading_info=True,
                trust_remote_code=False,
                ignore_mismatched_sizes=True,
                **changes,
            )
    except Exception as error:  # safetensors, the config and the model each have their own
        raise NbhelpersError(f"{name} could not be loaded: {error}") from error
    lacking = [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    if new_head:
        lacking = [key for key in lacking if key.startswith(f"{model.base_model_prefix}.")]
    if lacking:
        raise NbhelpersError(
            f"{name} has no weights that fit {', '.join(sorted(lacking)[:4])}, "
            f"which {type(model).__name__} needs."
        )
    model.config.name_or_path = public_name(name)  # no local path is saved with it
    return model


def load_for_fine_tuning(
    kind: Any,
    name: ModelName,
    usual: dict[str, Any],
    changes: dict[str, Any],
    pretrained: bool = True,
    **config: Any,
) -> tuple[Any, TrainingSettings]:
    """A model with a new head, and its settings. The usual learning rate is for a width of 192."""
    saved = read_config(model_folder(name))
    width = next((saved[key] for key in _WIDTHS if key in saved), 768)
    rate = usual["learning_rate"] * min(2, (192 / width) ** 2)
    settings = TrainingSettings.changed(usual | {"learning_rate": rate}, changes)
    config |= {key: settings.dropout for key in _DROPOUTS if key in saved}
    torch.manual_seed(settings.seed)
    model = load_pretrained(kind, name, new_head=True, **config)
    if not pretrained:
        model = kind.from_config(model.config)
        model.config.name_or_path = "random weights"
    return model, settings


def auto_tokenizer(name: ModelName) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(
        model_folder(name, weights=False), trust_remote_code=False
    )
    # Given no vocabulary file, transformers makes a tokenizer that encodes all text to nothing.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise NbhelpersError(f"{name} has no tokenizer files.")
    return tokenizer
