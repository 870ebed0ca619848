"""Checks for lesson 03."""

import math
from collections.abc import Sequence
from typing import Any

from nbhelpers.exercises.feedback import check, judge_equal, judge_number
from nbhelpers.exercises.functions import judge_function
from nbhelpers.infilling import log_probabilities


@check
def visible(answer: Any) -> str:
    return judge_equal(
        sorted(answer) if isinstance(answer, list | tuple | set) else answer,
        [0, 2, 3, 5],
        "That is the context, and the one target that comes before it.",
        {
            "position 1 is the answer itself. Only the content stream sees that.": [0, 1, 2, 3, 5],
            "that is the context. It also sees targets that come earlier in the order.": [0, 2, 5],
            "position 4 comes later in the order, so it is still hidden.": [0, 2, 3, 4, 5],
            "the order counts, not the place: tokens to the right can be seen too.": [0],
            "it sees the context too.": [3],
        },
    )


@check
def joint(answer: Any, model: Any, ids: Sequence[int]) -> str:
    def terms(order: list[int]) -> list[float]:
        scores = log_probabilities(model, ids, order)[0]
        return [float(scores[turn, ids[position]]) for turn, position in enumerate(order)]

    backwards, forwards = terms([2, 1]), terms([1, 2])
    return judge_number(
        answer,
        sum(backwards),
        f"From left to right it is {sum(forwards):.2f}. A perfect model would make them equal.",
        {
            "that is the order 1, 2.": sum(forwards),
            "that is the first turn alone. Add the second.": backwards[0],
            "logarithms are added, not multiplied.": math.prod(backwards),
            "that is the probability. Give its logarithm.": math.exp(sum(backwards)),
        },
    )


def _ranks(order: list[int], length: int) -> list[int]:
    return [order.index(place) + 1 if place in order else 0 for place in range(length)]


@check
def ranks_of(answer: Any) -> str:
    return judge_function(
        answer,
        _ranks,
        [([3, 1, 4], 6), ([2, 0], 3)],
        "Both masks follow from those numbers alone.",
        {
            "turns count from 1, since 0 is the context.": lambda order, length: [
                max(0, rank - 1) for rank in _ranks(order, length)
            ],
            "the turns follow the order, and not the places.": lambda order, length: _ranks(
                sorted(order), length
            ),
        },
    )
