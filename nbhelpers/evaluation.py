"""Scores in nats per target token: the model's, and that of guessing by frequency alone."""

from collections.abc import Callable

import numpy as np

from nbhelpers.batches import IGNORED, Batch, in_parts, target_count


def mean_loss(summed_loss: Callable[[Batch], float], batch: Batch, rows_at_once: int) -> float:
    """The sum over all targets, divided once. A mean of batch means would vary with batch size."""
    return sum(map(summed_loss, in_parts(batch, rows_at_once))) / max(1, target_count(batch))


def log_frequencies(token_counts: np.ndarray) -> np.ndarray:
    """Each token is counted once more than it was seen, so that none is impossible."""
    smoothed = token_counts + 1
    return np.log(smoothed / smoothed.sum())


def unigram_loss(token_counts: np.ndarray, batch: Batch) -> float:
    """The loss of a model that ignores context, and knows only how often each token occurs."""
    targets = batch["targets"]
    return float(-log_frequencies(token_counts)[targets[targets != IGNORED]].mean())


def bits_per_byte(loss: float, batch: Batch, token_bytes: np.ndarray) -> float:
    """The loss spread over the text's bytes, which makes different tokenizers comparable."""
    targets = batch["targets"]
    return float(loss / np.log(2) / token_bytes[targets[targets != IGNORED]].mean())
