"""From words to tokens and back, and fine-tuning a tagger."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.errors import NbhelpersError
from nbhelpers.model_files import ModelName, longest_input, model_fingerprint, model_folder
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import auto_tokenizer, load_for_fine_tuning, load_pretrained
from nbhelpers.storage import digest
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tagging.scoring import score_tags
from nbhelpers.tokenizer.encoding import Encoder
from nbhelpers.training.fine_tuning import FineTunedRun, Job, fine_tune, outputs, predictions
from nbhelpers.training.torch_hardware import chosen_device

LONGEST_ROW = 512
SPECIAL, REST_OF_WORD = -1, -2  # in word_ids
# What a word's other tokens learn to say. transformers' pipeline leaves this label out, so it gives
# one tag a word. Left untrained, those tokens would get nonsense tags there.
NO_TAG = "O"


def word_rows(
    tokenizer: Any, sentences: Sequence[Sentence], max_length: int, label_on: str = "last"
) -> list[Batch]:
    """Rows whose `word_ids` mark one token of each word. Words are numbered across sentences.

    A sentence that is too long is cut between words, so every word is in exactly one row.
    """
    if label_on not in ("first", "last"):
        raise NbhelpersError(f"label_on must be first or last, not {label_on!r}.")
    encoder = Encoder(tokenizer, literal=True)
    frame, rows, done = encoder.frames[0], [], 0
    room = max_length - frame.special_count
    kept = slice(room) if label_on == "first" else slice(-room, None)
    for sentence in sentences:
        words = [ids[kept] or [tokenizer.unk_token_id] for ids in _ids_by_word(encoder, sentence)]
        for group in _groups_that_fit(words, room):
            row, lengths = frame.inputs([np.concatenate(group)]), np.array(list(map(len, group)))
            places = np.flatnonzero(frame.sources([lengths.sum()]) == 0)
            marked = places[lengths.cumsum() - (lengths if label_on == "first" else 1)]
            row["word_ids"] = np.full(len(row["input_ids"]), SPECIAL)
            row["word_ids"][places] = REST_OF_WORD
            row["word_ids"][marked] = range(done, done := done + len(group))
            rows.append(row)
    return rows


def _ids_by_word(encoder: Encoder, sentence: Sentence) -> list[list[int]]:
    """The sentence is encoded whole, since a word alone can get other tokens than it does there."""
    words = sentence.spaced_words
    tokens, ends = encoder.tokens("".join(words), offsets=True), np.cumsum(list(map(len, words)))
    owners = ends[:-1].searchsorted((tokens.offsets - [0, 1]).max(axis=1), side="right")
    return [tokens.ids[owners == number].tolist() for number in range(len(words))]


def _groups_that_fit(words: list[list[int]], room: int) -> Iterator[list[list[int]]]:
    start = size = 0
    for number, word in enumerate(words):
        if (size := size + len(word)) > room:
            yield words[start:number]
            start, size = number, len(word)
    if words:
        yield words[start:]


def with_targets(rows: list[Batch], sentences: Sequence[Sentence], tags: list[str]) -> list[Batch]:
    """A tag that is not in `tags` cannot be learned, so it has no loss, but it counts as wrong."""
    numbers = {tag: number for number, tag in enumerate(tags)}
    of_words = [numbers.get(tag, IGNORED) for sentence in sentences for tag in sentence.tags]
    labels = np.array([*of_words, numbers[NO_TAG], IGNORED])  # -2 and -1 index the last two
    return [row | {"targets": labels[row["word_ids"]]} for row in rows]


def _logits(model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    return outputs(model, batch).logits


class Tagger:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer

    @classmethod
    def load(cls, name: ModelName, device: str = "auto") -> Self:
        model = load_pretrained(AutoModelForTokenClassification, name).to(chosen_device(device))
        return cls(model, auto_tokenizer(name))

    def rows(self, sentences: Sequence[Sentence]) -> list[Batch]:
        config = self.model.config.to_dict()
        longest = min(longest_input(config), LONGEST_ROW) // 8 * 8
        return word_rows(self.tokenizer, sentences, longest, config.get("label_on", "first"))

    def __call__(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """One tag for each word of each sentence."""
        rows, tags = self.rows(sentences), dict[int, str]()
        for number, logits in predictions(self.model, self.tokenizer, rows, _logits):
            words = rows[number]["word_ids"]
            logits = logits[:, : getattr(self.model.config, "word_tag_count", None)]  # not NO_TAG
            for place in np.flatnonzero(words >= 0):
                tags[words[place]] = self.model.config.id2label[int(logits[place].argmax())]
        in_order = (tags[word] for word in range(len(tags)))
        return [[next(in_order) for _ in sentence.words] for sentence in sentences]


def train_tagger(
    start: ModelName,
    train: Sequence[Sentence],
    test: Sequence[Sentence],
    *,
    pretrained: bool = True,
    label_on: str = "last",
    output: str | os.PathLike[str] | None = None,
    **changes: Any,
) -> FineTunedRun:
    """Fine-tune `start`, or with `pretrained=False` a model of its shape with random weights."""
    if not train or not test:
        raise NbhelpersError("Tagging needs some sentences to train on, and some to test on.")
    real_tags = sorted({tag for sentence in train for tag in sentence.tags})
    if not any(tag in real_tags for sentence in test for tag in sentence.tags):
        raise NbhelpersError("The test sentences have none of the training sentences' tags.")
    tags = list(dict.fromkeys([*real_tags, NO_TAG]))
    usual = {"batch_size": 16, "steps": 150, "dropout": 0.1, "learning_rate": 2e-3}
    model, settings = load_for_fine_tuning(
        AutoModelForTokenClassification,
        start,
        usual,
        changes,
        pretrained,
        id2label=dict(enumerate(tags)),
        label2id={tag: number for number, tag in enumerate(tags)},
    )
    model.config.label_on, model.config.word_tag_count = label_on, len(real_tags)
    tokenizer = auto_tokenizer(start)
    untuned = Tagger(model, tokenizer)
    rows, held_out = (with_targets(untuned.rows(part), part, tags) for part in (train, test))

    def scores(tuned: Any) -> dict[str, float]:
        predicted = Tagger(tuned, tokenizer)(test)
        return {"accuracy": score_tags([s.tags for s in test], predicted).accuracy}

    collate = partial(pad_rows, tokenizer=tokenizer, side="right", multiple_of=8)
    job = Job("Part-of-speech tagger", "04_pos_tagging", collate, _logits, scores)
    request = {
        "start_from": model_fingerprint(model_folder(start)),
        "data": digest([[(s.spaced_words, s.tags) for s in part] for part in (train, test)]),
        "pretrained": pretrained,
        "label_on": label_on,
    }
    return fine_tune(job, model, tokenizer, rows, held_out, settings, request, output)
