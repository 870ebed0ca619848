"""Weights to and from transformers' files, with no PyTorch. Only the names differ."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from nbhelpers.errors import NbhelpersError
from nbhelpers.gpt2.config import Config
from nbhelpers.gpt2.model import GPT2
from nbhelpers.system.model_files import ModelName, model_folder, read_config, weight_files
from nbhelpers.system.storage import write_json, written_whole

_KINDS = {"kernel": "weight", "embeddings": "weight", "gamma": "weight", "beta": "bias"}
_STORED_MASKS = (".attn.bias", ".attn.masked_bias")  # older files hold the causal mask too


def named_weights(model: GPT2) -> dict[str, Any]:
    """Keras's `gpt2/h.0/ln_1/gamma` is the checkpoint's `h.0.ln_1.weight`."""
    named = {}
    for variable in model.weights:
        _, *layers, kind = variable.path.split("/")
        named[".".join([*layers, _KINDS.get(kind, kind)])] = variable
    return named


def save_gpt2(model: GPT2, folder: str | os.PathLike[str]) -> Path:
    """Write a folder that `GPT2LMHeadModel.from_pretrained` loads."""
    folder = Path(folder)
    arrays = {f"transformer.{name}": w.numpy() for name, w in named_weights(model).items()}
    with written_whole(folder / "model.safetensors") as partial:
        save_file(arrays, partial, metadata={"format": "pt"})
    write_json(folder / "config.json", config := model.config.to_dict())
    # With no such file, a pipeline writes 256 tokens, whether or not the model has the positions.
    writing = {name: value for name, value in config.items() if name.endswith("_token_id")}
    write_json(folder / "generation_config.json", writing | {"max_length": config["n_positions"]})
    return folder


def load_gpt2(name: ModelName, **changes: Any) -> GPT2:
    """Load a GPT-2 from a folder or the Hub. `changes` override its config, such as dropout."""
    folder = model_folder(name)
    config = Config.from_dict(read_config(folder) | changes)
    files, model = weight_files(folder), GPT2(config)
    unfilled, head = named_weights(model), None
    for key, array in _arrays(files):
        if key == "lm_head.weight":
            head = array
        elif key in unfilled and array.shape == tuple(unfilled[key].shape):
            unfilled.pop(key).assign(array)
        elif not key.endswith(_STORED_MASKS):
            raise NbhelpersError(
                f"{name} holds {key} of shape {array.shape}, which its config has no place for."
            )
    if head is not None and "wte.weight" in unfilled:  # of two tied weights, either may be stored
        unfilled.pop("wte.weight").assign(head)
    if unfilled:
        raise NbhelpersError(f"{name} lacks these weights: {', '.join(unfilled)}.")
    if head is not None and not np.array_equal(head, model.wte.embeddings.numpy()):
        raise NbhelpersError(
            f"{name} has its own lm_head.weight, and tie_word_embeddings=False is not implemented."
        )
    return model


def _arrays(files: list[Path]) -> Any:
    for file in files:
        try:
            with safe_open(file, "np") as stored:
                for key in stored.keys():  # noqa: SIM118
                    array = stored.get_tensor(key).astype(np.float32, copy=False)
                    yield key.removeprefix("transformer."), array
        except SafetensorError as error:
            raise NbhelpersError(f"{file} is damaged or incomplete: {error}") from error
