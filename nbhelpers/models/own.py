"""A model that the user built: copying it, and telling whether it is still a stock one."""

import copy
import sys
from typing import Any

import numpy as np

from nbhelpers.errors import NbhelpersError
from nbhelpers.models.calling import is_from_transformers, is_keras, numpy_logits


def copy_of(model: Any) -> Any:
    if isinstance(model, type) or not (hasattr(model, "parameters") or hasattr(model, "layers")):
        raise NbhelpersError(
            f"model must be a torch.nn.Module or a keras.Model, such as MyModel(), not {model!r}."
        )
    try:
        return _keras_copy(model) if is_keras(model) else copy.deepcopy(model).float()
    except Exception as error:
        raise NbhelpersError(
            f"A copy of your model is trained, and it could not be copied: {error}"
        ) from error


def _keras_copy(model: Any) -> Any:
    """Keras's own copy is built anew from get_config(), which most subclasses do not have."""
    from nbhelpers.system.keras_startup import keras

    if not getattr(model, "inputs", None):
        model(np.zeros((1, 1), int))  # Keras makes the weights at the first call
    layers = {id(model): model}
    for layer in (waiting := [model]):
        for each in keras.tree.flatten(list(vars(layer).values())):
            if isinstance(each, keras.Operation) and id(each) not in layers:
                waiting.append(layers.setdefault(id(each), each))
    twins: dict[int, Any] = {key: object.__new__(type(layer)) for key, layer in layers.items()}
    twins |= {id(module): module for module in list(sys.modules.values())}  # which are shared

    def copied(value: Any) -> Any:
        """Keras's own lists and dicts refuse to be filled once a layer is built."""
        if isinstance(value, dict):
            return {name: copied(each) for name, each in value.items()}
        if isinstance(value, list):
            return [copied(each) for each in value]
        return copy.deepcopy(value, twins)

    for key, layer in layers.items():
        vars(twins[key]).update(copied(vars(layer)))
    return twins[id(model)]


def shaken(model: Any) -> Any:
    """A copy with noise on its weights, since those that start at zero would hide what it does."""
    model, rng = copy_of(model), np.random.default_rng(0)
    if is_keras(model):
        for weight in model.trainable_weights:
            weight.assign(weight.numpy() + rng.normal(0, 0.02, weight.shape))
        return model
    for weight in model.train().parameters():
        weight.data += weight.new_tensor(0.02 * rng.standard_normal(weight.shape, np.float32))
    return model


def is_stock(model: Any, ids: np.ndarray) -> bool:
    """True if its config and weights alone give this very model: same layers, same logits."""
    if is_keras(model):
        from nbhelpers.gpt2 import GPT2

        rebuilt = GPT2(model.config) if type(model) is GPT2 else None
        if rebuilt is None or outline(model) != outline(rebuilt):
            return False
        rebuilt.set_weights(model.get_weights())
        return _agree(model, rebuilt, ids)
    if not is_from_transformers(model) or not type(model).__module__.startswith("transformers."):
        return False

    import torch

    with torch.random.fork_rng([]):
        rebuilt = type(model)(model.config).to(model.device).eval()
    layers, theirs = ([type(each) for each in m.modules()] for m in (model.eval(), rebuilt))
    if layers != theirs or _shapes(model) != _shapes(rebuilt):
        return False
    rebuilt.load_state_dict(model.state_dict())
    return _agree(model, rebuilt, ids)


def _agree(first: Any, second: Any, ids: np.ndarray) -> bool:
    return np.allclose(numpy_logits(first, ids), numpy_logits(second, ids), atol=1e-5)


def _shapes(model: Any) -> dict[str, Any]:
    return {name: weight.shape for name, weight in model.named_parameters()}


def outline(model: Any) -> list[Any]:
    """As much of a model as can be recorded. Its code cannot."""
    weights = model.weights if is_keras(model) else model.parameters()
    return [type(model).__name__, [list(weight.shape) for weight in weights]]
