"""Causal LM's questions and answers. NumPy alone, so it is easy to look at."""

import numpy as np

from nbhelpers.batches import IGNORED, Batch


def shift(ids: np.ndarray, attention_mask: np.ndarray | None = None) -> Batch:
    """The answer at each place is the next token. No later step may shift again.

    Padding is known by the mask and never by its id, since GPT-2 pads with its end token.
    """
    inputs, targets = ids[:, :-1], ids[:, 1:]
    if attention_mask is not None:
        targets = np.where(attention_mask[:, :-1] & attention_mask[:, 1:], targets, IGNORED)
    return {"input_ids": inputs, "targets": targets}
