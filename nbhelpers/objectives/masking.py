"""Choosing which tokens to predict, and hiding them. NumPy alone, so it is easy to look at."""

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.tokenizer.styles import special_ids

SCORING_RATE = 0.15
SCORING_SEED = 0  # never the run's seed: every model is asked the same questions


def choose_targets(
    ids: np.ndarray, tokenizer: PreTrainedTokenizerFast, rate: float, priority: np.ndarray
) -> Batch:
    """Pick `rate` of each row's ordinary tokens, those with the lowest `priority` first.

    Every row gets the same number of slots, so each batch has the same shape. A slot that its row
    does not need has the target IGNORED.
    """
    special = np.isin(ids, special_ids(tokenizer))
    ordinary = np.count_nonzero(~special, axis=1, keepdims=True)
    # At least one target, or a short text would make the loss 0 / 0.
    wanted = np.minimum(ordinary, np.maximum(1, np.rint(rate * ordinary)))
    slots = max(1, round(rate * ids.shape[1]))
    positions = np.argsort(np.where(special, np.inf, priority), axis=1, kind="stable")[:, :slots]
    targets = np.where(np.arange(slots) < wanted, np.take_along_axis(ids, positions, 1), IGNORED)
    return {"input_ids": ids, "positions": positions, "targets": targets}


def mask_tokens(
    ids: np.ndarray, tokenizer: PreTrainedTokenizerFast, rate: float, rng: np.random.Generator
) -> Batch:
    """Choose targets at random. Hide 80% of them, swap 10% for another token and leave 10%."""
    batch = choose_targets(ids, tokenizer, rate, priority=rng.random(ids.shape))
    targets = batch["targets"]
    others = np.delete(np.arange(len(tokenizer)), special_ids(tokenizer))
    draw = rng.random(targets.shape)
    shown = np.where(draw < 0.9, rng.choice(others, targets.shape), targets)
    shown = np.where(draw < 0.8, tokenizer.mask_token_id, shown)
    return with_targets_shown_as(batch, shown)


def scoring_targets(ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch:
    """The fixed 15% of tokens on which masked and permutation models are scored."""
    priority = np.random.default_rng(SCORING_SEED).random(ids.shape)
    return choose_targets(ids, tokenizer, SCORING_RATE, priority)


def with_targets_shown_as(batch: Batch, shown: np.ndarray | int) -> Batch:
    return batch | {"input_ids": put_at_targets(batch["input_ids"], batch, shown)}


def labels_in_place(batch: Batch) -> np.ndarray:
    """The targets as transformers takes them: at their own positions, with IGNORED elsewhere."""
    return put_at_targets(np.full_like(batch["input_ids"], IGNORED), batch, batch["targets"])


def put_at_targets(array: np.ndarray, batch: Batch, values: np.ndarray | int) -> np.ndarray:
    rows, slots = np.nonzero(batch["targets"] != IGNORED)
    array = array.copy()
    values = np.broadcast_to(values, batch["targets"].shape)
    array[rows, batch["positions"][rows, slots]] = values[rows, slots]
    return array
