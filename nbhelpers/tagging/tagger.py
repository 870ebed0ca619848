"""Tagging words, and fine-tuning a model to do so."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from transformers import AutoModelForTokenClassification

from nbhelpers.batches import Batch, target_count
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import auto_tokenizer, load_pretrained
from nbhelpers.setting_types import require_choice
from nbhelpers.system.model_files import (
    ModelName,
    longest_input,
    model_fingerprint,
    model_folder,
    run_record,
)
from nbhelpers.system.storage import digest
from nbhelpers.system.torch_hardware import chosen_device
from nbhelpers.tagging.labels import Labels, readings
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tagging.rows import lack_spaces, splitting_characters, with_targets, word_rows
from nbhelpers.tagging.scoring import baseline_tags, tag_figures
from nbhelpers.tagging.spans import OUTSIDE, are_span_tags
from nbhelpers.training.fine_tuning import (
    FineTunedRun,
    Job,
    fine_tune,
    label_logits,
    load_for_fine_tuning,
    predictions,
)
from nbhelpers.training.held_out import unseen
from nbhelpers.training.runs.card import TAGGER_USAGE

LONGEST_ROW = 512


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
        label_on, by_character = config.get("label_on", "first"), config.get("by_character", False)
        return word_rows(self.tokenizer, sentences, longest, label_on, by_character)

    def __call__(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        """One tag for each word of each sentence."""
        rows, tags = self.rows(sentences), dict[int, str]()
        names, counted = readings(self.model.config)
        for number, logits in predictions(self.model, self.tokenizer, rows, label_logits):
            words = rows[number]["word_ids"]
            marked = logits[np.flatnonzero(words >= 0)].astype(float)
            best = (np.exp(marked - marked.max(axis=1, keepdims=True)) @ counted.T).argmax(axis=1)
            tags.update(zip(words[words >= 0].tolist(), (names[n] for n in best), strict=True))
        in_order = (tags[word] for word in range(len(tags)))
        return [[next(in_order) for _ in sentence.words] for sentence in sentences]

    @cached_property
    def marks_spans(self) -> bool:
        return are_span_tags(readings(self.model.config)[0])

    def figures(self, sentences: Sequence[Sentence]) -> dict[str, Figure]:
        return tag_figures([each.tags for each in sentences], self(sentences))


def sentence_key(sentence: Sentence) -> str:
    return "".join(sentence.words).casefold()


def unseen_sentences(test: Sequence[Sentence], train: Sequence[Sentence]) -> list[Sentence]:
    return unseen(test, train, sentence_key, "sentences")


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
    require_choice("label_on", label_on, ("first", "last"))
    given, test = len(test), unseen_sentences(test, train)
    tags = sorted({tag for sentence in train for tag in sentence.tags})
    if not any(tag in tags for sentence in test for tag in sentence.tags):
        raise NbhelpersError("The test sentences have none of the training sentences' tags.")
    record = run_record(output) if output else None
    labels = Labels(tuple(tags), bool(record and "labels" not in record.get("request", {})))
    by_character = lack_spaces(train) and not labels.on_one_token
    usual = {"batch_size": 16, "steps": 150, "dropout": 0.1, "learning_rate": 2e-3}
    model, settings = load_for_fine_tuning(
        AutoModelForTokenClassification,
        start,
        usual,
        changes,
        pretrained,
        id2label=dict(enumerate(labels.numbers)),
        label2id=labels.numbers,
    )
    # Only a word's first token can tell whether a name begins there.
    read_at = "first" if labels.mark_spans and not labels.on_one_token else label_on
    model.config.update(labels.to_config() | {"label_on": read_at, "by_character": by_character})
    tokenizer = auto_tokenizer(start)
    tokenizer = splitting_characters(tokenizer) if by_character else tokenizer
    untuned = Tagger(model, tokenizer)
    rows, held_out = (with_targets(untuned.rows(part), part, labels) for part in (train, test))

    def baseline() -> dict[str, Figure]:
        right = [each.tags for each in test]
        # An ending says much about a part of speech, and would only invent names.
        return tag_figures(right, baseline_tags(train, test, suffix=0 if labels.mark_spans else 3))

    collate = partial(pad_rows, tokenizer=tokenizer, side="right", multiple_of=8)
    name = "Named-entity tagger" if labels.mark_spans else "Word tagger"
    usage = TAGGER_USAGE.format(prompt=_example(train, labels))
    job = Job(
        name,
        "04_pos_tagging",
        collate,
        label_logits,
        lambda tuned: Tagger(tuned, tokenizer).figures(test),
        baseline,
        "each word's most frequent tag",
        has_targets=target_count,
        usage=usage,
        left_out=given - len(test),
    )
    request = {
        "start_from": model_fingerprint(model_folder(start)),
        "data": digest([[(s.spaced_words, s.tags) for s in part] for part in (train, test)]),
        "pretrained": pretrained,
        "label_on": label_on,
    } | ({} if labels.on_one_token else {"labels": "on every token"})
    return fine_tune(job, model, tokenizer, rows, held_out, settings, request, output)


def _example(sentences: Sequence[Sentence], labels: Labels) -> str:
    """For the card: the commonest run of words that has something to tag in its middle."""
    runs = Counter(
        "".join(written[max(0, n - 1) : n + 2]).strip()
        for sentence in sentences
        for written in [sentence.as_written]
        for n, tag in enumerate(sentence.tags)
        if tag != OUTSIDE and (n or labels.mark_spans)
    )
    return max(runs, key=runs.__getitem__, default=sentences[0].words[0])
