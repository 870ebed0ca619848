"""Judging a function that a learner wrote, by what it returns."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from nbhelpers.exercises.feedback import CORRECT, NOT_ATTEMPTED

type Function = Callable[..., Any]


def judge_function(
    answer: Any,
    right: Function,
    cases: Sequence[tuple[Any, ...]],
    praise: str,
    mistakes: Mapping[str, Function],
) -> str:
    """`mistakes` maps a hint to a function that makes that slip."""
    if not callable(answer):
        return "Not yet: the answer is a function, written with def."

    def results(function: Function) -> list[Any]:
        return [function(*copy.deepcopy(case)) for case in cases]

    try:
        theirs = results(answer)
    except Exception as error:  # whatever the learner's code raises
        return f"Not yet: your function raised {type(error).__name__}: {error}"
    if theirs[0] is ...:
        return NOT_ATTEMPTED
    if theirs[0] is None:
        return "Not yet: your function gives nothing back. It needs a return."
    expected = results(right)
    if all(map(_same, theirs, expected)):
        return f"{CORRECT} {praise}"
    for hint, slip in mistakes.items():
        if all(map(_same, theirs, results(slip))):
            return f"Not yet: {hint}"
    each = zip(cases, theirs, expected, strict=True)
    case, got, wanted = next(found for found in each if not _same(*found[1:]))
    given = ", ".join(map(_brief, case))
    if _brief(got) == _brief(wanted):
        return "Not yet: the shape is right, but the numbers are not. Go through the steps again."
    return f"Not yet: for {given} it should give {_brief(wanted)}, and it gave {_brief(got)}."


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _same(first: Any, second: Any) -> bool:
    first, second = _plain(first), _plain(second)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_same, first, second))
    if isinstance(first, int | float) and isinstance(second, int | float):
        return bool(np.isclose(first, second, rtol=1e-3, atol=1e-5, equal_nan=True))
    return bool(first == second)


def _brief(value: Any) -> str:
    if hasattr(value, "shape") and np.prod(value.shape) > 16:
        return f"an array of shape {tuple(value.shape)}"
    return (
        f"a {type(value).__name__}"
        if callable(value) or hasattr(value, "state_dict")
        else repr(_plain(value))
    )
