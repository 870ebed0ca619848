"""The summed loss. On a CPU, PyTorch's own takes a quarter of a small model's step."""

from typing import Any

import torch
import torch.nn.functional as F

from nbhelpers.batches import IGNORED


def summed_cross_entropy(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    if logits.device.type != "cpu" or torch.compiler.is_compiling():
        return F.cross_entropy(logits, targets, ignore_index=IGNORED, reduction="sum")
    return _InOneArray.apply(logits, targets)


class _InOneArray(torch.autograd.Function):
    """The gradient is the probabilities, less 1 at the right answer. So one array will do."""

    @staticmethod
    def forward(saved: Any, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        chances = logits.softmax(-1, dtype=torch.float32)
        scored, answers = (targets != IGNORED)[:, None], targets.clamp(min=0)[:, None]
        right = chances.gather(1, answers)
        saved.save_for_backward(chances.scatter_(1, answers, right - 1), scored)
        return -(right.clamp(min=1e-37).log() * scored).sum()

    @staticmethod
    def backward(saved: Any, weight: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient, scored = saved.saved_tensors
        return gradient.mul_(weight * scored), None
