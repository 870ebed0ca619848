"""The two halves of a training run: what to learn from, and the framework that does the work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from nbhelpers.batches import Batch

if TYPE_CHECKING:
    from nbhelpers.training.supervisor import Supervisor

Value = TypeVar("Value")


@dataclass(frozen=True)
class Task:
    batch: Callable[[int], Batch]  # a function of the step alone
    steps_per_pass: float
    monitor: Batch  # a small held-out sample, scored often
    baseline: float | None = None  # the loss to beat on that sample


class Engine(Protocol):
    model: Any
    hardware: str
    is_main: bool  # of several processes, this one writes files and keeps the clock

    def share(self, value: Value) -> Value:
        """The main process's value, in every process."""

    def fit(self, task: Task, supervisor: "Supervisor") -> None:
        """Take steps for as long as the supervisor gives out learning rates."""

    def loss(self, batch: Batch) -> float:
        """The mean loss over the batch's targets, with no learning."""

    def save_state(self, folder: Path) -> None: ...

    def load_state(self, folder: Path) -> None: ...

    def export(self, folder: Path) -> None:
        """Write the config and weights that plain transformers loads."""

    def parameter_count(self) -> int: ...
