"""Checking the batches that a user's own function makes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.errors import NbhelpersError

COPIES_ITS_INPUT = (
    "make_batch shows the model its own answers: nearly every target equals the input at the same "
    "place. It would learn to copy, reach a wonderful loss, and know nothing. {remedy}"
)
_REMEDIES = {
    "clm": "A target must be the next token: inputs are ids[:, :-1], and targets are ids[:, 1:].",
    "mlm": "Hide most targets in input_ids, as mask_tokens does.",
}


def checked_batch(made: Any, usual: Batch, vocab_size: int) -> Batch:
    """As arrays of whole numbers. `usual` is one of our batches, whose columns it needs."""
    if not isinstance(made, Mapping):
        raise NbhelpersError(
            f"make_batch must return a dict of arrays, not a {type(made).__name__}."
        )
    batch = {name: np.asarray(array, np.int64) for name, array in made.items()}
    if lacking := usual.keys() - batch.keys() - {"positions"}:
        raise NbhelpersError(f"make_batch must return {', '.join(sorted(lacking))} too.")
    ids, targets = batch["input_ids"], batch["targets"]
    if ids.ndim != 2 or not ids.size or ids.shape[1] > usual["input_ids"].shape[1]:
        raise NbhelpersError(
            f"make_batch gave input_ids of shape {ids.shape}. They must be rows of at most "
            f"{usual['input_ids'].shape[1]} tokens."
        )
    if "positions" in usual and "positions" not in batch:  # targets in place, as transformers has
        batch["positions"] = np.tile(np.arange(ids.shape[1]), (len(ids), 1))
    if targets.shape != (wanted := batch.get("positions", ids).shape):
        raise NbhelpersError(f"make_batch gave targets of shape {targets.shape}, not {wanted}.")
    tokens = np.append(ids, targets[targets != IGNORED])
    if tokens.min() < 0 or tokens.max() >= vocab_size:
        raise NbhelpersError(
            f"make_batch gave an id outside 0 to {vocab_size - 1}. Only a target may be {IGNORED}."
        )
    return batch


def check_answers_are_hidden(batch: Batch, objective: str) -> None:
    ids, scored = batch["input_ids"], batch["targets"] != IGNORED
    if not scored.any():
        raise NbhelpersError("make_batch gave no targets, so there would be nothing to learn.")
    shown = np.take_along_axis(ids, batch["positions"], 1) if "positions" in batch else ids
    if objective in _REMEDIES and (shown == batch["targets"])[scored].mean() > 0.95:
        raise NbhelpersError(COPIES_ITS_INPUT.format(remedy=_REMEDIES[objective]))
