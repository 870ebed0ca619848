"""What every check has in common."""

import functools
import math
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

CORRECT = "Correct."
NOT_ATTEMPTED = "Not attempted yet: replace the ... with your answer, and run the cell again."


def check(judge: Callable[..., str]) -> Callable[..., None]:
    """Print the judge's remark on an answer. In homework, raise it unless the answer is right."""

    @functools.wraps(judge)
    def checked(answer: Any, *context: Any, graded: bool = False) -> None:
        _passes(NOT_ATTEMPTED if answer is ... else judge(answer, *context), graded)

    return checked


def check_or_replace(ours: Callable[..., Any]) -> Callable[..., Callable[..., Any]]:
    """For a function that later cells need. Until it is right they get ours, except in homework."""

    def decorate(judge: Callable[[Any], str]) -> Callable[..., Any]:
        @functools.wraps(judge)
        def checked(answer: Any, graded: bool = False) -> Any:
            if _passes(NOT_ATTEMPTED if answer is ours else judge(answer), graded):
                return answer
            print("For now, the lesson goes on with our version.")
            return ours

        return checked

    return decorate


def _passes(remark: str, graded: bool) -> bool:
    if graded and not remark.startswith(CORRECT):
        raise AssertionError(remark)
    print(remark)
    return remark.startswith(CORRECT)


def judge_equal(answer: Any, right: Any, praise: str, mistakes: Mapping[str, Any]) -> str:
    """For answers that are lists or arrays. `mistakes` maps a hint to what a slip would give."""
    if np.array_equal(answer, right):
        return f"{CORRECT} {praise}"
    hints = (hint for hint, slip in mistakes.items() if np.array_equal(answer, slip))
    return f"Not yet: {next(hints, 'that is not it. Look at the example above once more.')}"


def judge_number(answer: Any, right: float, praise: str, mistakes: Mapping[str, float]) -> str:
    """`mistakes` maps a hint to the number that a common slip would give."""
    answer = answer.item() if getattr(answer, "ndim", None) == 0 else answer
    if not isinstance(answer, Real):
        return f"Not yet: the answer is one number, and this is a {type(answer).__name__}."
    if math.isclose(answer, right, rel_tol=5e-3):
        return f"{CORRECT} {praise}"
    hints = (hint for hint, slip in mistakes.items() if math.isclose(answer, slip, rel_tol=5e-3))
    remark = f"{float(answer):.3g} is too {'high' if float(answer) > right else 'low'}."
    if math.isclose(answer, right, rel_tol=0.05):  # as far as rounding to two digits can move it
        remark = f"{float(answer):.3g} is close. If you rounded, give three digits."
    return f"Not yet: {next(hints, remark)}"
