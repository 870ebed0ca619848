"""The run folder: whose it is, its checkpoints, and its results.

run.json       what was asked for; a different request is refused
tokenizer/     saved first, so that resuming never depends on training the same one again
checkpoints/   the newest state, from which the same request continues
model/         what transformers loads
metrics.json   written last, so it marks a finished run
"""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nbhelpers import colab, storage
from nbhelpers.errors import NbhelpersError

FORMAT = 1
_LOCK = ".lock"
_UNLESS_RECORDED = {"muon": True}  # what a stored run used, if its run.json does not say


def recorded_request(output: str | os.PathLike[str] | None) -> dict[str, Any] | None:
    record = Path(output).expanduser() / "run.json" if output else None
    return storage.read_json(record).get("request") if record and record.is_file() else None


class RunFolder:
    def __init__(
        self, request: dict[str, Any], lesson: str, output: str | os.PathLike[str] | None = None
    ) -> None:
        default = storage.runs_root() / lesson / storage.digest(request)[:10]
        self.path = default if output is None else Path(output).expanduser()
        self.request = request
        self.model = self.path / "model"
        self.tokenizer = self.path / "tokenizer"
        self.metrics = self.path / "metrics.json"
        self.checkpoints = self.path / "checkpoints"

    def __str__(self) -> str:
        return storage.short_path(self.path)

    @property
    def finished(self) -> bool:
        return self.metrics.is_file() and self.model.is_dir()

    def check(self) -> None:
        """Refuse a folder that holds anything but this very run. Nothing is written."""
        record = self.path / "run.json"
        if record.is_file():
            self._compare(storage.read_json(record))
        elif self.path.is_file() or any(
            not entry.name.startswith(".") for entry in self.path.glob("*")
        ):
            raise NbhelpersError(
                f"{self} already holds something that is not a run. Choose a new or empty folder."
            )

    def _compare(self, record: dict[str, Any]) -> None:
        if record.get("format") != FORMAT:
            raise NbhelpersError(f"{self} was written by a newer nbhelpers, or by another program.")
        changes = [
            f"{name} was {before!r}, now {self.request[name]!r}"
            for name, before in (_UNLESS_RECORDED | record["request"]).items()
            if self.request.get(name, before) != before
        ]
        if self._differs_only_in_text(record["request"]):
            raise NbhelpersError(f"{_other_text(self.path)} Nothing was changed.")
        if changes:
            raise NbhelpersError(
                f"{self} holds another run ({'; '.join(changes)}). Nothing was changed. "
                "Choose another output folder, or restore those settings to continue that run."
            )

    def _differs_only_in_text(self, theirs: dict[str, Any]) -> bool:
        differing = {
            name for name in theirs if self.request.get(name, theirs[name]) != theirs[name]
        }
        return differing - {"tokenizer"} == {"corpus"}

    def stopped_on_other_text(self) -> str | None:
        """With a default folder, such a run would be passed over in silence."""
        for run in sorted(self.path.parent.glob("*")) if not self.path.exists() else ():
            theirs = recorded_request(run)
            stopped = any(run.glob("checkpoints/step-*")) and not (run / "metrics.json").exists()
            if stopped and theirs and self._differs_only_in_text(theirs):
                return _other_text(run)
        return None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder against other runs. The lock ends with the process, however that ends."""
        self.check()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK, timeout=0)
        try:
            lock.acquire()
        except Timeout:
            raise NbhelpersError(
                f"Another process is training in {self}. Wait for it, or choose another folder."
            ) from None
        try:
            self.check()  # another run may have come and gone since the first look
            for folder in (self.path, self.checkpoints):
                for leftover in folder.glob(f"{storage.PARTIAL_PREFIX}*"):
                    storage.discard(leftover)
            storage.write_json(self.path / "run.json", {"format": FORMAT, "request": self.request})
            yield
        finally:
            lock.release()

    def newest_checkpoint(self) -> Path | None:
        return max(self.checkpoints.glob("step-*"), default=None)

    def write_checkpoint(self, step: int, write: Callable[[Path], None]) -> None:
        """Older checkpoints go only once the new one is whole."""
        checkpoint = self.checkpoints / f"step-{step:09d}"
        self.write_once(checkpoint, write)
        for older in set(self.checkpoints.glob("step-*")) - {checkpoint}:
            colab.keep_out_of_drives_bin(older)
            storage.discard(older)

    def write_once(self, folder: Path, write: Callable[[Path], object]) -> None:
        if folder.exists():
            return
        try:
            with storage.written_whole(folder) as partial:
                partial.mkdir()
                write(partial)
        except Exception as error:  # each framework reports a full disk in its own way
            raise NbhelpersError(
                f"Could not write {storage.short_path(folder)}: {error}. If the disk is full, free "
                "some space and run again: earlier checkpoints are intact."
            ) from error


def _other_text(run: Path) -> str:
    place = storage.short_path(run)
    return (
        f"{place} holds a run on other text: the corpus has changed, or this version reads it "
        f"differently. To go on from its newest checkpoint, give --from {shlex.quote(place)} "
        "(start_from= in Python) and a new output folder."
    )
