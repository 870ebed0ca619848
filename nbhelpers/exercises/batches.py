"""Checks for lesson 05."""

from typing import Any

from nbhelpers.exercises.feedback import check, judge_equal, judge_number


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
