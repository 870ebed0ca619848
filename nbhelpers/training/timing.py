"""Pacers for measuring: they score nothing and save nothing."""

import time
from collections.abc import Iterator
from typing import SupportsFloat

from nbhelpers.training.budget import rate_factor
from nbhelpers.training.task import Engine, Task


class Stopwatch:
    """Times some steps, after a few that warm up."""

    def __init__(self, steps: int, warm_up: int) -> None:
        self.step, self.warm_up, self.last = 0, warm_up, warm_up + steps
        self.times: list[float] = []

    def next_rate(self) -> float | None:
        return 0.01 if self.step < self.last else None

    def step_done(self, loss: SupportsFloat) -> None:
        self.step += 1
        if self.step in (self.warm_up, self.last):
            float(loss)  # wait for the GPU
            self.times.append(time.perf_counter())

    def restart_clock(self) -> None:
        pass

    @property
    def seconds_a_step(self) -> float:
        return (self.times[1] - self.times[0]) / (self.last - self.warm_up)


def seconds_a_step(engine: Engine, task: Task) -> float:
    watch = Stopwatch(steps=5, warm_up=2)
    engine.fit(task, watch)
    return watch.seconds_a_step


class Countdown:
    """A whole schedule in so many seconds. Compiling uses up time, but not the warm-up."""

    def __init__(self, seconds: float) -> None:
        self.step, self._rates = 0, self._schedule(seconds)

    def next_rate(self) -> float | None:
        return next(self._rates, None)

    def step_done(self, loss: SupportsFloat) -> None:
        self.step += 1

    def restart_clock(self) -> None:
        pass

    @staticmethod
    def _schedule(seconds: float) -> Iterator[float]:
        end = time.monotonic() + seconds
        yield 0.0
        start = time.monotonic()
        while (now := time.monotonic()) < end:
            yield rate_factor((now - start) / (end - start))
