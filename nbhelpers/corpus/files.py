"""Finding and reading the user's files: text, JSON Lines, CSV, TSV and Parquet."""

import bz2
import csv
import glob
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import webencodings

from nbhelpers.corpus.text import cut_to_size, split_documents
from nbhelpers.errors import NbhelpersError

UNITS = ("auto", "line", "paragraph", "file")
LONGEST_RECORD = 50_000_000  # characters in one row of a table or one line of JSON
_LINE_PART = 1 << 16
_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), compression="zstd"),
}
TEXT_SUFFIXES = (".txt", ".text", ".md")
SUFFIXES = (*TEXT_SUFFIXES, ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet")
# Some of these are made of characters, but reading them as prose would teach a model markup.
_UNSUPPORTED = (".pdf", ".doc", ".docx", ".epub", ".rtf", ".xls", ".xlsx", ".zip", ".tar", ".tgz")


@dataclass(frozen=True)
class Reading:
    """How to read files, where the defaults would be wrong or ambiguous."""

    unit: str = "auto"  # what makes one document in a text file
    column: str | None = None  # which field of a table holds the text
    encoding: str = "utf-8"  # a byte order mark overrides it

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise NbhelpersError(f"unit must be one of {', '.join(UNITS)}, not {self.unit!r}.")
        if webencodings.lookup(self.encoding) is None:
            raise NbhelpersError(
                f"Unknown encoding {self.encoding!r}. Use a name such as utf-8, utf-16le, "
                "windows-1252, iso-8859-3 or shift_jis."
            )


def format_of(path: Path) -> str:
    """The lower-case suffix under any compression: `.jsonl` for `News.JSONL.gz`."""
    compressed = path.suffix.lower() in _OPENERS
    return (Path(path.stem) if compressed else path).suffix.lower()


def find_files(source: str) -> list[Path]:
    """The files that a path, folder or glob names, in an order that every machine agrees on."""
    path = Path(source).expanduser()
    if not source:
        raise NbhelpersError("The corpus is an empty string. Give a name, file, folder or glob.")
    if path.is_file():
        return [path]
    if path.is_dir():
        return _files_in(path)
    # A folder that exists is meant literally, even if its name is `books [2024]`.
    root = next((folder for folder in path.parents if folder.is_dir()), None)
    if root is None:  # on Windows, a drive that is not there
        return []
    matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    found = {file for match in matches for file in find_files(str(root / match))}
    return sorted(found, key=Path.as_posix)


def _files_in(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if format_of(path) in SUFFIXES and path.is_file())
    visible = (
        path
        for path in files
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    )
    return sorted(visible, key=Path.as_posix)


def read_documents(path: Path, reading: Reading) -> Iterator[str]:
    """Stream one file's documents. Whatever is wrong with the file is reported by its name."""
    with _naming_faults(path, reading.encoding):
        yield from _documents(path, reading)


def read_lines(path: Path, encoding: str = "utf-8", longest: int = -1) -> Iterator[str]:
    """A file's lines, for other readers: the same compressions, encodings and errors."""
    with _naming_faults(path, Reading(encoding=encoding).encoding):
        yield from _lines(path, encoding, longest)


@contextmanager
def _naming_faults(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise NbhelpersError(
            f"{path} is not valid {encoding} text ({error}). If it is text in another "
            "encoding, name that: --encoding windows-1252, or encoding='windows-1252' in Python."
        ) from error
    except (OSError, EOFError, csv.Error, lzma.LZMAError, zlib.error, pa.ArrowException) as error:
        raise NbhelpersError(f"{path} could not be read: {error}.") from error


def _documents(path: Path, reading: Reading) -> Iterator[str]:
    kind = format_of(path)
    if kind in _UNSUPPORTED:
        raise NbhelpersError(
            f"{path} is a {kind} file. Unpack it or save it as one of {', '.join(SUFFIXES)}."
        )
    rows: Iterable[Mapping[str, Any]]
    if kind == ".parquet":
        rows = _parquet_rows(path)
    elif kind in (".jsonl", ".ndjson", ".json"):
        rows = _json_rows(path, _records(path, reading))
    elif kind in (".csv", ".tsv"):
        rows = _table_rows(path, _records(path, reading))
    else:
        return split_documents(_lines(path, reading.encoding, _LINE_PART), reading.unit)
    return column_documents(rows, reading.column, str(path))


def _open_bytes(path: Path) -> Any:
    opener = _OPENERS.get(path.suffix.lower())
    return opener(path) if opener else path.open("rb")


def _lines(path: Path, encoding: str, longest: int) -> Iterator[str]:
    with _open_bytes(path) as file:
        _, declared = webencodings.decode(file.read(3), encoding)
    with io.TextIOWrapper(_open_bytes(path), declared.codec_info.name) as text:
        while line := text.readline(longest):
            if "\0" in line:
                raise NbhelpersError(
                    f"{path} holds NUL bytes, so it is a binary file, or UTF-16 with no byte "
                    "order mark. For the latter: --encoding utf-16le, or encoding='utf-16le'."
                )
            yield line.removeprefix("\ufeff")


def _records(path: Path, reading: Reading) -> Iterator[str]:
    for number, line in enumerate(_lines(path, reading.encoding, LONGEST_RECORD), 1):
        if len(line) == LONGEST_RECORD:
            raise NbhelpersError(
                f"{path}, line {number}: a record may hold at most {LONGEST_RECORD:,} characters."
            )
        yield line


def _json_rows(path: Path, lines: Iterator[str]) -> Iterator[Mapping[str, Any]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        expected = f"{path}, line {number}: expected one JSON object a line (JSON Lines)"
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            raise NbhelpersError(f"{expected}: {error.msg}.") from error
        if not isinstance(row, dict):
            raise NbhelpersError(f"{expected}, not a {type(row).__name__}.")
        yield row


def _table_rows(path: Path, lines: Iterator[str]) -> Iterator[dict[str, str]]:
    first = next((line for line in lines if line.strip(' \t\n,;"')), "")
    # Spreadsheets in much of the world write semicolons and still call it CSV.
    delimiter = "\t" if format_of(path) == ".tsv" else max(",;\t", key=first.count)
    csv.field_size_limit(LONGEST_RECORD)
    reader = csv.reader(chain([first], lines), delimiter=delimiter, strict=True)
    try:
        names = [name.strip() for name in next(reader, [])]
        for cells in reader:
            if any(cell.strip() for cell in cells[len(names) :]):
                raise csv.Error(
                    f"{len(cells)} cells under {len(names)} column names; the first row must "
                    f"name the columns, and text that holds {delimiter!r} needs quotes"
                )
            if any(cell.strip() for cell in cells) and cells != names:
                yield dict(zip(names, chain(cells, [""] * len(names)), strict=False))
    except csv.Error as error:
        raise NbhelpersError(f"{path}, line {reader.line_num}: {error}.") from error


def _parquet_rows(path: Path) -> Iterator[Mapping[str, Any]]:
    with _open_bytes(path) as file:
        table = pq.ParquetFile(file)
        for batch in table.iter_batches(batch_size=256):
            yield from batch.to_pylist()


def column_documents(
    rows: Iterable[Mapping[str, Any]], column: str | None, origin: str
) -> Iterator[str]:
    """The documents in the text column of some rows."""
    rows = iter(rows)
    head = list(islice(rows, 100))
    if not head:
        return
    column = _text_column(head, column, origin)
    for number, row in enumerate(chain(head, rows), 1):
        if column not in row or not isinstance(row[column], str | None):
            raise NbhelpersError(f"{origin}, record {number}: there is no text in {column!r}.")
        text = (row[column] or "").replace("\r\n", "\n").replace("\r", "\n")
        # JSON can spell half an emoji, which no encoder accepts.
        yield from cut_to_size([text.encode(errors="replace").decode()])


def _text_column(head: list[Mapping[str, Any]], wanted: str | None, origin: str) -> str:
    names = list(dict.fromkeys(name for row in head for name in row))
    candidates = [name for name in names if name.lower() == (wanted or "text").lower()]
    if not candidates and wanted is None:
        candidates = [name for name in names if any(_has_words(row.get(name)) for row in head)]
    if len(candidates) == 1:
        return candidates[0]
    problem = f"has no column {wanted!r}" if wanted else "has no single column of text"
    raise NbhelpersError(
        f"{origin} {problem}; its columns are {', '.join(map(repr, names))}. "
        "Choose one: --column NAME, or column='NAME' in Python."
    )


def _has_words(value: object) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))
