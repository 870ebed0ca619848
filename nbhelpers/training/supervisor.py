"""Everything around the training step: the clock, the schedule, scoring and checkpoints."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, SupportsFloat

import numpy as np
from safetensors.numpy import load_file, save_file

from nbhelpers.errors import DivergedError
from nbhelpers.storage import read_json, write_json
from nbhelpers.training.budget import Budget, counted_seconds, rate_factor
from nbhelpers.training.folder import RunFolder
from nbhelpers.training.progress import Progress
from nbhelpers.training.task import Engine, Task

REPORTS = 20
CHECKPOINT_SECONDS = 25.0
SHORT_RUN_SECONDS = 600
CLEARLY_BETTER = 0.995


@dataclass
class State:
    """With the engine's weights and optimizer, this is all that resuming needs."""

    step: int = 0
    seconds: float = 0.0  # training alone: no scoring, saving, drawing or downtime
    history: list[dict[str, Any]] = field(default_factory=list)
    best: dict[str, Any] | None = None  # the point of the history whose weights are kept too
    loss_before: float | None = None


class Supervisor:
    """The `Pacer` of a real run."""

    def __init__(self, engine: Engine, task: Task, budget: Budget, folder: RunFolder) -> None:
        self.engine, self.task, self.budget, self.folder = engine, task, budget, folder
        self.state = State()
        self._losses: list[SupportsFloat] = []
        self._best_weights: dict[str, np.ndarray] = {}
        self._stop_requested = False
        self._checkpoint_due = time.monotonic() + CHECKPOINT_SECONDS

    @property
    def step(self) -> int:
        return self.state.step

    @property
    def done(self) -> float:
        return self.budget.progress(self.state.step, self.state.seconds)

    def restore(self, checkpoint: Path) -> None:
        self.engine.load_state(checkpoint)
        self.state = State(**read_json(checkpoint / "state.json"))
        if self.state.best:
            self._best_weights = load_file(checkpoint / "best.safetensors")

    def train(self) -> State:
        if not self.engine.is_main:
            with self._stopping_between_steps():  # torchrun passes Ctrl-C on to every process
                self.engine.fit(self.task, self)
            if self._stop_requested:
                raise KeyboardInterrupt
            return self.state
        self._progress = Progress(self.task.baseline, min(self.done, 1.0))
        try:
            with self._stopping_between_steps():
                if not self.state.history:
                    self._score()
                    if self.task.scored_first:
                        self.state.loss_before = self.engine.loss(self.task.scored_first)
                self._progress.report(self.state.history)
                self.restart_clock()
                self.engine.fit(self.task, self)
                if not self._stop_requested and self.state.history[-1]["step"] < self.step:
                    self._score()
                self._save()
                self._progress.report(self.state.history)
            if self._stop_requested:
                print(f"Stopped at step {self.state.step:,}. Run this again to continue.")
                raise KeyboardInterrupt
            self._progress.advance(1.0)
        finally:
            self._progress.close()
        return self.state

    def go_back_to_best(self) -> int:
        """Put in the best weights, if clearly better than the last. Return the weights' step."""
        best, last = self.state.best, self.state.history[-1]
        if not best or best["validation_loss"] > CLEARLY_BETTER * last["validation_loss"]:
            return self.step
        self.engine.set_weights(self._best_weights)
        return int(best["step"])

    def next_rate(self) -> float | None:
        progress = self.budget.next_progress(self.state.step, self.state.seconds)
        progress = self.engine.share(None if self._stop_requested else progress)
        return None if progress is None else rate_factor(progress)

    def step_done(self, loss: SupportsFloat) -> None:
        self.state.step += 1
        if not self.engine.is_main:
            return
        self._losses.append(loss)  # not read yet: that would make each step wait for the GPU
        last = self.state.history[-1]
        due = int(self.done * REPORTS) > int(last["progress"] * REPORTS)
        report = due and self.step - last["step"] >= self.task.scores_apart
        save = time.monotonic() >= self._checkpoint_due
        if report or save:
            float(loss)  # now do wait, so that queued work is counted as training
        now = time.monotonic()
        state = self.state
        state.seconds += counted_seconds(now - self._clock, state.step - 1, state.seconds)
        if report:
            self._score()
            self._progress.report(state.history)
        if save:
            self._save()
        self._progress.advance(self.done)
        self.restart_clock()

    def restart_clock(self) -> None:
        self._clock = time.monotonic()

    def _checked_loss(self) -> float:
        validation = self.engine.loss(self.task.monitor)
        history = self.state.history
        worst = 2 * history[0]["validation_loss"] + 10 if history else math.inf
        if not validation < worst or not all(map(math.isfinite, self._losses)):
            raise DivergedError(
                f"Training diverged by step {self.state.step:,}: the validation loss is "
                f"{validation:.4g}. Start a new run with a lower learning rate."
            )
        return validation

    def _score(self) -> None:
        validation, history, best = self._checked_loss(), self.state.history, self.state.best
        losses, self._losses = [float(loss) for loss in self._losses], []
        history.append(
            {
                "step": self.state.step,
                "seconds": self.state.seconds,
                "progress": self.done,
                "train_loss": sum(losses) / len(losses) if losses else None,
                "validation_loss": validation,
            }
        )
        if self.task.sample:
            history[-1]["sample"] = self.task.sample(self.engine.model)
        if self.step >= self.task.keep_best_from and (
            not best or validation < best["validation_loss"]
        ):
            self.state.best, self._best_weights = history[-1], self.engine.weights()

    def _save(self) -> None:
        def write(checkpoint: Path) -> None:
            self.engine.save_state(checkpoint)
            write_json(checkpoint / "state.json", asdict(self.state))
            if self._best_weights:
                save_file(self._best_weights, checkpoint / "best.safetensors")

        started = time.monotonic()
        if self._losses:
            self._checked_loss()  # a diverged model must not replace the last good checkpoint
        self.folder.write_checkpoint(self.state.step, write)
        # In a long run, a large model that takes long to write is written less often.
        now, is_long = time.monotonic(), self.budget.seconds > SHORT_RUN_SECONDS
        self._checkpoint_due = now + max(CHECKPOINT_SECONDS, 40 * (now - started) * is_long)

    @contextmanager
    def _stopping_between_steps(self) -> Iterator[None]:
        """Ctrl-C or the stop button lets the step finish, since half a step cannot be saved."""
        if threading.current_thread() is not threading.main_thread():
            yield  # only the main thread receives signals
            return

        def request_stop(*_: object) -> None:
            if self._stop_requested:
                raise KeyboardInterrupt
            self._stop_requested = True

        previous = signal.signal(signal.SIGINT, request_stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)
