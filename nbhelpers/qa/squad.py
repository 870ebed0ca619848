"""Questions in SQuAD's formats, and SQuAD's two scores."""

import json
import os
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbhelpers.corpus.files import read_lines
from nbhelpers.errors import NbhelpersError


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    context: str
    answers: tuple[tuple[int, int], ...] = ()  # spans of characters; none if it has no answer
    article: str = ""

    @property
    def answer_texts(self) -> list[str]:
        return [self.context[start:end] for start, end in self.answers]


def read_squad(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Question]:
    """A SQuAD 1.1 or 2.0 file. Each answer must really stand where the file says."""
    path = Path(path).expanduser()
    try:
        questions = list(_questions(json.loads("".join(read_lines(path, encoding, 1 << 16)))))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise NbhelpersError(f"{path}, {place}: this is not JSON: {error.msg}.") from error
    except ValueError as error:
        raise NbhelpersError(f"{path}, {error}") from error
    if not questions:
        raise NbhelpersError(f"{path} holds no questions.")
    name, count = Counter(question.id for question in questions).most_common(1)[0]
    if count > 1:
        raise NbhelpersError(f"{path}, question {name}: {count} questions have this id.")
    return questions


def from_hub_rows(rows: Iterable[Mapping[str, Any]]) -> list[Question]:
    """The flat layout of `rajpurkar/squad_v2` on the Hugging Face Hub."""
    questions = []
    for row in rows:
        pairs = zip(row["answers"]["text"], row["answers"]["answer_start"], strict=True)
        answers = [{"text": text, "answer_start": start} for text, start in pairs]
        questions.append(_question({**row, "answers": answers}, row["context"], row["title"], ""))
    return questions


def _questions(file: Any) -> Iterator[Question]:
    for number, article in enumerate(_field(file, "data", list, "at the top"), 1):
        paragraphs = _field(article, "paragraphs", list, f"article {number}")
        title = str(article.get("title", number))
        for count, paragraph in enumerate(paragraphs, 1):
            place = f"article {number}, paragraph {count}"
            context = _field(paragraph, "context", str, place)
            for record in _field(paragraph, "qas", list, place):
                yield _question(record, context, title, place)


def _question(record: Any, context: str, article: str, place: str) -> Question:
    name = str(_field(record, "id", str | int, place))
    place, spans = f"question {name}", []
    impossible = record.get("is_impossible")
    answers = [
        (_field(answer, "text", str, place), _field(answer, "answer_start", int, place))
        for answer in ([] if impossible is True else _field(record, "answers", list, place))
    ]
    if not all(context.startswith(text, start) for text, start in answers):
        # Saving a file with its accents decomposed moves the text, but not the numbers.
        context = unicodedata.normalize("NFC", context)
        answers = [(unicodedata.normalize("NFC", text), start) for text, start in answers]
    for text, start in answers:
        if start < 0 or not text.strip() or not context.startswith(text, start):
            found = context[start : start + len(text)]
            raise ValueError(f"{place}: the answer is {text!r}, but at {start} stands {found!r}.")
        spans.append((start + len(text) - len(text.lstrip()), start + len(text.rstrip())))
    if impossible is False and not spans:
        raise ValueError(f"{place}: is_impossible is false, but there is no answer.")
    return Question(
        name, _field(record, "question", str, place).strip(), context, tuple(spans), article
    )


def _field(record: Any, name: str, kind: Any, place: str) -> Any:
    if not isinstance(record, dict) or not isinstance(record.get(name), kind):
        raise ValueError(f"{place}: {name!r} is missing, or is not of SQuAD's type.")
    return record[name]


def normalised(answer: str) -> list[str]:
    """The words that count: lower case, with no punctuation and no English articles."""
    bare = answer.lower().translate(str.maketrans("", "", string.punctuation))
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def word_f1(prediction: str, answer: str) -> float:
    ours, theirs = Counter(normalised(prediction)), Counter(normalised(answer))
    if not ours or not theirs:
        return float(ours == theirs)
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def squad_scores(questions: Sequence[Question], predictions: Sequence[str]) -> dict[str, float]:
    """Means, from 0 to 1, of each prediction's best score against any of the right answers."""
    exact = f1 = 0.0
    for question, prediction in zip(questions, predictions, strict=True):
        answers = [text for text in question.answer_texts if normalised(text)] or [""]
        exact += max(normalised(prediction) == normalised(answer) for answer in answers)
        f1 += max(word_f1(prediction, answer) for answer in answers)
    return {"exact match": exact / len(questions), "F1": f1 / len(questions)}
