"""How far a figure might move on other data of the same kind: the bootstrap."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

DRAWS = 1000
MOST_GROUPS = 2000


class Figure(NamedTuple):
    value: float
    low: float  # with `high`, a 95% interval
    high: float


def bootstrap(
    tallies: np.ndarray, figures: Callable[[np.ndarray], dict[str, float]]
) -> dict[str, Figure]:
    """`tallies` has a row of counts for each example, and `figures` takes their sum.

    The examples are drawn again, with repeats, and the figures are worked out for each draw.
    """
    starts = np.unique(np.linspace(0, len(tallies), MOST_GROUPS, endpoint=False, dtype=int))
    groups = np.add.reduceat(np.asarray(tallies, float), starts)
    chances = np.full(len(groups), 1 / len(groups))
    times = np.random.default_rng(0).multinomial(len(groups), chances, DRAWS)
    drawn = [figures(sums) for sums in times @ groups]
    return {
        name: Figure(float(value), *np.percentile([d[name] for d in drawn], (2.5, 97.5)).tolist())
        for name, value in figures(groups.sum(axis=0)).items()
    }


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
