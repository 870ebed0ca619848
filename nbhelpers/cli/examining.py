"""Is this machine ready for the lessons? Each finding that needs action says what to do."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from packaging.version import Version

from nbhelpers.errors import NbhelpersError
from nbhelpers.system import machine, versions
from nbhelpers.system.hardware import Hardware
from nbhelpers.system.hub import SMALL_ENCODER, TRAINED_READER
from nbhelpers.system.model_files import local_model
from nbhelpers.system.storage import cache_root, runs_root

LESSON_GB, ROOMY_GB, DISK_GB = 1.9, 4, 2
_PYTHON = f'"{sys.executable}"' if " " in sys.executable else sys.executable
PIP = f"{_PYTHON} -m pip install"  # a bare `pip` may be another Python's
REINSTALL = "Install the project in a new environment."
_ENGINES = {"torch": "torch_hardware", "tensorflow": "keras_hardware"}


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]
    subject: str
    found: str
    advice: str = ""

    def __str__(self) -> str:
        line = f"{self.level:6}{self.subject:17}{self.found}"
        return f"{line}\n{'':23}{self.advice}" if self.advice else line


def examine() -> Iterator[Finding]:
    yield python()
    yield from map(library, versions.MAIN)
    frameworks = [name for name in _ENGINES if find_spec(name)]
    if not frameworks:
        yield Finding("FAULT", "frameworks", "none", "Install at least one of the two extras.")
    yield from map(device, frameworks)
    yield memory(machine.usable_memory() / 1e9)
    yield disk("cache", cache_root(), "NBHELPERS_CACHE")
    yield disk("runs", runs_root(), "NBHELPERS_RUNS")
    try:
        yield data()
        yield models()
    except Exception as error:  # libraries that do not fit together fail in any way at all
        yield Finding("FAULT", "imports", f"{type(error).__name__}: {error}", REINSTALL)


def python() -> Finding:
    found = f"{platform.python_version()} at {sys.executable}"
    if "{}.{}".format(*sys.version_info) in versions.PYTHONS:
        return Finding("ok", "Python", found)
    return Finding("note", "Python", found, f"These are tested: {', '.join(versions.PYTHONS)}.")


def library(name: str) -> Finding:
    found = versions.installed(name)
    oldest, pinned = versions.tested("floor")[name], versions.tested()[name]
    if found is None and name in versions.EXTRAS:
        advice = versions.lacking(versions.EXTRAS[name]) or ""
        return Finding("note", name, "not installed", advice)
    if found is None or Version(found) < Version(oldest):
        advice = f'The oldest that is tested is {oldest}. Run: {PIP} "{name}>={oldest}"'
        return Finding("FAULT", name, found or "not installed", advice)
    if Version(found) > Version(pinned):
        advice = f"That is newer than the pinned one. If a lesson fails: {PIP} {name}=={pinned}"
        return Finding("note", name, found, advice)
    return Finding("ok", name, f"{found} (tested: {oldest} to {pinned})")


def device(framework: str) -> Finding:
    """Asked in a process of its own: a broken framework may crash, and two would fill Binder."""
    module = f"nbhelpers.system.{_ENGINES[framework]}"
    code = f"import json; from {module} import usual; print(json.dumps(usual()))"
    probe = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", code], capture_output=True, encoding="utf-8"
    )
    subject = f"{framework} uses"
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2] or f"exit status {probe.returncode}"
        return Finding("FAULT", subject, f"nothing: {cause}", REINSTALL)
    hardware = Hardware(*json.loads(probe.stdout.strip().rpartition("\n")[2]))
    found = str(hardware)
    if too_old := re.search(r"The CPU is used.*", probe.stderr):
        return Finding("note", subject, found, too_old[0])
    if not hardware.gpu and shutil.which("nvidia-smi"):
        build = "tensorflow[and-cuda]" if framework == "tensorflow" else "a CUDA build of torch"
        where = " under WSL2" * (framework == "tensorflow" and sys.platform == "win32")
        return Finding("note", subject, found, f"To use your NVIDIA GPU, install {build}{where}.")
    if not hardware.gpu and hardware.precision == "fp32":
        advice = "With no native bf16, timed lessons take fewer steps. Raise MINUTES for more."
        return Finding("ok", subject, found, advice)
    return Finding("ok", subject, found)


def memory(gigabytes: float) -> Finding:
    found = f"{gigabytes:.1f} GB"
    if gigabytes < LESSON_GB:
        advice = f"A lesson needs up to {LESSON_GB} GB. Use Colab, or a larger machine."
        return Finding("FAULT", "memory", found, advice)
    if gigabytes < ROOMY_GB:
        advice = "Enough for one lesson at a time. Shut its kernel down before you open the next."
        return Finding("note", "memory", found, advice)
    return Finding("ok", "memory", found)


def disk(subject: str, folder: Path, variable: str) -> Finding:
    try:
        places = (folder, *folder.absolute().parents)
        nearest = next((each for each in places if each.exists()), folder)
        trial = nearest / f".nbhelpers-{os.getpid()}"
        trial.touch()
        trial.unlink()
    except OSError as error:
        found = f"{folder} cannot be written: {error.strerror}"
        return Finding("FAULT", subject, found, f"Set {variable} to a folder of your own.")
    free = shutil.disk_usage(nearest).free / 1e9
    found = f"{folder}, with {free:,.1f} GB free"
    if free < DISK_GB:
        return Finding("note", subject, found, f"Free {DISK_GB} GB, or set {variable}.")
    return Finding("ok", subject, found)


def data() -> Finding:
    from nbhelpers.corpus import downloads  # only now, as it imports what may be broken

    files = downloads.pinned_files()
    try:
        here = sum(downloads.local_copy(file) is not None for file in files)
    except NbhelpersError as error:
        return Finding("FAULT", "data", str(error))
    return _fetched("data", here, len(files), "files")


def models() -> Finding:
    names = (SMALL_ENCODER, TRAINED_READER)
    here = sum(local_model(name) is not None for name in names)
    return _fetched("lesson 06", here, len(names), "Hub models")


def _fetched(subject: str, here: int, total: int, what: str) -> Finding:
    found = f"{here} of {total} {what} are on this machine"
    if here == total:
        return Finding("ok", subject, found)
    advice = "A lesson downloads what it needs. To work offline, first run: nbhelpers download"
    return Finding("note", subject, found, advice)
