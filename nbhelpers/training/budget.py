"""When training ends, and how the learning rate gets there."""

import math
from dataclasses import dataclass

from nbhelpers.setting_types import TrainingSettings

WARM_UP = 0.05
DECAY = 0.6


def rate_factor(progress: float) -> float:
    """Up over the first 5% of the budget, level, then down to zero over the last 60%."""
    return max(0.0, min(progress / WARM_UP, 1.0, (1 - progress) / DECAY))


@dataclass(frozen=True)
class Budget:
    """A limit on steps, on seconds, or on both. The schedule follows whichever is nearer."""

    steps: float = math.inf
    seconds: float = math.inf

    @classmethod
    def of(cls, settings: TrainingSettings, steps_per_pass: float) -> "Budget":
        by_passes = math.ceil(settings.passes * steps_per_pass) if settings.passes else math.inf
        seconds = 60 * settings.minutes if settings.minutes else math.inf
        return cls(min(settings.steps or math.inf, by_passes), seconds)

    def progress(self, steps: float, seconds: float) -> float:
        return max(steps / self.steps, seconds / self.seconds)

    def next_progress(self, steps: int, seconds: float) -> float | None:
        """The share of the budget used half-way through the next step; None if it will not fit."""
        typical = seconds / steps if steps else 0.0
        if steps >= self.steps or seconds + 2 * typical > self.seconds:
            return None
        return self.progress(steps + 0.5, seconds + typical / 2)


def counted_seconds(measured: float, steps: int, seconds: float) -> float:
    """A step that took absurdly long was a closed laptop lid, and counts as a typical step."""
    typical = seconds / steps if steps >= 3 else measured  # the first few are not typical
    return typical if measured > max(10.0, 20 * typical) else measured
