"""Checkpoints: the newest two are kept, so that one can stand in for the other."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from nbhelpers import colab
from nbhelpers.errors import NbhelpersError
from nbhelpers.system import storage
from nbhelpers.training.engines import Engine
from nbhelpers.training.runs.folder import RunFolder
from nbhelpers.training.runs.scores import Scores
from nbhelpers.training.task import State

KEPT = 2
SECONDS_APART = 25.0
SHORT_RUN_SECONDS = 600


class Checkpoints:
    def __init__(self, folder: RunFolder, scores: Scores, config: dict[str, Any] | None) -> None:
        self.folder, self.scores, self.config = folder, scores, config
        self._due = time.monotonic() + SECONDS_APART

    def are_due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self) -> None:
        """An older one goes only once the new one is whole."""
        started, place = time.monotonic(), self.folder.checkpoints
        self.scores.check_unscored_steps()  # a diverged model must not replace a good one
        self.folder.write_once(place / f"step-{self.scores.state.step:09d}", self._write)
        for older in sorted(place.glob("step-*"))[:-KEPT]:
            _discard(older)
        # In a long run, a large model that takes long to write is written less often.
        now, is_long = time.monotonic(), self.scores.budget.seconds > SHORT_RUN_SECONDS
        self._due = now + max(SECONDS_APART, 40 * (now - started) * is_long)

    def _write(self, checkpoint: Path) -> None:
        self.scores.engine.save_state(checkpoint)
        storage.write_json(checkpoint / "state.json", asdict(self.scores.state))
        if self.scores.best_weights:
            save_file(self.scores.best_weights, checkpoint / "best.safetensors")
        if self.config:
            storage.write_json(checkpoint / "config.json", self.config)
        storage.seal(checkpoint)


def newest_whole(folder: RunFolder) -> Path | None:
    """None if the run has no checkpoint yet. Damaged ones are deleted only if one is whole."""
    damaged: dict[Path, str] = {}
    for checkpoint in sorted(folder.checkpoints.glob("step-*"), reverse=True):
        if name := storage.damage_in(checkpoint, needed=("state.json", "engine.*")):
            damaged[checkpoint] = f"{storage.short_path(checkpoint / name)} is damaged"
            continue
        for newer, fault in damaged.items():
            print(f"{fault}, so an older checkpoint is used.")
            _discard(newer)
        return checkpoint
    if damaged:
        raise NbhelpersError(
            f"{', and '.join(damaged.values())}, so this run cannot go on. Restore it from a "
            "copy, or choose another output folder. Nothing was changed."
        )
    return None


def restore(engine: Engine, checkpoint: Path) -> tuple[State, dict[str, np.ndarray]]:
    """Return how far the run had come, and its best weights."""
    engine.load_state(checkpoint)
    state = State(**storage.read_json(checkpoint / "state.json"))
    return state, load_file(checkpoint / "best.safetensors") if state.best else {}


def _discard(checkpoint: Path) -> None:
    colab.keep_out_of_drives_bin(checkpoint)
    storage.discard(checkpoint)
