"""Factorisation orders, and who may see whom under one. NumPy alone, so it is easy to look at.

An order is a *rank* for each token. Context has rank 0, and is known from the start. Targets have
ranks 1, 2, 3 and so on, and are predicted in that order. The input ids are never changed.
"""

from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.objectives import masking

LONGEST_SPAN = 4
PADDING = 2**30  # padding's rank: later than every token, so none of them sees it


def query_sees(own_rank: Any, ranks: Any) -> Any:
    """To predict a token, look only at what comes earlier in the order."""
    return ranks[..., None, :] < own_rank[..., :, None]


def content_sees(ranks: Any) -> Any:
    """To describe a token to later ones, look at what comes earlier, and at the token itself."""
    return ranks[..., None, :] <= ranks[..., :, None]


def permute_tokens(
    ids: np.ndarray, tokenizer: PreTrainedTokenizerFast, rate: float, rng: np.random.Generator
) -> Batch:
    """Choose short spans as targets, and a random order in which to predict their tokens."""
    batch = masking.choose_targets(ids, tokenizer, rate, priority=span_priority(ids.shape, rng))
    is_target = batch["targets"] != IGNORED
    turns = np.where(is_target, rng.random(is_target.shape), np.inf).argsort().argsort()
    return with_ranks(batch, turns + 1, tokenizer.pad_token_id)


def span_priority(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Cut each row into spans at random, and give all the tokens of a span one random number."""
    ends = rng.integers(1, LONGEST_SPAN + 1, shape).cumsum(axis=1)
    starts_a_span = np.zeros((shape[0], shape[1] + 1), bool)
    np.put_along_axis(starts_a_span, np.minimum(ends, shape[1]), True, axis=1)
    return np.take_along_axis(rng.random(shape), starts_a_span[:, :-1].cumsum(axis=1), axis=1)


def with_ranks(batch: Batch, target_ranks: np.ndarray | int, pad_id: int) -> Batch:
    ranks = masking.put_at_targets(
        np.where(batch["input_ids"] == pad_id, PADDING, 0), batch, target_ranks
    )
    # With nothing to look at, attention falls on everything, the answer included. So in a row with
    # no context, the first target of the order becomes the context.
    rows = np.flatnonzero((ranks > 0).all(axis=1))
    first = ranks[rows].argmin(axis=1)
    ranks[rows, first] = 0
    is_target = np.take_along_axis(ranks, batch["positions"], axis=1) > 0
    return batch | {"ranks": ranks, "targets": np.where(is_target, batch["targets"], IGNORED)}


def in_order(ids: Any, order: Any) -> Batch:
    """A batch in which every row's targets are the positions in `order`, taken in that order."""
    ids = np.atleast_2d(ids)
    positions = np.tile(order, (len(ids), 1))
    ranks = np.zeros_like(ids)
    ranks[:, order] = np.arange(1, len(order) + 1)
    return {"input_ids": ids, "positions": positions, "targets": ids[:, order], "ranks": ranks}


def stock_inputs(batch: Batch) -> Batch:
    """The batch as `XLNetLMHeadModel` takes it. In its `perm_mask`, 1 means "may not see"."""
    ranks, is_target = batch["ranks"], batch["targets"] != IGNORED
    # One mask serves both streams, since the model lets each content vector see itself.
    hidden = ~query_sees(ranks, ranks) & (ranks > 0)[:, None, :]
    # A row for each target, not for each token: the query stream and the head run only on these.
    mapping = (batch["positions"][..., None] == np.arange(ranks.shape[1])) & is_target[..., None]
    return {
        "input_ids": batch["input_ids"],
        "attention_mask": (ranks != PADDING).astype(np.int64),
        "perm_mask": hidden.astype(np.float32),
        "target_mapping": mapping.astype(np.float32),
        "labels": batch["targets"],
    }
