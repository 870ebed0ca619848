"""Checks for lesson 07."""

from typing import Any

from nbhelpers.exercises.feedback import CORRECT, check, judge_number
from nbhelpers.exercises.functions import judge_function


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


def _by(key: str, choose: Any = min) -> Any:
    return lambda history: choose(history, key=lambda point: point[key])["step"]


@check
def best_step(answer: Any) -> str:
    def history(*losses: float) -> list[dict[str, float]]:
        return [
            {"step": 50 * n, "train_loss": 6 - n, "validation_loss": loss}
            for n, loss in enumerate(losses)
        ]

    return judge_function(
        answer,
        _by("validation_loss"),
        [(history(6.0, 4.2, 3.9, 4.4),), (history(6.0, 4.0, 4.1, 3.8, 3.9),)],
        "Keeping those weights is called early stopping.",
        {
            "the training loss nearly always falls to the end. Use the validation loss.": _by(
                "train_loss"
            ),
            "a lower loss is better.": _by("validation_loss", max),
            "return the step, and not the loss.": lambda h: min(x["validation_loss"] for x in h),
        },
    )
