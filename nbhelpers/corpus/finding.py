"""Which files a path, folder or glob stands for, and which it passes over."""

import glob
import json
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nbhelpers.corpus import formats
from nbhelpers.corpus.columns import CHATS
from nbhelpers.corpus.files import records_in
from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import cache_root, printable

_LISTED = 8
_SMALL_JSON = 1_000_000
_OF_PROGRAMS = ("__MACOSX", "__pycache__", "node_modules")


@dataclass
class Found:
    root: Path
    files: list[Path] = field(default_factory=list)
    skipped: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by reason

    def notes(self) -> list[str]:
        """Nothing for a file that was named and read."""
        read = [f"Read {self._listed(self.files)}."] if self.files not in ([], [self.root]) else []
        return read + [
            f"Skipped {self._listed(paths)}: {reason}." for reason, paths in self.skipped.items()
        ]

    def _listed(self, paths: list[Path]) -> str:
        # One of each kind comes first, so that a thousand pictures cannot hide a book.
        kinds = {formats.format_of(path): path for path in reversed(paths)}
        shown = sorted(list(dict.fromkeys([*kinds.values(), *paths]))[:_LISTED])
        names = (path.relative_to(self.root).as_posix() for path in shown)
        listed = ", ".join(printable(self.root.name if name == "." else name) for name in names)
        return listed + f" and {len(paths) - _LISTED:,} more" * (len(paths) > _LISTED)


def find_files(source: str) -> Found:
    """The files come in an order that every machine agrees on."""
    if not source:
        raise NbhelpersError("The corpus is an empty string. Give a name, file, folder or glob.")
    path = Path(source).expanduser()
    # A folder that exists is meant literally, even if its name is `books [2024]`.
    folder = next((each for each in path.parents if each.is_dir()), None)
    found, matches = Found(path), [path]
    if folder and not path.exists():  # on Windows, not even the drive may be there
        names = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
        found, matches = Found(folder), sorted(folder / name for name in names)
    for match in matches:
        within = (each for each in (match, *match.parents) if each.is_relative_to(found.root))
        if ours := [each for each in within if _is_our_output(each)]:
            found.skipped["a run, a model or the cache"].append(ours[-1])
        elif match.is_file():
            found.files.append(match)
        elif match.is_dir():
            _walk(match, found)
    found.files = sorted(set(found.files), key=Path.as_posix)
    read = set(found.files)
    left = {reason: sorted(set(paths) - read) for reason, paths in found.skipped.items()}
    found.skipped = {reason: paths for reason, paths in left.items() if paths}
    return found


def _walk(folder: Path, found: Found) -> None:
    for path in sorted(folder.iterdir()):
        if reason := _reason_to_skip(path):
            found.skipped[reason].append(path)
        elif path.is_dir():
            _walk(path, found)
        else:
            found.files.append(path)


def _reason_to_skip(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if not os.access(path, os.R_OK) or not (path.is_file() or path.is_dir()):
        return "cannot be opened"
    if path.is_dir():
        if _is_our_output(path):
            return "a run, a model or the cache"
        if path.name in _OF_PROGRAMS or (path / "pyvenv.cfg").is_file():
            return "made by a program"
        return "a link to a folder, which is read only if named" if path.is_symlink() else None
    if (kind := formats.format_of(path)) in formats.MARKUP:
        return "markup, which is read only if named, with --unit file"
    if kind not in formats.READ:
        return "not of a known type of text"
    return "settings, and not records" if _is_settings(path) else None


def _is_our_output(folder: Path) -> bool:
    return folder.is_dir() and (
        {"format", "request"} <= _small_object(folder / "run.json").keys()
        or "model_type" in _small_object(folder / "config.json")
        or folder.resolve() == cache_root().resolve()
    )


def _is_settings(path: Path) -> bool:
    """Such as package.json: one object, in which nothing is called text and nothing is long."""
    if path.suffix.lower() != ".json" or not (value := _small_object(path)):
        return False
    has_text = value.keys() & {"text", *CHATS} or records_in(value) != [value]
    return not has_text and all(len(v) < 200 for v in value.values() if isinstance(v, str))


def _small_object(path: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, RecursionError):
        if path.stat().st_size < _SMALL_JSON:
            return value if isinstance(value := json.loads(path.read_bytes()), dict) else {}
    return {}
