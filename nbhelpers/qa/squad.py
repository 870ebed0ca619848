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

import numpy as np

from nbhelpers.corpus.opening import read_lines
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure, bootstrap
from nbhelpers.scripts import UNSPACED
from nbhelpers.system.storage import printable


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
    """A SQuAD 1.1 or 2.0 file. Answers that are not where it says are found, or left out."""
    path = Path(path).expanduser()
    mended = Counter[str]()
    try:
        questions = list(_questions(json.loads("".join(read_lines(path, encoding))), mended))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise NbhelpersError(f"{path}, {place}: this is not JSON: {error.msg}.") from error
    except ValueError as error:
        raise NbhelpersError(f"{path}, {error}") from error
    if not questions:
        reason = " whose answers are in their passages" * bool(mended)
        raise NbhelpersError(f"{path} holds no questions{reason}.")
    if mended:
        counts = "; ".join(f"{what}: {count:,}" for what, count in mended.items())
        print(f"In {printable(path.name)}, {counts}.")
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
        record = {**row, "answers": answers}
        questions.append(_question(record, row["context"], row["title"], "", Counter()))
    return list(filter(None, questions))


def _questions(file: Any, mended: Counter[str]) -> Iterator[Question]:
    for number, article in enumerate(_field(file, "data", list, "at the top"), 1):
        paragraphs = _field(article, "paragraphs", list, f"article {number}")
        title = str(article.get("title", number))
        for count, paragraph in enumerate(paragraphs, 1):
            place = f"article {number}, paragraph {count}"
            context = _field(paragraph, "context", str, place)
            for record in _field(paragraph, "qas", list, place):
                if question := _question(record, context, title, place, mended):
                    yield question


def _question(
    record: Any, context: str, article: str, place: str, mended: Counter[str]
) -> Question | None:
    name = str(_field(record, "id", str | int, place))
    place, spans = f"question {name}", []
    impossible = record.get("is_impossible")
    answers = [
        (_field(answer, "text", str, place), _start(answer, place))
        for answer in ([] if impossible is True else _field(record, "answers", list, place))
    ]
    if not all(context.startswith(text, start) for text, start in answers):
        # Saving a file with its accents decomposed moves the text, but not the numbers.
        context = unicodedata.normalize("NFC", context)
        answers = [(unicodedata.normalize("NFC", text), start) for text, start in answers]
    for text, start in answers:
        said = start + len(text) - len(text.lstrip())
        if (found := _nearest(text.strip(), context, said)) is None:
            mended["answers left out, as their passage lacks them"] += 1
            continue
        if found != said:
            mended["answers moved to where their text stands"] += 1
        spans.append((found, found + len(text.strip())))
    if answers and not spans:  # kept, it would teach that there is no answer
        mended["questions left out for that"] += 1
        return None
    if impossible is False and not spans:
        raise ValueError(f"{place}: is_impossible is false, but there is no answer.")
    return Question(
        name, _field(record, "question", str, place).strip(), context, tuple(spans), article
    )


def _start(answer: Any, place: str) -> int:
    """Spreadsheets and data frames write 3 as "3" or 3.0."""
    written = str(_field(answer, "answer_start", int | float | str, place))
    if not (whole := re.fullmatch(r"\s*(-?\d+)(\.0*)?\s*", written)):
        raise ValueError(f"{place}: 'answer_start' is {written!r:.30}, and not a whole number.")
    return int(whole[1])


def _nearest(text: str, context: str, start: int) -> int | None:
    start = min(max(0, start), len(context))
    either_side = (context.rfind(text, 0, start + len(text)), context.find(text, start))
    places = [place for place in either_side if text and place >= 0]
    return min(places, key=lambda place: abs(place - start), default=None)


def _field(record: Any, name: str, kind: Any, place: str) -> Any:
    if not isinstance(record, dict) or not isinstance(record.get(name), kind):
        raise ValueError(f"{place}: {name!r} is missing, or is not of SQuAD's type.")
    return record[name]


def normalised(answer: str) -> list[str]:
    """The words that count: lower case, with no punctuation and no English articles.

    In a script with no spaces, each character counts as a word.
    """
    bare = answer.lower().translate(str.maketrans("", "", string.punctuation))
    if UNSPACED.search(bare):
        bare = "".join(each for each in bare if unicodedata.category(each)[0] != "P")
        bare = UNSPACED.sub(r" \g<0> ", bare)
    return re.sub(r"\b(a|an|the)\b", " ", bare).split()


def word_f1(prediction: str, answer: str) -> float:
    ours, theirs = Counter(normalised(prediction)), Counter(normalised(answer))
    if not ours or not theirs:
        return float(ours == theirs)
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def squad_scores(questions: Sequence[Question], predictions: Sequence[str]) -> dict[str, float]:
    """Means, from 0 to 1, of each prediction's best score against any of the right answers."""
    return _means(_tallies(questions, predictions).sum(axis=0))


def squad_figures(questions: Sequence[Question], predictions: Sequence[str]) -> dict[str, Figure]:
    return bootstrap(_tallies(questions, predictions), _means)


def _tallies(questions: Sequence[Question], predictions: Sequence[str]) -> np.ndarray:
    tallies = []
    for question, prediction in zip(questions, predictions, strict=True):
        answers = [text for text in question.answer_texts if normalised(text)] or [""]
        exact = max(normalised(prediction) == normalised(answer) for answer in answers)
        tallies.append((exact, max(word_f1(prediction, answer) for answer in answers), 1))
    return np.array(tallies)


def _means(sums: np.ndarray) -> dict[str, float]:
    return {"exact match": float(sums[0] / sums[2]), "F1": float(sums[1] / sums[2])}


def baseline_answer(question: Question) -> str:
    """The sentence that shares most words with the question, without those words."""
    asked = set(normalised(question.text))
    sentences = re.split(r"(?<=[.!?])\s|(?<=[。！？])", question.context)
    nearest = max(sentences, key=lambda sentence: len(asked & set(normalised(sentence))))
    return " ".join(word for word in normalised(nearest) if word not in asked)
