"""Which of a PyTorch model's weights are of which kind, since each kind learns in its own way."""

from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from nbhelpers.models import TUNED, class_at

KINDS = ("matrices", "embeddings", "vectors")
_MULTIPLYING = (nn.Linear, nn.Conv1d, nn.MultiheadAttention, nn.RNNBase, Conv1D)


def weights_by_kind(model: nn.Module, outputs: int) -> dict[str, list[torch.Tensor]]:
    """A matrix multiplies a vector. An embedding is a table with a row for each token or label.

    `outputs` is how many logits the model gives. A weight that nothing claims counts as a table.
    """
    kinds: dict[Any, str] = {}
    for module in model.modules():
        if isinstance(module, _MULTIPLYING):
            kinds |= dict.fromkeys(module.parameters(recurse=False), "matrices")
    linear = [m for m in model.modules() if isinstance(m, nn.Linear) and m.out_features == outputs]
    tables = [m for m in model.modules() if isinstance(m, nn.Embedding)]
    kinds |= {module.weight: "embeddings" for module in [*tables, *linear[-1:]]}
    model_type = getattr(getattr(model, "config", None), "model_type", None)
    for (_, name, framework), place in TUNED.items():
        if (name, framework) == (model_type, "torch"):
            kinds |= class_at(place).bare_weights(model)

    found: dict[str, list[torch.Tensor]] = {kind: [] for kind in KINDS}
    for weight in model.parameters():
        if weight.requires_grad:
            found["vectors" if weight.ndim < 2 else kinds.get(weight, "embeddings")].append(weight)
    return found


def token_table(model: nn.Module) -> torch.Tensor | None:
    """The input embeddings."""
    if hasattr(model, "get_input_embeddings"):
        return model.get_input_embeddings().weight  # type: ignore[operator]
    return next((m.weight for m in model.modules() if isinstance(m, nn.Embedding)), None)
