"""The two halves of a training run: what to learn from, and the framework that does the work."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, SupportsFloat

import numpy as np

from nbhelpers.batches import Batch
from nbhelpers.errors import NbhelpersError
from nbhelpers.hardware import Hardware
from nbhelpers.settings import TrainingSettings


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


def rows_per_part(settings: TrainingSettings, devices: int) -> int:
    rows, uneven = divmod(settings.batch_size, devices * settings.accumulation)
    if uneven:
        raise NbhelpersError(
            f"batch_size ({settings.batch_size}) must be a multiple of the {devices} devices "
            f"times accumulation ({settings.accumulation})."
        )
    return rows


class Pacer(Protocol):
    """An engine asks `next_rate()` before each step, and calls `step_done()` after it."""

    @property
    def step(self) -> int: ...

    def next_rate(self) -> float | None:
        """The share of the peak learning rate for the coming step, or None when it is over."""

    def step_done(self, loss: SupportsFloat) -> None: ...

    def restart_clock(self) -> None: ...


class Engine(Protocol):
    hardware: Hardware
    is_main: bool  # of several processes, this one writes files and keeps the clock

    @property
    def model(self) -> Any: ...

    def share[Value](self, value: Value) -> Value:
        """The main process's value, in every process."""

    def fit(self, task: Task, pacer: Pacer) -> None:
        """Take steps for as long as the pacer gives out learning rates."""

    def loss(self, batch: Batch) -> float:
        """The mean loss over the batch's targets, with no learning."""

    def weights(self) -> dict[str, np.ndarray]:
        """A copy, which further training leaves alone."""

    def set_weights(self, weights: dict[str, np.ndarray]) -> None: ...

    def save_state(self, folder: Path) -> None: ...

    def load_state(self, folder: Path) -> None: ...

    def export(self, folder: Path) -> None:
        """Write the config and weights that plain transformers loads."""

    def parameter_count(self) -> int: ...
