"""Checks for lesson 10."""

from collections import Counter
from typing import Any

from nbhelpers.exercises.feedback import check
from nbhelpers.exercises.functions import judge_function
from nbhelpers.tagging.spans import spans


def _majority(train: list[str], test: list[str]) -> float:
    return test.count(Counter(train).most_common(1)[0][0]) / len(test)


@check
def majority_accuracy(answer: Any) -> str:
    return judge_function(
        answer,
        _majority,
        [
            (["b", "a", "a"], ["a", "b", "b", "b"]),
            (["c", "c", "a", "c"], ["c", "c", "a", "b", "c"]),
        ],
        "Any model has to beat that.",
        {
            "choose the label from the training data, and not the test.": lambda _, test: _majority(
                test, test
            ),
            "that is the share in the training data. Score on the test labels.": lambda train, _: (
                _majority(train, train)
            ),
            "that is the count. Divide it by the number of test labels.": lambda a, b: (
                _majority(a, b) * len(b)
            ),
        },
    )


def _names(tags: list[str]) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in spans(tags)]


@check
def names_in(answer: Any) -> str:
    cases = [
        ["B-PER", "I-PER", "O", "B-LOC"],
        ["O", "B-LOC", "B-LOC", "I-LOC", "I-LOC", "O"],
        ["O"],
    ]
    return judge_function(
        answer,
        _names,
        [(tags,) for tags in cases],
        "Span F1 compares two such lists, with each name's kind.",
        {
            "the end is the place after the last word, as in a slice.": lambda tags: [
                (a, b - 1) for a, b in _names(tags)
            ],
            "a B begins a new name, even straight after another.": lambda tags: _names(
                [tag.replace("B-", "I-") for tag in tags]
            ),
            "a name can end at the end of the sentence.": lambda tags: [
                each for each in _names(tags) if each[1] < len(tags)
            ],
        },
    )
