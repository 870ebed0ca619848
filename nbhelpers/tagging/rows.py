"""From tagged words to rows of tokens."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from tokenizers import Regex, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.errors import NbhelpersError
from nbhelpers.scripts import UNSPACED_RANGES
from nbhelpers.tagging.labels import Labels
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tokenizer.encoding import Encoder
from nbhelpers.tokenizer.files import plain_backend

SPECIAL, REST_OF_WORD = -1, -2  # in word_ids


def word_rows(
    tokenizer: Any,
    sentences: Sequence[Sentence],
    max_length: int,
    label_on: str = "last",
    by_character: bool = False,
) -> list[Batch]:
    """Rows whose `word_ids` mark one token of each word, and `owners` every token's word.

    Words are numbered across sentences. A sentence that is too long is cut between words, so every
    word is in exactly one row. `by_character` is for a tokenizer from `splitting_characters`.
    """
    if label_on not in ("first", "last"):
        raise NbhelpersError(f"label_on must be first or last, not {label_on!r}.")
    encoder = Encoder(tokenizer, literal=True)
    frame, rows, done = encoder.frames[0], [], 0
    room = max_length - frame.special_count
    kept = slice(room) if label_on == "first" else slice(-room, None)
    for sentence in sentences:
        written = sentence.as_written if by_character else sentence.spaced_words
        words = [ids[kept] or [tokenizer.unk_token_id] for ids in _ids_by_word(encoder, written)]
        for group in _groups_that_fit(words, room):
            row, lengths = frame.inputs([np.concatenate(group)]), np.array(list(map(len, group)))
            places = np.flatnonzero(frame.sources([int(lengths.sum())]) == 0)
            marked = places[lengths.cumsum() - (lengths if label_on == "first" else 1)]
            numbers = np.arange(done, done := done + len(group))
            row["word_ids"], row["owners"] = np.full((2, len(row["input_ids"])), SPECIAL)
            row["word_ids"][places] = REST_OF_WORD
            row["word_ids"][marked] = numbers
            row["owners"][places] = numbers.repeat(lengths)
            rows.append(row)
    return rows


def _ids_by_word(encoder: Encoder, words: list[str]) -> list[list[int]]:
    """The sentence is encoded whole, since a word alone can get other tokens than it does there."""
    tokens, ends = encoder.tokens("".join(words), offsets=True), np.cumsum(list(map(len, words)))
    owners = ends[:-1].searchsorted((tokens.offsets - [0, 1]).max(axis=1), side="right")
    by_word: list[list[int]] = [[] for _ in words]
    # A space that is a token of its own belongs to the word that follows it.
    in_order = np.minimum.accumulate(owners[::-1])[::-1]
    for owner, token in zip(in_order.tolist(), tokens.ids.tolist(), strict=True):
        by_word[owner].append(token)
    return by_word


def _groups_that_fit(words: list[list[int]], room: int) -> Iterator[list[list[int]]]:
    start = size = 0
    for number, word in enumerate(words):
        if (size := size + len(word)) > room:
            yield words[start:number]
            start, size = number, len(word)
    if words:
        yield words[start:]


def with_targets(rows: list[Batch], sentences: Sequence[Sentence], labels: Labels) -> list[Batch]:
    """A tag that `labels` lacks cannot be learned, so it has no loss, but it counts as wrong."""
    known = {tag: [labels.numbers[label] for label in labels.of(tag)] for tag in labels.tags}
    neither = [IGNORED, IGNORED]
    of_words = [known.get(tag, neither) for sentence in sentences for tag in sentence.tags]
    table = np.array([*of_words, neither])  # SPECIAL indexes the last

    def targets(row: Batch) -> np.ndarray:
        goes_on = np.diff(row["owners"], prepend=SPECIAL) == 0
        is_rest = row["word_ids"] == REST_OF_WORD if labels.on_one_token else goes_on
        return table[row["owners"], is_rest.astype(int)]

    return [row | {"targets": targets(row)} for row in rows]


def lack_spaces(sentences: Sequence[Sentence]) -> bool:
    return 2 * sum(each.as_written != each.spaced_words for each in sentences) > len(sentences)


def splitting_characters(tokenizer: Any) -> PreTrainedTokenizerFast:
    """For scripts with no spaces, in which one token could otherwise span two words."""
    backend = plain_backend(tokenizer)
    split = pre_tokenizers.Split(Regex(rf"[{UNSPACED_RANGES}]\p{{M}}*"), behavior="isolated")
    backend.pre_tokenizer = pre_tokenizers.Sequence([split, *filter(None, [backend.pre_tokenizer])])
    kept = ("model_input_names", "model_max_length", "padding_side")
    options = tokenizer.special_tokens_map | {name: getattr(tokenizer, name) for name in kept}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **options)
