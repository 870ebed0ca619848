"""A file's bytes and lines, whatever its compression and encoding."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import webencodings

from nbhelpers.errors import NbhelpersError

LONGEST_RECORD = 50_000_000  # characters in one row of a table, or in one JSON value
BUFFERED = 4_000_000  # characters of rows that are held at once
LINE_PART = 1 << 16
_UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.input_stream(file, compression="zstd"),
}
_USUAL_RATIO = 30  # text seldom packs to under a tenth


def check_encoding(encoding: str) -> None:
    if webencodings.lookup(encoding) is None:
        raise NbhelpersError(
            f"Unknown encoding {encoding!r}. Use a name such as utf-8, utf-16le, "
            "windows-1252, iso-8859-3 or shift_jis."
        )


@contextmanager
def naming_faults(path: Path, encoding: str = "utf-8") -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise NbhelpersError(
            f"{path} is not valid {encoding} text ({error}). If it is text in another "
            "encoding, name that: --encoding windows-1252, or encoding='windows-1252' in Python."
        ) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, pa.ArrowException) as error:
        raise NbhelpersError(f"{path} could not be read: {error}.") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    with path.open("rb") as file, _UNPACKERS.get(path.suffix.lower(), lambda f: f)(file) as opened:
        yield opened


def parquet_batches(path: Path) -> Iterator[tuple[pa.RecordBatch, float]]:
    """A few megabytes of rows at a time, each with the share of the file that it is."""
    with naming_faults(path), open_bytes(path) as file:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for number in range(table.num_row_groups):
            group = table.metadata.row_group(number)
            # A value that recurs is stored once, so the stored size alone can mislead.
            first = sum(row.nbytes for row in islice(table.iter_batches(1, [number]), 1))
            row_bytes = max(1, first, group.total_byte_size // max(1, group.num_rows))
            for batch in table.iter_batches(min(256, -(-BUFFERED // row_bytes)), [number]):
                yield batch, len(batch) / table.metadata.num_rows


def unpacked_size(path: Path, limit: float) -> float:
    """In bytes. For a large compressed file, it is worked out from how its start unpacks."""
    size, unpacked, first = path.stat().st_size, 0, 0.0
    for unpacked, share in _unpacking(path, size):
        first, whole = first or share, unpacked / share
        # Unpackers read ahead, so the first share is too large to go by.
        is_usual = whole < _USUAL_RATIO * size and share > max(0.01, 2 * first)
        if is_usual or (unpacked > limit / 20 and whole > limit):
            return whole
    return max(size, unpacked)


def _unpacking(path: Path, size: int) -> Iterator[tuple[int, float]]:
    """How many bytes have come out so far, and from what share of the file."""
    unpacked, share = 0, 0.0
    if path.suffix.lower() == ".parquet":
        for batch, part in parquet_batches(path):
            yield (unpacked := unpacked + batch.nbytes), (share := share + part)
    elif unpack := _UNPACKERS.get(path.suffix.lower()):
        with naming_faults(path), path.open("rb") as file, unpack(file) as opened:
            while chunk := opened.read(1 << 20):
                yield (unpacked := unpacked + len(chunk)), file.tell() / size


def read_lines(path: Path, encoding: str = "utf-8", longest: int = LINE_PART) -> Iterator[str]:
    """With their line ends. A line of more than `longest` characters comes in parts."""
    check_encoding(encoding)
    with naming_faults(path, encoding):
        with open_bytes(path) as file:
            _, declared = webencodings.decode(file.read(3), encoding)
        with open_bytes(path) as file, io.TextIOWrapper(file, declared.codec_info.name) as text:
            while line := text.readline(longest):
                if "\0" in line:
                    raise NbhelpersError(
                        f"{path} holds NUL bytes, so it is a binary file, or UTF-16 with no byte "
                        "order mark. For the latter: --encoding utf-16le, or encoding='utf-16le'."
                    )
                yield line.removeprefix("\ufeff")


def read_records(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Whole lines, for formats in which a line cannot be cut."""
    for number, line in enumerate(read_lines(path, encoding, LONGEST_RECORD + 1), 1):
        if len(line) >= LONGEST_RECORD:
            raise NbhelpersError(
                f"{path}, line {number}: a record may hold at most {LONGEST_RECORD:,} characters."
            )
        yield line
