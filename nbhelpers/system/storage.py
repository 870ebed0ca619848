"""Where files go, and how to write them so that a crash never leaves half of one."""

import hashlib
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pooch
import tenacity
from filelock import FileLock
from safetensors import SafetensorError, safe_open

PARTIAL_PREFIX = ".partial-"
_SEAL = "checksums.json"

# Windows renames and deletes nothing that is open, and its virus scanner opens every new file.
_once_it_is_closed = tenacity.retry(
    retry=tenacity.retry_if_exception_type(PermissionError),
    wait=tenacity.wait_exponential(0.05),
    stop=tenacity.stop_after_attempt(8),  # six seconds
    reraise=True,
)


def cache_root() -> Path:
    """Downloads, cleaned text and token files: all of it can be made again."""
    return Path(os.environ.get("NBHELPERS_CACHE") or pooch.os_cache("nbhelpers")).expanduser()


def runs_root() -> Path:
    return Path(os.environ.get("NBHELPERS_RUNS") or "runs").expanduser()


def short_path(path: Path) -> str:
    """The path from the working folder when it lies inside, so notebooks show no home folder."""
    absolute = path.absolute()
    inside = absolute.is_relative_to(Path.cwd())
    return (absolute.relative_to(Path.cwd()) if inside else path).as_posix()


def printable(name: str) -> str:
    """A file's name may hold control codes, and bytes that are not UTF-8."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)


def digest(*values: Any) -> str:
    """A short name that depends on nothing but the JSON of the values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    with written_whole(path) as partial:
        partial.write_text(
            json.dumps(value, indent=2, ensure_ascii=False) + "\n", "utf-8", "backslashreplace"
        )


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, which becomes `path` only on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL_PREFIX + uuid.uuid4().hex[:8])
    try:
        yield partial
        for written in (partial, *partial.rglob("*")):
            if written.is_file():
                with written.open("r+b") as file:
                    os.fsync(file.fileno())  # or a power cut could keep the name without the bytes
        rename(partial, path)
    finally:
        discard(partial)


@_once_it_is_closed
def rename(source: Path, destination: Path) -> None:
    """A file may replace a file. On Windows a folder can replace nothing, not even an empty one."""
    source.replace(destination)


def discard(path: Path) -> None:
    """Delete what is no longer needed. Failing to is no reason to stop, or to hide an error."""
    with suppress(OSError):
        _remove(path)


@_once_it_is_closed
def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def cached_folder(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder for this key. One process fills it, once; the others wait and reuse it."""
    folder = cache_root() / kind / key
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            with written_whole(folder) as partial:
                partial.mkdir()
                fill(partial)
    return folder


def damage_in(folder: Path, needed: tuple[str, ...] = ()) -> str | None:
    """Which of a folder's files is missing, is cut short, or has changed since `seal`."""
    if missing := [pattern for pattern in needed if not any(folder.glob(pattern))]:
        return missing[0]
    try:
        for file in sorted(folder.glob("*.json")):
            read_json(file)
        for file in sorted(folder.glob("*.safetensors")):
            safe_open(file, "np")
        for file in sorted(folder.glob("*.pt")):
            zipfile.ZipFile(file).close()
        sealed = read_json(folder / _SEAL) if (folder / _SEAL).exists() else {}
        for name, checksum in sealed.items():
            if file_digest(file := folder / name) != checksum:
                return name
    except (OSError, ValueError, SafetensorError, zipfile.BadZipFile):
        return file.name
    return None


def seal(folder: Path) -> None:
    write_json(folder / _SEAL, {file.name: file_digest(file) for file in sorted(folder.iterdir())})
