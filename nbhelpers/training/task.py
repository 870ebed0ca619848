"""What a run learns from, and how far it has come."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from nbhelpers.batches import Batch


@dataclass(frozen=True)
class Task:
    batch: Callable[[int], Batch]  # a function of the step alone
    steps_per_pass: float
    monitor: Batch  # a small held-out sample, scored often
    baseline: float | None = None  # the loss to beat on that sample
    sample: Callable[[Any], str] | None = None  # some text from the model, to watch it improve
    keep_best_from: float = math.inf  # from this step on, the best weights so far are kept too
    scores_apart: int = 1  # the fewest steps from one scoring of the monitor to the next
    scored_first: Batch | None = None  # to say what the model was worth before this training
    quiet: bool = False


@dataclass
class State:
    """With the engine's weights and optimizer, this is all that resuming needs."""

    step: int = 0
    seconds: float = 0.0  # training alone: no scoring, saving, drawing or downtime
    history: list[dict[str, Any]] = field(default_factory=list)
    best: dict[str, Any] | None = None  # the point of the history whose weights are kept too
    loss_before: float | None = None
