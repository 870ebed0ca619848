"""Sampled softmax: a training step scores only some of the vocabulary. NumPy alone.

A small model spends half its time on the logits of tokens that are nowhere in its batch. So the
batch's own answers compete with a sample of the others, in which a token that had one chance in
five counts five times. On average the softmax then divides by the same sum as over all tokens.
"""

import numpy as np

from nbhelpers.batches import IGNORED, Batch


def with_candidates(
    batch: Batch, token_counts: np.ndarray, count: int, rng: np.random.Generator
) -> Batch:
    """Add `candidates` and their `log_chances`. Each target becomes a place among the candidates.

    Every row gets the same ones, so that any part of the batch is a batch too.
    """
    targets = batch["targets"]
    answers = np.unique(targets[targets != IGNORED])
    while len(answers) > count * 7 / 8:  # in large strides, since each new shape is compiled
        count *= 2
    if count >= len(token_counts):
        return batch

    # Priority sampling (Duffield and others, 2007) draws an exact number, with known chances.
    weights = (token_counts + 1.0) ** 0.75
    weights[answers] = np.inf
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argsort(-priorities, kind="stable")
    chosen = np.sort(order[:count])
    chances = np.minimum(1, weights[chosen] / priorities[order[count]])
    return batch | {
        "targets": np.where(targets == IGNORED, IGNORED, np.searchsorted(chosen, targets)),
        "candidates": np.tile(chosen, (len(targets), 1)),
        "log_chances": np.tile(np.log(chances, dtype=np.float32), (len(targets), 1)),
    }
