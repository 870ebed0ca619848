"""Labelling texts, and fine-tuning a model to do so."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from transformers import AutoModelForSequenceClassification

from nbhelpers.batches import IGNORED, Batch, target_count
from nbhelpers.classifying.reading import Example
from nbhelpers.classifying.scoring import baseline_labels, score_labels
from nbhelpers.decoding import Strategy
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import auto_tokenizer, load_pretrained
from nbhelpers.system.model_files import ModelName, longest_input, model_fingerprint, model_folder
from nbhelpers.system.storage import digest
from nbhelpers.system.torch_hardware import chosen_device
from nbhelpers.tokenizer.encoding import Encoder
from nbhelpers.training.fine_tuning import (
    FineTunedRun,
    Job,
    fine_tune,
    label_logits,
    load_for_fine_tuning,
    predictions,
)
from nbhelpers.training.held_out import unseen

LONGEST_ROW = 512
USAGE = """from transformers import pipeline

classify = pipeline("text-classification", model="path/to/this/folder")
print(classify("Your text here.", truncation=True)[0]["label"])"""


class Classifier:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        config = model.config
        if config.num_labels < 2 or config.problem_type == "multi_label_classification":
            raise NbhelpersError(f"{config.name_or_path} does not choose one label among several.")
        self.model, self.tokenizer = model, tokenizer
        self.labels = [config.id2label[number] for number in range(config.num_labels)]
        longest = min(longest_input(config.to_dict()), tokenizer.model_max_length, LONGEST_ROW)
        self.max_length = longest // 8 * 8

    @classmethod
    def load(cls, name: ModelName, device: str = "auto") -> Self:
        model = load_pretrained(AutoModelForSequenceClassification, name)
        return cls(model.to(chosen_device(device)), auto_tokenizer(name))

    def rows(self, texts: Sequence[str]) -> tuple[list[Batch], int]:
        """And how many texts were too long, and are judged by their start."""
        encoder = Encoder(self.tokenizer, literal=True)
        frame, ids = encoder.frames[0], encoder.ids(texts)
        room = self.max_length - frame.special_count
        rows = [frame.inputs([np.array(each[:room], int)]) for each in ids]
        return rows, sum(len(each) > room for each in ids)

    def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each text, and a column for each of `labels`."""
        chances, side = np.zeros((len(texts), len(self.labels))), self.tokenizer.padding_side
        rows, _ = self.rows(texts)
        for number, logits in predictions(self.model, self.tokenizer, rows, label_logits, side):
            chances[number] = Strategy().probabilities(logits)
        return chances

    def __call__(self, texts: Sequence[str]) -> list[str]:
        return [self.labels[number] for number in self.probabilities(texts).argmax(axis=1)]

    def figures(self, examples: Sequence[Example]) -> dict[str, Figure]:
        if not any(each.label in self.labels for each in examples):
            raise NbhelpersError(f"The test texts have none of the labels {self.labels[:20]}.")
        return score_labels([e.label for e in examples], self([e.text for e in examples]))


def text_key(example: Example) -> str:
    return "".join(example.text.casefold().split())


def train_classifier(
    start: ModelName,
    train: Sequence[Example],
    test: Sequence[Example],
    *,
    pretrained: bool = True,
    output: str | os.PathLike[str] | None = None,
    **changes: Any,
) -> FineTunedRun:
    """Fine-tune `start`, or with `pretrained=False` a model of its shape with random weights."""
    numbers = {label: n for n, label in enumerate(sorted({each.label for each in train}))}
    if len(numbers) < 2 or not test:
        raise NbhelpersError("Classifying needs two labels or more, and some texts to test on.")
    given, test = len(test), unseen(test, train, text_key, "texts")
    if not any(each.label in numbers for each in test):
        raise NbhelpersError("The test texts have none of the training texts' labels.")
    if unknown := sorted({each.label for each in test} - numbers.keys()):
        print(f"Labels that only the test texts have, and that count as wrong: {unknown[:20]}.")
    tokenizer = auto_tokenizer(start)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    model, settings = load_for_fine_tuning(
        AutoModelForSequenceClassification,
        start,
        {"batch_size": 16, "steps": 150, "dropout": 0.1, "learning_rate": 1e-3},
        changes,
        pretrained,
        id2label=dict(enumerate(numbers)),
        label2id=numbers,
        pad_token_id=tokenizer.pad_token_id,  # by which a causal model finds a row's last token
        problem_type="single_label_classification",
    )
    untuned = Classifier(model, tokenizer)
    tokenizer.model_max_length = untuned.max_length  # so that a pipeline reads as much as we do
    rows, cut = untuned.rows([each.text for each in (*train, *test)])
    if cut:
        print(
            f"Texts of over {untuned.max_length} tokens, which are judged by their start: {cut:,}."
        )
    for row, example in zip(rows, (*train, *test), strict=True):
        row["targets"] = np.array(numbers.get(example.label, IGNORED))

    def baseline() -> dict[str, Figure]:
        guesses = baseline_labels(train, [each.text for each in test])
        return score_labels([each.label for each in test], guesses)

    job = Job(
        "Text classifier",
        "10_your_own_labels",
        partial(pad_rows, tokenizer=tokenizer, multiple_of=8),
        label_logits,
        lambda tuned: Classifier(tuned, tokenizer).figures(test),
        baseline,
        "TF-IDF with a linear model",
        has_targets=target_count,
        usage=USAGE,
        left_out=given - len(test),
    )
    request = {
        "start_from": model_fingerprint(model_folder(start)),
        "data": digest(train, test),
        "pretrained": pretrained,
    }
    parts = rows[: len(train)], rows[len(train) :]
    return fine_tune(job, model, tokenizer, *parts, settings, request, output)
