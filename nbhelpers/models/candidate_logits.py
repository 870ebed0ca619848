"""A PyTorch model's logits for a batch that may name its candidates."""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F

from nbhelpers.models.calling import Logits


def candidate_logits(
    target_logits: Logits, model: Any, batch: Mapping[str, torch.Tensor]
) -> torch.Tensor:
    """For one pass, the model's last layer has rows for the candidates alone."""
    if "candidates" not in batch:
        return target_logits(model, batch)
    ids, log_chances = batch["candidates"][0], batch["log_chances"][0]
    head = model.get_output_embeddings()
    bias = -log_chances if head.bias is None else head.bias[ids] - log_chances
    head.forward = lambda states: F.linear(states, head.weight.index_select(0, ids), bias)
    try:
        return target_logits(model, batch)
    finally:
        del head.forward
