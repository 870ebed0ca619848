"""Scoring texts of any lengths. Rows of like length go together, so little is padding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.evaluation.loaded import Loaded
from nbhelpers.evaluation.losses import token_scorer
from nbhelpers.objectives import masking, permutation
from nbhelpers.objectives.shifting import shift
from nbhelpers.tokenizer.encoding import Frame

MOST_TOKENS = 4096  # in one batch ...
MOST_LOGITS = 25_000_000  # ... and fewer for a large vocabulary


@dataclass(frozen=True)
class Row:
    """Tokens, and the places that are asked about. A causal model is asked about all but one."""

    ids: np.ndarray
    asked: np.ndarray

    @classmethod
    def causal(cls, before: int, tokens: np.ndarray) -> "Row":
        return cls(np.append(before, tokens), np.arange(1, len(tokens) + 1))

    @classmethod
    def framed(cls, frame: Frame, tokens: np.ndarray, asked: np.ndarray) -> "Row":
        places = np.flatnonzero(frame.sources([len(tokens)]) == 0)
        return cls(frame.inputs([tokens])["input_ids"], places[asked])


def start_token(loaded: Loaded) -> int:
    """What a causal model has read before a text's first token."""
    tokenizer = loaded.tokenizer
    return int(tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id)


class RowScorer:
    def __init__(self, loaded: Loaded) -> None:
        self.loaded, self._score = loaded, token_scorer(loaded.model, loaded.logits)

    def __call__(self, rows: Sequence[Row]) -> np.ndarray:
        """Each row's summed loss, in nats."""
        nats = np.zeros(len(rows))
        for numbers in self._groups(rows):
            batch = as_batch(self.loaded, [rows[number] for number in numbers])
            nats[numbers] = self._score(batch).sum(axis=1, dtype=float)
        return nats

    def _groups(self, rows: Sequence[Row]) -> Iterator[list[int]]:
        waiting = sorted(range(len(rows)), key=lambda number: -len(rows[number].ids))
        vocabulary, start = len(self.loaded.tokenizer), 0
        while start < len(waiting):
            longest = rows[waiting[start]]
            by_tokens = MOST_TOKENS // _width(self.loaded, len(longest.ids))
            count = max(1, min(by_tokens, MOST_LOGITS // vocabulary // len(longest.asked)))
            yield waiting[start : (start := start + count)]


def as_batch(loaded: Loaded, rows: Sequence[Row]) -> Batch:
    """Padded on the right, with the answers hidden in the way of the model's objective."""
    tokenizer, lengths = loaded.tokenizer, np.array([len(row.ids) for row in rows])
    real = np.arange(_width(loaded, int(lengths.max()))) < lengths[:, None]
    ids = np.full(real.shape, tokenizer.pad_token_id or 0)
    ids[real] = np.concatenate([row.ids for row in rows])
    if loaded.kind == "clm":  # which never looks to the right, and so needs no mask
        return shift(ids, real)
    counts = np.array([len(row.asked) for row in rows])
    used = np.arange(counts.max()) < counts[:, None]
    positions = np.zeros(used.shape, int)
    positions[used] = np.concatenate([row.asked for row in rows])
    targets = np.where(used, np.take_along_axis(ids, positions, 1), IGNORED)
    batch = {"input_ids": ids, "positions": positions, "targets": targets}
    if loaded.kind == "plm":
        return permutation.with_ranks(batch, 1, tokenizer.pad_token_id)
    hidden = masking.with_targets_shown_as(batch, tokenizer.mask_token_id)
    return hidden | {"attention_mask": real.astype(int)}


def _width(loaded: Loaded, longest: int) -> int:
    """A user's own model may take only rows of the length that it was trained on."""
    has_any_length = hasattr(loaded.model, "config")
    return longest if has_any_length else loaded.context + (loaded.kind == "clm")
