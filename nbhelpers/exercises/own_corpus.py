"""Checks for lesson 07."""

from typing import Any

from nbhelpers.exercises.feedback import CORRECT, check, judge_number


@check
def passes(answer: Any) -> str:
    return judge_number(
        answer,
        2000 * 32 * 128 / 500_000,
        "By then, more text usually helps more than more time.",
        {
            "a step reads 32 blocks, and each has 128 tokens.": 2000 * 32 / 500_000,
            "turn the fraction over.": 500_000 / (2000 * 32 * 128),
        },
    )


@check
def remedy(answer: Any) -> str:
    return {
        "more text": f"{CORRECT} The model has used up what it was given.",
        "more time": "Not yet: more passes over the same text would only widen the gap.",
        "a larger model": "Not yet: a larger model memorises even sooner.",
    }.get(str(answer).lower(), 'Not yet: say "more time", "more text" or "a larger model".')
