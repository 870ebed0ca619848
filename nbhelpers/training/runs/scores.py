"""Watching a run: its loss on held-out text now and then, and the best weights so far."""

import math
from typing import SupportsFloat

import numpy as np

from nbhelpers.batches import take_rows
from nbhelpers.errors import DivergedError
from nbhelpers.training.budget import Budget
from nbhelpers.training.engines import Engine
from nbhelpers.training.runs.progress import Progress
from nbhelpers.training.task import State, Task

REPORTS = 20
CLEARLY_BETTER = 0.995


class Scores:
    def __init__(self, engine: Engine, task: Task, budget: Budget, state: State) -> None:
        self.engine, self.task, self.budget, self.state = engine, task, budget, state
        self.best_weights: dict[str, np.ndarray] = {}
        self._losses: list[SupportsFloat] = []  # of the steps since the last scoring
        self._progress = Progress(task.baseline, min(self.done, 1.0), task.quiet)

    @property
    def done(self) -> float:
        return self.budget.progress(self.state.step, self.state.seconds)

    def begin(self) -> None:
        if self.state.history:
            self._progress.report(self.state.history)
            return
        self.add(self.engine.loss(self.task.monitor))
        if self.task.scored_first:
            self.state.loss_before = self.engine.loss(self.task.scored_first)

    def note_step(self, loss: SupportsFloat) -> bool:
        """Return whether it is time to score."""
        self._losses.append(loss)  # not read yet: that would make each step wait for the GPU
        self._progress.advance(self.done)
        last = self.state.history[-1]
        is_due = int(self.done * REPORTS) > int(last["progress"] * REPORTS)
        return is_due and self.state.step - last["step"] >= self.task.scores_apart

    def add(self, validation_loss: float) -> None:
        self._check(validation_loss)
        state, losses = self.state, [float(loss) for loss in self._losses]
        self._losses = []
        point = {
            "step": state.step,
            "seconds": state.seconds,
            "progress": self.done,
            "train_loss": sum(losses) / len(losses) if losses else None,
            "validation_loss": validation_loss,
        }
        sample = {"sample": self.task.sample(self.engine.model)} if self.task.sample else {}
        state.history.append(point | sample)
        is_best = not state.best or validation_loss < state.best["validation_loss"]
        if is_best and state.step >= self.task.keep_best_from:
            state.best, self.best_weights = state.history[-1], self.engine.weights()
        self._progress.report(state.history)

    def finish(self) -> None:
        if self.state.history[-1]["step"] < self.state.step:
            self.add(self.engine.loss(self.task.monitor))
        self._progress.advance(1.0)

    def close(self) -> None:
        self._progress.close()

    def go_back_to_best(self) -> int:
        """Put in the best weights, if clearly better than the last. Return the weights' step."""
        best, last = self.state.best, self.state.history[-1]
        if not best or best["validation_loss"] > CLEARLY_BETTER * last["validation_loss"]:
            return self.state.step
        self.engine.set_weights(self.best_weights)
        return int(best["step"])

    def check_unscored_steps(self) -> None:
        if self._losses:  # a few rows show a divergence as well as all
            self._check(self.engine.loss(take_rows(self.task.monitor, slice(8))))

    def _check(self, validation_loss: float) -> None:
        history = self.state.history
        worst = 2 * history[0]["validation_loss"] + 10 if history else math.inf
        if not validation_loss < worst or not all(map(math.isfinite, self._losses)):
            raise DivergedError(
                f"Training diverged by step {self.state.step:,}: the validation loss is "
                f"{validation_loss:.4g}. Start a new run with a lower learning rate."
            )
