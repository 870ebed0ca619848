"""Muon, an optimizer for weight matrices: momentum, with each update made orthogonal.

A gradient is usually dominated by a few directions. Making it orthogonal moves the weights equally
far in all of them, so the rarer directions are learned too.

torch.optim.Muon does this in bf16 on any hardware, which is ten times slower than training itself
on a CPU without native bf16. This one takes the precision as an argument, and treats all matrices
of one shape together.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch

from nbhelpers.training.engines.recipe import (
    MOMENTUM,
    MUON_SIZE,
    NEWTON_SCHULZ,
    NEWTON_SCHULZ_STEPS,
)


def orthogonalise(matrices: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Push every singular value of a stack of wide matrices towards 1, by products alone."""
    a, b, c = NEWTON_SCHULZ
    x = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _wide(tensor: torch.Tensor) -> torch.Tensor:
    """A view as a matrix with no more rows than columns, which keeps the products small."""
    matrix = tensor.flatten(1)
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Iterable[torch.Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[_wide(matrix).shape].append(matrix)
        groups = [{"params": alike} for alike in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            weights = group["params"]
            # A weight that this step did not use has no gradient.
            found = (torch.zeros_like(w) if w.grad is None else w.grad for w in weights)
            gradients = torch.stack([_wide(gradient) for gradient in found])
            state = self.state[weights[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalise(gradients.lerp_(momentum, MOMENTUM), self.dtype)
            size = group["lr"] * MUON_SIZE * updates.shape[2] ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                _wide(weight).mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)
