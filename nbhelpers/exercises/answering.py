"""Checks for lesson 06."""

from typing import Any

from nbhelpers.exercises.feedback import check, judge_equal, judge_number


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
