"""One encoding call whose result does not depend on the tokenizer's backend or on earlier calls.

The tokenizer is asked only to turn text into ids. Special tokens and windows are added here.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from nbhelpers.errors import NbhelpersError
from nbhelpers.tokenizer.files import plain_backend

Text = str | Sequence[str] | Sequence[int] | np.ndarray  # a string, its words, or its ids


def encode(
    tokenizer: Any,
    first: Text,
    second: Text | None = None,
    *,
    max_length: int | None = None,
    stride: int = 0,
    offsets: bool = False,
) -> list[dict[str, list[Any]]]:
    """Always a list of windows, even if there is one. No token is dropped.

    Windows slide over the last text given, and share `stride` tokens. Each has `input_ids`,
    `attention_mask`, `token_type_ids`, `sequence_ids` (0 or 1 for the text that a token is from),
    `word_ids` (for words) and, if asked, `offset_mapping`. In the `_ids`, -1 means none.
    """
    encoder = Encoder(tokenizer)
    texts = [encoder.tokens(text, offsets) for text in (first, second) if text is not None]
    frame = encoder.frames[len(texts) - 1]
    *fixed, sliding = texts
    windows = []
    for part in frame.windows(sum(len(t.ids) for t in fixed), len(sliding.ids), max_length, stride):
        parts = [*fixed, sliding[part]]
        sources = frame.sources([len(each.ids) for each in parts])
        columns = frame.inputs([each.ids for each in parts]) | {"sequence_ids": sources}
        columns["word_ids"] = np.full(len(sources), -1)
        columns["word_ids"][sources >= 0] = np.concatenate([each.words for each in parts])
        if offsets:
            spans = columns["offset_mapping"] = np.zeros((len(sources), 2), int)
            spans[sources >= 0] = np.concatenate([each.offsets for each in parts])
        windows.append({name: column.tolist() for name, column in columns.items()})
    return windows


@dataclass(frozen=True)
class Tokens:
    """One text, with no special tokens."""

    ids: np.ndarray
    words: np.ndarray
    offsets: np.ndarray  # (tokens, 2): the characters that each covers

    @classmethod
    def of(cls, ids: Any, words: Any = -1, offsets: Any = 0) -> "Tokens":
        ids = np.asarray(ids, np.int64)
        return cls(ids, np.full(len(ids), words), np.full((len(ids), 2), offsets))

    def __getitem__(self, part: slice) -> "Tokens":
        return Tokens(self.ids[part], self.words[part], self.offsets[part])


@dataclass(frozen=True)
class Frame:
    """A family's layout, such as `[CLS] A [SEP] B [SEP]`, with one slot for each text."""

    ids: np.ndarray
    types: np.ndarray
    slots: np.ndarray  # 0 or 1 where a text goes, and -1 at a special token

    def sources(self, lengths: Sequence[int]) -> np.ndarray:
        return self.slots.repeat(self._repeats(lengths))

    def inputs(self, texts: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        repeats = self._repeats([len(text) for text in texts])
        ids = self.ids.repeat(repeats)
        ids[self.slots.repeat(repeats) >= 0] = np.concatenate(texts)
        types, mask = self.types.repeat(repeats), np.ones_like(ids)
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}

    def _repeats(self, lengths: Sequence[int]) -> np.ndarray:
        return np.array([*lengths, 1])[self.slots]

    @property
    def special_count(self) -> int:
        return int(np.count_nonzero(self.slots < 0))

    def windows(self, fixed: int, sliding: int, max_length: int | None, stride: int) -> list[slice]:
        """Overlapping parts of `sliding` tokens, which fit beside the frame and `fixed` others."""
        if stride < 0:
            raise NbhelpersError(f"stride is an overlap, so it cannot be negative ({stride}).")
        taken = fixed + self.special_count
        if max_length is None or taken + sliding <= max_length:
            return [slice(0, sliding)]
        if (room := max_length - taken) <= stride:
            raise NbhelpersError(
                f"max_length={max_length} leaves room for {max(room, 0)} tokens beside {taken} "
                f"fixed ones, so windows that overlap by stride={stride} would never move on."
            )
        return [slice(start, start + room) for start in range(0, sliding - stride, room - stride)]


