"""Answering questions, and fine-tuning a model to do so."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModelForQuestionAnswering

from nbhelpers.batches import Batch
from nbhelpers.display import markup
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import auto_tokenizer, load_pretrained
from nbhelpers.qa.features import Window, build_windows
from nbhelpers.qa.squad import Question, baseline_answer, squad_figures, squad_scores
from nbhelpers.system.model_files import ModelName, longest_input, model_fingerprint, model_folder
from nbhelpers.system.storage import digest
from nbhelpers.system.torch_hardware import chosen_device
from nbhelpers.training.fine_tuning import (
    FineTunedRun,
    Job,
    fine_tune,
    load_for_fine_tuning,
    outputs,
    predictions,
)
from nbhelpers.training.held_out import unseen

LONGEST_ANSWER = 30  # tokens
# transformers 5 has no pipeline for this.
USAGE = """from transformers import AutoModelForQuestionAnswering, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("path/to/this/folder")
model = AutoModelForQuestionAnswering.from_pretrained("path/to/this/folder")
inputs = tokenizer("What does the fox eat?", "The fox eats berries.", return_tensors="pt")
logits = model(**inputs)
start = int(logits.start_logits.argmax())
end = start + int(logits.end_logits[0, start:].argmax())
print(tokenizer.decode(inputs["input_ids"][0, start : end + 1]))"""


@dataclass(frozen=True)
class Answer:
    """The best span. It counts as the answer if it beats "no answer" by more than `threshold`."""

    context: str
    span: tuple[int, int]
    margin: float
    threshold: float

    @property
    def text(self) -> str:
        return self.context[slice(*self.span)].strip() if self.margin > self.threshold else ""

    def __repr__(self) -> str:
        return self.text or "No answer in this text."

    def _repr_html_(self) -> str:
        view = markup.passage(self.context, self.span) if self.text else markup.joined([self])
        return view._repr_html_()


def best_span(starts: np.ndarray, ends: np.ndarray) -> tuple[float, int, int]:
    """The highest start logit plus end logit, of spans that run forwards and are not too long."""
    lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
    scores = np.where((lengths >= 0) & (lengths < LONGEST_ANSWER), starts[:, None] + ends, -np.inf)
    start, end = divmod(int(scores.argmax()), len(ends))
    return float(scores[start, end]), start, end


def _logits(model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """(rows, 2, tokens). Padding is ruled out, or the loss would depend on a row's neighbours."""
    result = outputs(model, batch)
    logits = torch.stack([result.start_logits, result.end_logits], 1).float()
    return logits.masked_fill(batch["attention_mask"][:, None] == 0, -1e9)


class Reader:
    def __init__(self, model: Any, tokenizer: Any, max_length: int | None = None) -> None:
        self.model, self.tokenizer, config = model, tokenizer, model.config.to_dict()
        wanted = max_length or config.get("window_length", 384)
        self.max_length = min(wanted, longest_input(config)) // 8 * 8

    @classmethod
    def load(cls, name: ModelName, max_length: int | None = None, device: str = "auto") -> Self:
        model = load_pretrained(AutoModelForQuestionAnswering, name).to(chosen_device(device))
        return cls(model, auto_tokenizer(name), max_length)

    def answer(self, question: str, context: str, threshold: float = -np.inf) -> Answer:
        """Answer from a text of any length. By default it always points somewhere."""
        if not question.strip():
            raise NbhelpersError("The question is empty.")
        return self.answers([Question("", question, context)], threshold)[0]

    def answers(self, questions: Sequence[Question], threshold: float = -np.inf) -> list[Answer]:
        windows = build_windows(self.tokenizer, questions, self.max_length)
        best = [(-np.inf, (0, 0))] * len(questions)
        # Most windows of a long text rightly say "not here", so the least sure of that counts.
        no_answer = np.full(len(questions), np.inf)
        rows = [window.inputs() for window in windows]
        for number, logits in predictions(self.model, self.tokenizer, rows, _logits):
            window = windows[number]
            asked, first = window.question, window.first
            no_answer[asked] = min(no_answer[asked], logits[:, window.cls].sum())
            if len(window.context_ids):
                score, start, end = best_span(*logits[:, first : first + len(window.context_ids)])
                found = (score, window.characters(first + start, first + end))
                best[asked] = max(best[asked], found)
        return [
            Answer(question.context, span, float(score - nothing), threshold)
            for question, (score, span), nothing in zip(questions, best, no_answer, strict=True)
        ]

    def scores(self, questions: Sequence[Question], threshold: float = -np.inf) -> dict[str, float]:
        return squad_scores(questions, [a.text for a in self.answers(questions, threshold)])

    def figures(self, questions: Sequence[Question]) -> dict[str, Figure]:
        """With a threshold of 0 if some question has no answer."""
        threshold = -np.inf if all(question.answers for question in questions) else 0.0
        return squad_figures(questions, [a.text for a in self.answers(questions, threshold)])


def train_reader(
    start: ModelName,
    train: Sequence[Question],
    test: Sequence[Question],
    *,
    max_length: int = 384,
    output: str | os.PathLike[str] | None = None,
    **changes: Any,
) -> FineTunedRun:
    """Fine-tune `start`. It is scored with a threshold of 0 if some test question has no answer."""
    if not train or not test:
        raise NbhelpersError("A reader needs some questions to train on, and some to test on.")
    given = len(test)
    test = unseen(test, train, lambda q: (q.text.casefold(), *q.context.split()), "questions")
    usual = {"batch_size": 8, "passes": 2, "learning_rate": 1e-3}
    model, settings = load_for_fine_tuning(AutoModelForQuestionAnswering, start, usual, changes)
    tokenizer = auto_tokenizer(start)
    max_length = model.config.window_length = Reader(model, tokenizer, max_length).max_length
    rows, held_out = (build_windows(tokenizer, part, max_length) for part in (train, test))

    def collate(windows: Sequence[Window]) -> Batch:
        multiple = 32 if max_length % 32 == 0 else 8
        batch = pad_rows(
            [w.inputs() for w in windows], tokenizer, side="right", multiple_of=multiple
        )
        return batch | {"targets": np.array([window.label for window in windows])}

    job = Job(
        "Extractive question answerer",
        "06_question_answering",
        collate,
        _logits,
        lambda tuned: Reader(tuned, tokenizer, max_length).figures(test),
        lambda: squad_figures(test, list(map(baseline_answer, test))),
        "the sentence most like the question",
        usage=USAGE,
        left_out=given - len(test),
    )
    request = {
        "start_from": model_fingerprint(model_folder(start)),
        "data": digest(
            [[digest(astuple(question)) for question in part] for part in (train, test)]
        ),
        "max_length": max_length,
    }
    return fine_tune(job, model, tokenizer, rows, held_out, settings, request, output)
