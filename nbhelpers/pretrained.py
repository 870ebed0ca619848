"""Loading a PyTorch checkpoint strictly: transformers fills missing weights with random ones."""

from typing import Any

from nbhelpers.errors import NbhelpersError
from nbhelpers.system.machine import release_memory
from nbhelpers.system.model_files import (
    ModelName,
    model_folder,
    public_name,
    weight_files,
)
from nbhelpers.system.quiet import quiet_transformers


def load_pretrained(kind: Any, name: ModelName, new_head: bool = False, **changes: Any) -> Any:
    """Load `name` as the class `kind`, in fp32. With `new_head`, only the body has to be there."""
    import torch  # only now: tokenizers are loaded from here too, with or without it

    folder = model_folder(name)
    weight_files(folder)
    release_memory()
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
        body = (key for key in lacking if key.startswith(f"{model.base_model_prefix}."))
        lacking = [key for key in body if ".pooler." not in key]  # only a classifier has that
    if lacking:
        raise NbhelpersError(
            f"{name} has no weights that fit {', '.join(sorted(lacking)[:4])}, "
            f"which {type(model).__name__} needs."
        )
    model.config.name_or_path = public_name(name)  # no local path is saved with it
    return model


def auto_tokenizer(name: ModelName) -> Any:
    from transformers import AutoTokenizer  # only now, as it loads PyTorch

    folder = model_folder(name, weights=False)
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # tokenizers raises nothing narrower
        raise NbhelpersError(f"The tokenizer of {name} could not be read: {error}") from error
    # Given no vocabulary file, transformers makes a tokenizer that encodes all text to nothing.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise NbhelpersError(f"{name} has no tokenizer files.")
    return tokenizer
