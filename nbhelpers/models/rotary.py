"""A head start for models with rotary positions: heads that begin by looking at neighbours.

Such a model turns each pair of a query's dimensions by an angle that grows with its position, and
each key's too. So a constant query and key match best at one distance, and biases can supply them.
"""

from typing import Any

import torch


def neighbour_biases(
    config: Any, theta: float, offsets: tuple[int, ...], peak_score: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """For the queries and the keys. Dimension n is paired with dimension n + size / 2."""
    heads = config.num_attention_heads
    size = config.hidden_size // heads
    speeds = theta ** -(torch.arange(0, size, 2) / size)
    is_fast = speeds > 0.2  # slower pairs hardly tell one neighbour from the next
    length = (peak_score * size**0.5 / is_fast.sum()).sqrt() * is_fast
    turns = torch.tensor([offsets[head % len(offsets)] for head in range(heads)])[:, None] * speeds
    query = torch.cat([length * turns.cos(), length * turns.sin()], 1)
    return query.flatten(), torch.cat([length, 0 * length]).repeat(heads)
