"""Initial weights with which each attention head already looks at a neighbouring token.

With random position embeddings, attention starts out uniform, and needs many steps to
discover that the next word matters more than one forty places away. Until then the best that a
model can do is to predict commas. Only starting values change here: the architecture is stock, and
training is free to undo them.
"""

from dataclasses import dataclass

import numpy as np


def frequencies(width: int, heads: int) -> np.ndarray:
    """Radians a token, for each cosine and sine pair. They have to fit inside one head."""
    return np.linspace(0.1, 2.0, min(32, width // heads, width // 2) // 2)


def reserved_dimensions(width: int, heads: int) -> int:
    return 2 * len(frequencies(width, heads))


@dataclass(frozen=True)
class Plan:
    offsets: tuple[int, ...] = (-1, 1, -2, 2)  # where the heads look, in turn
    position_share: float = 0.4  # of each embedding's variance
    peak_score: float = 15.0  # what a head gives its neighbour, before the softmax

    def offset(self, head: int) -> int:
        return self.offsets[head % len(self.offsets)]

    def position_waves(self, positions: int, width: int, heads: int, word_std: float) -> np.ndarray:
        """Position embeddings for the first few dimensions, which the words leave empty."""
        angles = np.arange(positions)[:, None] * frequencies(width, heads)
        pairs = angles.shape[1]
        word_variance = word_std**2 * (width - 2 * pairs)
        odds = self.position_share / (1 - self.position_share)
        return np.sqrt(word_variance * odds / pairs) * np.hstack([np.cos(angles), np.sin(angles)])

    def query_and_key(self, width: int, heads: int) -> tuple[np.ndarray, np.ndarray]:
        """What to add to a layer's (out, in) query and key weights.

        Rotating the waves of position i by an offset gives the waves of position i + offset. So if
        the query rotates them and the key copies them, the two match best exactly that far apart.
        """
        speeds = frequencies(width, heads)
        size, waves = width // heads, 2 * len(speeds)
        gain = np.sqrt(self.peak_score * np.sqrt(size) / (self.position_share * width))
        query, key = np.zeros((2, heads, size, width))
        for head in range(heads):
            turn = self.offset(head) * speeds
            cos, sin = np.diag(np.cos(turn)), np.diag(np.sin(turn))
            query[head, :waves, :waves] = gain * np.block([[cos, -sin], [sin, cos]])
            key[head, :waves, :waves] = gain * np.eye(waves)
        return query.reshape(width, width), key.reshape(width, width)
