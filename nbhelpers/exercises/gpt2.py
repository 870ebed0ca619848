"""Checks for lesson 02."""

import math
from typing import Any

import numpy as np

from nbhelpers.decoding import Strategy
from nbhelpers.exercises.feedback import check, judge_equal, judge_number
from nbhelpers.exercises.functions import judge_function


@check
def targets(answer: Any) -> str:
    return judge_equal(
        answer,
        [2, 3, 4, 1],
        "After 2 comes 3.",
        {
            "those are the inputs. A model would learn to copy them.": [1, 2, 3, 4],
            "that is shifted twice. A model would learn to skip a token.": [3, 4, 1],
            "five ids make four questions: the first id is never an answer.": [1, 2, 3, 4, 1],
            "the last input has an answer too.": [2, 3, 4],
        },
    )


@check
def bits_per_byte(answer: Any) -> str:
    return judge_number(
        answer,
        4.5 / math.log(2) / 4.2,
        f"A loss of 3.6 at 3.0 bytes a token is {3.6 / math.log(2) / 3:.2f}, so B is the better.",
        {
            "that is nats per byte. Divide by ln 2 for bits.": 4.5 / 4.2,
            "that is bits per token. Divide by the bytes in a token.": 4.5 / math.log(2),
            "a nat is more than a bit, so divide by ln 2.": 4.5 * math.log(2) / 4.2,
            "that is model A.": 3.6 / math.log(2) / 3,
        },
    )


@check
def nucleus(answer: Any) -> str:
    return judge_number(
        answer,
        0.625,
        "Two tokens reach 0.8, and 0.5 of that is the first one's.",
        {
            "the tokens that are kept share all of the probability between them.": 0.5,
            "0.5 alone does not reach 0.7, so the second token stays too.": 1.0,
            "divide by what the kept tokens really add up to, not by top_p.": 0.5 / 0.7,
        },
    )


def _top_k(probabilities: np.ndarray, k: int) -> np.ndarray:
    return Strategy(top_k=k).probabilities(np.log(probabilities))


@check
def top_k(answer: Any) -> str:
    return judge_function(
        answer,
        _top_k,
        [(np.array([0.1, 0.5, 0.15, 0.25]), 2), (np.array([0.6, 0.1, 0.3]), 1)],
        "The long tail is gone.",
        {
            "what is kept must add up to 1. Divide by its sum.": lambda p, k: (
                p * (_top_k(p, k) > 0)
            ),
            "that keeps one token too many.": lambda p, k: _top_k(p, k + 1),
            "keep each token in its place, with 0 for those that are dropped.": lambda p, k: (
                np.sort(_top_k(p, k))[::-1][:k]
            ),
        },
    )
