"""Checks for lesson 05."""

from typing import Any

from nbhelpers.exercises.feedback import check, judge_equal, judge_number
from nbhelpers.exercises.functions import judge_function


@check
def window_count(answer: Any) -> str:
    return judge_number(
        answer,
        10,
        "Each holds 14 tokens of the text, and moves on by 10.",
        {
            "[CLS] and [SEP] take two places in every window.": 8,
            "the stride is the overlap, not the distance that a window moves.": 23,
        },
    )


@check
def left_mask(answer: Any) -> str:
    return judge_equal(
        answer,
        [0, 0, 0, 0, 0, 1, 1, 1],
        "The longest row has 5 tokens, and the next multiple of 4 is 8.",
        {
            "that is padding on the right.": [1, 1, 1, 0, 0, 0, 0, 0],
            "the width has to be a multiple of 4.": [0, 0, 1, 1, 1],
            "1 marks a real token, and 0 marks padding.": [1, 1, 1, 1, 1, 0, 0, 0],
            "all rows of a batch are as wide as the widest.": [0, 1, 1, 1],
        },
    )


def _padded(rows: list[list[int]], pad_id: int) -> tuple[list[list[int]], list[list[int]]]:
    width = max(map(len, rows))
    ids = [row + [pad_id] * (width - len(row)) for row in rows]
    return ids, [[1] * len(row) + [0] * (width - len(row)) for row in rows]


@check
def pad_right(answer: Any) -> str:
    def by_id(rows: list[list[int]], pad_id: int) -> Any:
        ids = _padded(rows, pad_id)[0]
        return ids, [[int(token != pad_id) for token in row] for row in ids]

    return judge_function(
        answer,
        _padded,
        [([[5, 6, 7], [8]], 0), ([[4], [5, 9, 6]], 9)],
        "It works even where the pad id is a real token too, as in GPT-2.",
        {
            "the pad id can be a real token too. Make the mask from the lengths.": by_id,
            "return the mask too: return ids, mask.": lambda *given: _padded(*given)[0],
        },
    )
