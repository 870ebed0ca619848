"""Many small runs, for comparing."""

from collections.abc import Iterable
from typing import Any

from nbhelpers.blocks import PackedCorpus
from nbhelpers.setting_types import Settings
from nbhelpers.settings.resolving import with_changes
from nbhelpers.training.pretraining import train
from nbhelpers.training.runs.report import Run


def repeat(
    data: PackedCorpus, settings: Settings, seeds: Iterable[int] = (0, 1, 2), **changes: Any
) -> list[Run]:
    """One quiet run for each seed. `changes` are settings, or parts such as `optimizer=`."""
    parts = {name: changes.pop(name, None) for name in ("model", "make_batch", "optimizer")}
    changed = (with_changes(settings, **changes, seed=seed) for seed in seeds)
    return [train(data, each, quiet=True, **parts) for each in changed]


def losses(runs: Iterable[Run]) -> list[float]:
    return [run.metrics["validation_loss"] for run in runs]
