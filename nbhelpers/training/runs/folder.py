"""The run folder: whose it is, and whether it is finished.

run.json       what was asked for, and from which sources; a different request is refused
tokenizer/     saved first, so that resuming never depends on training the same one again
checkpoints/   the newest two states, from which the same request continues
model/         what transformers loads
metrics.json   written last, so it marks a finished run
"""

import os
import shlex
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nbhelpers.errors import NbhelpersError
from nbhelpers.system import storage
from nbhelpers.system.model_files import run_record

FORMAT = 2
_LOCK = ".lock"

type Output = str | os.PathLike[str] | None
type Request = dict[str, Any]


class RunFolder:
    def __init__(self, request: Request, defaults: Request, lesson: str, output: Output) -> None:
        """`defaults` is what a stored run had, for anything that its request does not mention."""
        self.request = request
        self._defaults = {name: value for name, value in defaults.items() if name in request}
        self.path = self._default_place(lesson) if output is None else Path(output).expanduser()
        self.model = self.path / "model"
        self.tokenizer = self.path / "tokenizer"
        self.metrics = self.path / "metrics.json"
        self.checkpoints = self.path / "checkpoints"

    def _default_place(self, lesson: str) -> Path:
        runs = storage.runs_root() / lesson
        if self.request.get("own_parts"):  # code has no fingerprint, so no earlier run is this one
            return runs / f"own-{uuid.uuid4().hex[:10]}"
        for run, theirs in _stored(runs):
            is_same = (self._defaults | theirs).items() >= self.request.items()
            if is_same and not theirs.get("own_parts"):
                return run
        return runs / storage.digest(self.request)[:10]

    def __str__(self) -> str:
        return storage.short_path(self.path)

    @property
    def finished(self) -> bool:
        return self.metrics.is_file() and self.model.is_dir() and not self._damaged_result()

    def _damaged_result(self) -> Path | None:
        if self.model.is_dir() and (name := storage.damage_in(self.model, ("*.safetensors",))):
            return self.model / name
        try:
            if self.metrics.is_file():
                storage.read_json(self.metrics)
        except ValueError:
            return self.metrics
        return None

    def set_damaged_result_aside(self, can_rebuild: bool) -> None:
        while file := self._damaged_result():
            fault = f"{storage.short_path(file)} is damaged"
            if not can_rebuild:
                raise NbhelpersError(
                    f"{fault}, and no checkpoint is left to make it again. Restore it from a copy, "
                    "or choose another output folder."
                )
            print(f"{fault}, so it is made again from the last checkpoint.")
            whole = file if file == self.metrics else self.model
            storage.rename(whole, self.path / f"damaged-{uuid.uuid4().hex[:6]}-{whole.name}")

    def check(self) -> None:
        """Refuse a folder that holds anything but this very run. Nothing is written."""
        if (self.path / "run.json").is_file():
            self._compare(run_record(self.path) or {})
        elif self.path.is_file() or any(
            not entry.name.startswith(".") for entry in self.path.glob("*")
        ):
            raise NbhelpersError(
                f"{self} already holds something that is not a run. Choose a new or empty folder."
            )

    def _compare(self, record: dict[str, Any]) -> None:
        if record.get("format") not in range(1, FORMAT + 1):
            raise NbhelpersError(f"{self} was written by a newer nbhelpers, or by another program.")
        if ("objective" in record["request"]) != ("objective" in self.request):
            raise NbhelpersError(f"{self} holds another kind of run. Choose another output folder.")
        changed = self._differences(record["request"])
        if changed.keys() - {"tokenizer"} == {"corpus"}:
            unrecorded = " It does not record its sources, so give --corpus as you did at first."
            hint = unrecorded * ("origin" not in record)
            raise NbhelpersError(f"{_other_text(self.path)}{hint} Nothing was changed.")
        if changed:
            changes = (f"{n} was {was!r}, now {self.request[n]!r}" for n, was in changed.items())
            raise NbhelpersError(
                f"{self} holds another run ({'; '.join(changes)}). Nothing was changed. "
                "Choose another output folder, or restore those settings to continue that run."
            )

    def _differences(self, theirs: Request) -> Request:
        stored = (self._defaults | theirs).items()
        return {name: value for name, value in stored if self.request.get(name, value) != value}

    def stopped_on_other_text(self) -> str | None:
        """With a default folder, such a run would be passed over in silence."""
        for run, theirs in _stored(self.path.parent) if not self.path.exists() else ():
            stopped = any(run.glob("checkpoints/step-*")) and not (run / "metrics.json").exists()
            if stopped and self._differences(theirs).keys() - {"tokenizer"} == {"corpus"}:
                return _other_text(run)
        return None

    @contextmanager
    def claimed(self, origin: dict[str, Any]) -> Iterator[None]:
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
            record = {"format": FORMAT, "request": self.request, "origin": origin}
            storage.write_json(self.path / "run.json", record)
            yield
        finally:
            lock.release()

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


def _stored(runs: Path) -> Iterator[tuple[Path, Request]]:
    for record in sorted(runs.glob("*/run.json")):
        with suppress(NbhelpersError):  # one damaged run must not stand in the way of all others
            yield record.parent, (run_record(record.parent) or {}).get("request", {})


def _other_text(run: Path) -> str:
    place = storage.short_path(run)
    return (
        f"{place} holds a run on other text: the corpus has changed, or this version reads it "
        f"differently. To go on from its newest checkpoint, give --from {shlex.quote(place)} "
        "(start_from= in Python) and a new output folder."
    )
