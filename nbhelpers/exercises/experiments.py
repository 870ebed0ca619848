"""Checks for lesson 09."""

from typing import Any

import numpy as np

from nbhelpers.exercises.feedback import check, check_or_replace
from nbhelpers.exercises.functions import judge_function


def _gap(first: Any, second: Any, ddof: int = 1) -> float:
    error = np.sqrt(np.var(first, ddof=ddof) / len(first) + np.var(second, ddof=ddof) / len(second))
    return float(abs(np.mean(first) - np.mean(second)) / error)


@check
def gap_in_errors(answer: Any) -> str:
    return judge_function(
        answer,
        _gap,
        [([4.0, 4.2, 4.1], [4.5, 4.3, 4.7]), ([3.0, 3.4], [2.0, 2.1, 2.5, 2.2])],
        "With three seeds a side, chance alone gives up to about 2.8.",
        {
            "np.var needs ddof=1, or a few runs look too steady.": lambda a, b: _gap(a, b, ddof=0),
            "take abs() of the difference, so that the order does not matter.": lambda a, b: (
                _gap(a, b) * np.sign(np.mean(a) - np.mean(b))
            ),
            "take abs() of the difference of the means.": lambda a, b: (
                _gap(a, b) * np.sign(np.mean(b) - np.mean(a))
            ),
            "that is the gap itself. Divide it by the standard error.": lambda a, b: abs(
                np.mean(a) - np.mean(b)
            ),
        },
    )


def _extrapolate(steps: Any, losses: Any, longer: float) -> float:
    line = np.polyfit(np.log(steps), np.log(losses), 1)
    return float(np.exp(np.polyval(line, np.log(longer))))


@check_or_replace(_extrapolate)
def extrapolate(answer: Any) -> str:
    return judge_function(
        answer,
        _extrapolate,
        [([10, 20, 40], [6.0, 5.2, 4.7], 160), ([1, 10], [8.0, 4.0], 100)],
        "Each doubling of the steps takes the same share off the loss.",
        {
            "that is the logarithm of the loss. Undo it with np.exp.": lambda x, y, n: np.log(
                _extrapolate(x, y, n)
            ),
            "fit the line to the logarithms of both.": lambda x, y, n: np.polyval(
                np.polyfit(x, y, 1), n
            ),
            "take the logarithm of the losses too.": lambda x, y, n: np.polyval(
                np.polyfit(np.log(x), y, 1), np.log(n)
            ),
        },
    )
