"""Which optimizer moves which of a PyTorch model's weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.optim import Optimizer

from nbhelpers.errors import NbhelpersError
from nbhelpers.models.weights import token_table, weights_by_kind
from nbhelpers.setting_types import TrainingSettings
from nbhelpers.training.engines.muon import Muon
from nbhelpers.training.engines.recipe import ADAM_BETAS, VECTOR_RATE


def our_optimizers(
    model: Any, outputs: int, settings: TrainingSettings, bf16: bool
) -> list[Optimizer]:
    """Muon for matrices; AdamW for embeddings and heads, and more gently for biases and norms."""
    table = token_table(model) if settings.embedding_rate != 1 else None
    if table is not None and not settings.embedding_rate:
        table.requires_grad_(False)  # which saves its gradient and its optimizer state
    kinds, rate = weights_by_kind(model, outputs), settings.learning_rate
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in kinds["embeddings"] if weight is not table]},
        {"params": kinds["vectors"], "lr": rate * VECTOR_RATE, "weight_decay": 0.0},
    ]
    if table is not None:
        groups.append({"params": [table], "lr": rate * settings.embedding_rate})
    adamw = partial(torch.optim.AdamW, lr=rate, betas=ADAM_BETAS, fused=True)
    dtype = torch.bfloat16 if bf16 else torch.float32
    for_matrices = partial(Muon, lr=rate, dtype=dtype) if settings.muon else adamw
    embedding_decay = settings.weight_decay if settings.decay_embeddings else 0.0
    optimizers: list[Optimizer] = [adamw(groups, weight_decay=embedding_decay)]
    if kinds["matrices"]:
        optimizers.insert(0, for_matrices(kinds["matrices"], weight_decay=settings.weight_decay))
    return optimizers


def users_optimizers(make: Callable[[Any], Any], model: Any) -> list[Optimizer]:
    made = make(model)
    optimizers = list(made) if isinstance(made, list | tuple) else [made]
    if not optimizers or not all(isinstance(each, Optimizer) for each in optimizers):
        raise NbhelpersError(f"optimizer(model) must return a torch optimizer, not {made!r}.")
    groups = (group for each in optimizers for group in each.param_groups)
    if not {weight for group in groups for weight in group["params"]} <= set(model.parameters()):
        raise NbhelpersError(
            "The optimizer holds another model's weights, so this one would never change. A copy "
            "is trained: use the function's argument, as in lambda model: SGD(model.parameters())."
        )
    return optimizers
