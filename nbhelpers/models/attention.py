"""The two tensor operations that the lean forward passes share."""

import torch
import torch.nn.functional as F


def at_positions(states: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """From (rows, tokens, width), the vectors at (rows, slots) positions."""
    return states.gather(1, positions[..., None].expand(-1, -1, states.shape[-1]))


def attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    bias: torch.Tensor | None = None,
    dropout: float = 0.0,
) -> torch.Tensor:
    """Attention over (rows, heads, tokens, size) inputs, with the heads joined again."""
    if query.device.type == "cpu":
        # On blocks this short, two plain products beat PyTorch's fused CPU kernel.
        scores = (query * query.shape[-1] ** -0.5) @ key.mT
        if bias is not None:
            scores = scores + bias.to(scores.dtype)
        mixed = F.dropout(scores.softmax(-1), dropout) @ value
    else:
        bias = None if bias is None else bias.to(query.dtype)
        mixed = F.scaled_dot_product_attention(query, key, value, bias, dropout)
    return mixed.transpose(1, 2).flatten(2)
