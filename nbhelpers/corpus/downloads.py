"""The public files that the lessons use, each pinned to a commit and checked by its hash."""

import csv
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pooch

from nbhelpers.errors import NbhelpersError, OfflineError
from nbhelpers.system.network import patiently
from nbhelpers.system.storage import cache_root, file_digest, written_whole

CONNECT_SECONDS = 4  # short, so that a machine with no connection finds out at once
READ_SECONDS = 30


@dataclass(frozen=True)
class PinnedFile:
    file: str
    use: str
    sha256: str
    url: str
    credit: str
    licence: str


def or_else_offline[Value](
    real: Callable[[], Value], stand_in: Callable[[], Value], notice: str
) -> Value:
    """A lesson's usual data or, only when there is no connection, something of our own."""
    try:
        return real()
    except OfflineError:
        if os.environ.get("NBHELPERS_REQUIRE_DATA"):
            raise
    print(notice, file=sys.stderr)
    return stand_in()


def pinned_files(collection: str | None = None) -> list[PinnedFile]:
    """The manifest's files: all of them, or those of one collection such as `esperanto`."""
    with Path(__file__).with_name("manifest.tsv").open(encoding="utf-8", newline="") as manifest:
        files = [PinnedFile(**row) for row in csv.DictReader(manifest, delimiter="\t")]
    return [pinned for pinned in files if collection in (None, pinned.file.split("/")[0])]


def fetch_all(files: list[PinnedFile]) -> list[Path]:
    # The first goes alone: if there is no connection, one file is enough to know.
    first = fetch(files[0])
    with ThreadPoolExecutor(max_workers=4) as pool:
        return [first, *pool.map(fetch, files[1:])]  # a failure cancels those not yet begun


def fetch(pinned: PinnedFile) -> Path:
    """A verified copy: from the NBHELPERS_DATA folder, the cache or the network, in that order."""
    return local_copy(pinned) or _download(pinned)


def local_copy(pinned: PinnedFile) -> Path | None:
    if handed_out := os.environ.get("NBHELPERS_DATA"):
        folder = Path(handed_out).expanduser()
        if not folder.is_dir():
            raise NbhelpersError(f"NBHELPERS_DATA names {folder}, which is not a folder.")
        if (copy := folder / pinned.file).is_file():
            if file_digest(copy) != pinned.sha256:
                raise NbhelpersError(
                    f"{copy} in NBHELPERS_DATA does not have the expected SHA-256 hash. "
                    "Replace it with an exact copy, or delete it so that it is downloaded."
                )
            return copy
    cached = _cached(pinned)
    return cached if cached.is_file() and file_digest(cached) == pinned.sha256 else None


def _cached(pinned: PinnedFile) -> Path:
    return cache_root() / "downloads" / pinned.file


def _download(pinned: PinnedFile) -> Path:
    host = urlsplit(pinned.url).netloc
    failed = f"Could not download {pinned.file}"
    download = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS), chunk_size=1 << 16)
    with written_whole(_cached(pinned)) as partial:
        patiently(lambda: download(pinned.url, partial, None), failed, host)
        if file_digest(partial) != pinned.sha256:
            raise NbhelpersError(
                f"{failed}: what {host} sent does not have the expected SHA-256 hash, "
                "so it was discarded. A proxy or a Wi-Fi sign-in page can cause this."
            )
    return _cached(pinned)