class Encoder:
    """Reads from a Rust or Python tokenizer, and never changes it.

    With `literal`, `[SEP]` or `<mask>` in a text is ordinary text, as it should be in users' data.
    """

    def __init__(self, tokenizer: Any, literal: bool = False) -> None:
        self.tokenizer, self.backend = tokenizer, getattr(tokenizer, "backend_tokenizer", None)
        self.literal = literal or tokenizer.split_special_tokens
        used = self.backend
        # Each call of the wrapper leaves its options behind in the Rust object.
        if used and (used.truncation or used.padding or used.encode_special_tokens != self.literal):
            self.backend = plain_backend(tokenizer)
            self.backend.encode_special_tokens = self.literal
        self.frames = [self._frame(1), self._frame(2)]

    def _frame(self, count: int) -> Frame:
        """See what the tokenizer itself puts around one or two texts of a token each."""
        if self.backend:
            probes = [self.backend.encode("a", add_special_tokens=False) for _ in range(count)]
            for probe in probes:
                probe.truncate(1)
            framed = self.backend.post_process(*probes)
            ids, types = framed.ids, framed.type_ids
            is_text = np.array(framed.special_tokens_mask) == 0
        else:
            ids = self.tokenizer.build_inputs_with_special_tokens(*[[-1]] * count)
            types = self.tokenizer.create_token_type_ids_from_sequences(*[[-1]] * count)
            is_text = np.array(ids) < 0
        return Frame(np.array(ids), np.array(types), np.where(is_text, is_text.cumsum() - 1, -1))

    def tokens(self, text: Text, offsets: bool = False) -> Tokens:
        if isinstance(text, str):
            return self.with_offsets([text])[0] if offsets else Tokens.of(self.ids([text])[0])
        if offsets:
            raise NbhelpersError("Offsets point into a string, and this text is words or ids.")
        items = text.tolist() if hasattr(text, "tolist") else text
        if isinstance(items, list | tuple | range):
            if all(isinstance(item, str) for item in items):
                # Byte-level tokens include their space, which a word on its own has lost.
                words = self.ids([" " * (n > 0) + str(word) for n, word in enumerate(items)])
                numbers = np.arange(len(words)).repeat([len(word) for word in words])
                return Tokens.of(list(chain.from_iterable(words)), numbers)
            size = len(self.tokenizer)
            if all(isinstance(item, Integral) and 0 <= int(item) < size for item in items):
                return Tokens.of(items)
        raise NbhelpersError(
            "A text is a string, a list of words, or a list of ids below "
            f"{len(self.tokenizer):,}, not {text!r:.60}. For several texts, call once for each."
        )

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        if self.backend:
            return [e.ids for e in self.backend.encode_batch_fast(texts, add_special_tokens=False)]
        pieces = (self.tokenizer.tokenize(t, split_special_tokens=self.literal) for t in texts)
        return [self.tokenizer.convert_tokens_to_ids(each) for each in pieces]

    def with_offsets(self, texts: Sequence[str]) -> list[Tokens]:
        if not self.backend:
            raise NbhelpersError(
                f"{type(self.tokenizer).__name__} is a Python tokenizer, and has no offsets. "
                "Load the fast one with AutoTokenizer."
            )
        encodings = self.backend.encode_batch(texts, add_special_tokens=False)
        return [
            Tokens.of(encoding.ids, offsets=_with_marks(text, encoding.offsets))
            for text, encoding in zip(texts, encodings, strict=True)
        ]


def _with_marks(text: str, offsets: list[tuple[int, int]]) -> np.ndarray:
    """An accent typed apart, which a normaliser merged or removed, belongs to its letter."""
    spans = np.array(offsets, np.int64).reshape(-1, 2)
    if not text.isascii():
        following = np.append(spans[1:, 0], len(text))
        for token in np.flatnonzero(spans[:, 1] < following):
            while spans[token, 1] < following[token] and _is_mark(text[spans[token, 1]]):
                spans[token, 1] += 1
    return spans


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"  # Hangul
