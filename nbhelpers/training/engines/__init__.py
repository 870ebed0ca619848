"""What the loop asks of a framework. Each has an engine, which does the arithmetic of a step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from nbhelpers.batches import Batch
from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import TrainingSettings
from nbhelpers.system.hardware import Hardware


class Engine(Protocol):
    hardware: Hardware
    is_main: bool  # of several processes, this one writes files and keeps the clock
    first_step_compiles: bool

    @property
    def model(self) -> Any: ...

    def share[Value](self, value: Value) -> Value:
        """The main process's value, in every process."""

    def parts(self, batch: Batch, step: int) -> Iterator[Batch]:
        """This process's rows, in as many parts as `accumulation` says."""

    def forward(self, part: Batch, targets: int) -> Any:
        """The part's summed loss, divided by the number of targets in its whole batch."""

    def backward(self, loss: Any) -> Any:
        """Add that loss's gradient to the step's. Return the loss as a plain value."""

    def step(self, rate: float) -> None:
        """Move the weights, at this share of the peak learning rate, and clear the gradient."""

    def loss(self, batch: Batch) -> float:
        """The mean loss over the batch's targets, with no learning."""

    def weights(self) -> dict[str, np.ndarray]:
        """A copy, which further training leaves alone."""

    def set_weights(self, weights: dict[str, np.ndarray]) -> None: ...

    def save_state(self, folder: Path) -> None: ...

    def load_state(self, folder: Path) -> None: ...

    def parameter_count(self) -> int: ...


def rows_per_part(settings: TrainingSettings, devices: int) -> int:
    rows, uneven = divmod(settings.batch_size, devices * settings.accumulation)
    if uneven:
        raise NbhelpersError(
            f"batch_size ({settings.batch_size}) must be a multiple of the {devices} devices "
            f"times accumulation ({settings.accumulation})."
        )
    return rows
