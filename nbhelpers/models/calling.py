"""Calling any language model, of either framework: ids in, logits out."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nbhelpers.errors import NbhelpersError

type Logits = Callable[[Any, Mapping[str, Any]], Any]  # a model and a batch to its targets' logits


def is_keras(model: Any) -> bool:
    return not hasattr(model, "named_parameters")


def is_from_transformers(model: Any) -> bool:
    return hasattr(model, "save_pretrained")


def logits_of(model: Any, batch: Mapping[str, Any]) -> Any:
    """(rows, tokens, vocabulary). Only transformers' own models are told what is padding."""
    ids = batch["input_ids"]
    if is_from_transformers(model):
        options = {"use_cache": False} if hasattr(model.config, "use_cache") else {}
        output = model(input_ids=ids, attention_mask=batch.get("attention_mask"), **options)
    else:
        output = model(ids)
    logits = getattr(output, "logits", output[0] if isinstance(output, tuple) else output)
    shape = tuple(getattr(logits, "shape", ()))
    if len(shape) != 3:
        raise NbhelpersError(
            "A model must turn ids of shape (rows, tokens) into logits of shape (rows, tokens, "
            f"vocabulary). This one gave a {type(logits).__name__} of shape {shape}."
        )
    return logits


def device_of(model: Any) -> Any:
    return next(model.parameters()).device


def as_tensors(batch: Mapping[str, np.ndarray], device: Any) -> dict[str, Any]:
    import torch  # only now, since a Keras model may be all that can run here

    tensors = {name: torch.from_numpy(np.ascontiguousarray(a)) for name, a in batch.items()}
    if device.type == "cuda":  # from pinned memory, a copy does not wait for the GPU
        return {name: x.pin_memory().to(device, non_blocking=True) for name, x in tensors.items()}
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def numpy_logits(model: Any, ids: np.ndarray) -> np.ndarray:
    """For a look at a few rows. The model stays in the mode that it is in."""
    if is_keras(model):
        from nbhelpers.system.keras_startup import keras

        return np.asarray(keras.ops.cast(logits_of(model, {"input_ids": ids}), "float32"))

    import torch

    with torch.no_grad():
        logits = logits_of(model, as_tensors({"input_ids": ids}, device_of(model)))
    return np.asarray(logits.float().cpu().numpy())


def keras_target_logits(model: Any, batch: Mapping[str, Any], training: bool = False) -> Any:
    from nbhelpers.system.keras_startup import tensorflow as tf

    if "candidates" in batch:
        logits = model(batch["input_ids"], candidates=batch["candidates"][0], training=training)
        logits -= tf.cast(batch["log_chances"][0], logits.dtype)
    else:
        logits = model(batch["input_ids"], training=training)
    return tf.gather(logits, batch["positions"], batch_dims=1) if "positions" in batch else logits
