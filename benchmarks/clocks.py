"""Schedules for the peers' loops, which time them as our own loop times us."""

import time
from collections.abc import Iterator

from nbhelpers.training.budget import rate_factor


def countdown(seconds: float) -> Iterator[float]:
    """Each step's share of the learning rate. Compiling uses up time, but not the warm-up."""
    end = time.monotonic() + seconds
    yield 0.0
    start = time.monotonic()
    while (now := time.monotonic()) < end:
        yield rate_factor((now - start) / (end - start))
