"""Checks for lesson 06."""

from collections import Counter
from typing import Any

from nbhelpers.exercises.feedback import check, judge_equal, judge_number
from nbhelpers.exercises.functions import judge_function


@check
def span(answer: Any) -> str:
    return judge_equal(
        answer,
        (2, 3),
        "It scores 5 + 4 = 9.",
        {
            "that is the best start and the best end, but it runs backwards.": (2, 0),
            "that scores 1 + 6 = 7, and another span does better.": (0, 0),
            "the end is the last token of the span, not the one after it.": (2, 4),
        },
    )


@check
def f1(answer: Any) -> str:
    return judge_number(
        answer,
        2 / 3,
        "Two of its four words are right, and both right words were found.",
        {
            "that is the precision alone.": 1 / 2,
            "that is the recall alone.": 1.0,
            "that is the plain mean. F1 is 2pr / (p + r).": 3 / 4,
            "SQuAD drops 'the' first.": 4 / 7,
        },
    )


def _f1(guess: list[str], right: list[str]) -> float:
    return 2 * (Counter(guess) & Counter(right)).total() / (len(guess) + len(right))


@check
def word_f1(answer: Any) -> str:
    cases = [("big red bird", "red bird"), ("dog", "cat"), ("very very big", "very very big dog")]
    return judge_function(
        answer,
        _f1,
        [(guess.split(), right.split()) for guess, right in cases],
        "That is SQuAD's F1.",
        {
            "a repeated word can count twice. Use a Counter.": lambda a, b: (
                2 * len(set(a) & set(b)) / (len(a) + len(b))
            ),
            "repeats count, so sets will not do.": lambda a, b: _f1(list(set(a)), list(set(b))),
        },
    )
