"""Reading one of the user's files: text, code, JSON, CSV, TSV or Parquet."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from nbhelpers.corpus import formats, opening
from nbhelpers.corpus.columns import CHATS, Row, column_documents
from nbhelpers.corpus.grouping import split_documents
from nbhelpers.corpus.tables import table_rows
from nbhelpers.errors import NbhelpersError

UNITS = ("auto", "line", "paragraph", "file")


@dataclass(frozen=True)
class Reading:
    """How to read files, where the defaults would be wrong or ambiguous."""

    unit: str = "auto"  # what makes one document in a text file
    column: str | None = None  # which field of a table holds the text
    encoding: str = "utf-8"  # a byte order mark overrides it

    def __post_init__(self) -> None:
        if self.unit not in UNITS:
            raise NbhelpersError(f"unit must be one of {', '.join(UNITS)}, not {self.unit!r}.")
        opening.check_encoding(self.encoding)


def read_documents(path: Path, reading: Reading) -> Iterator[str]:
    """Stream one file's documents. Whatever is wrong with the file is reported by its name."""
    kind = formats.format_of(path)
    if kind in formats.UNSUPPORTED:
        raise NbhelpersError(f"{path} is a {kind} file. Unpack it, or save it as text or CSV.")
    if kind in formats.MARKUP and reading.unit != "file":
        raise NbhelpersError(
            f"{path} is a {kind} file, whose markup would be trained on. Save it as plain text, "
            "or ask for it as it is: --unit file, or unit='file' in Python."
        )
    if kind in formats.ROWS:
        rows = read_rows(path, reading.encoding, reading.column)
        return column_documents(rows, reading.column, str(path))
    unit = "file" if kind in formats.CODE and reading.unit == "auto" else reading.unit
    lines = opening.read_lines(path, reading.encoding)
    return split_documents(lines, unit, is_markdown=kind in formats.MARKDOWN)


def read_rows(path: Path, encoding: str, column: str | None = None) -> Iterator[Row]:
    """A table's rows. `column` helps to tell whether the first is a header."""
    if not path.is_file():
        raise NbhelpersError(f"There is no file {path}.")
    kind = formats.format_of(path)
    if kind == ".parquet":
        return (row for batch, _ in opening.parquet_batches(path) for row in batch.to_pylist())
    if kind in formats.JSON:
        return _json_rows(path, encoding)
    if kind in (*formats.TABLES, ".txt"):  # which is what a spreadsheet calls a TSV
        return table_rows(path, encoding, column)
    raise NbhelpersError(f"{path} must be a table: CSV, TSV, JSON Lines or Parquet.")


def _json_rows(path: Path, encoding: str) -> Iterator[Row]:
    """JSON Lines, or else one value that takes up the whole file."""
    numbered = enumerate(opening.read_records(path, encoding), 1)
    lines = ((number, line) for number, line in numbered if not line.isspace() and line)
    if not (first := next(lines, None)):
        return
    second = next(lines, None)
    if not second or not _is_whole(first[1]):
        yield from map(_as_row, records_in(_whole_file(path, encoding)))
        return
    for number, line in chain([first, second], lines):
        yield _as_row(_parsed(line, path, number))


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _whole_file(path: Path, encoding: str) -> Any:
    parts, room = [], opening.LONGEST_RECORD
    for part in opening.read_lines(path, encoding):
        parts.append(part)
        if (room := room - len(part)) < 0:
            raise NbhelpersError(
                f"{path}: one JSON value may hold at most {opening.LONGEST_RECORD:,} characters. "
                "Save it with one record a line (JSON Lines)."
            )
    return _parsed("".join(parts), path)


def _parsed(text: str, path: Path, line: int | None = None) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {line or error.lineno}"
        raise NbhelpersError(f"{path}, {place}: this is not JSON: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise NbhelpersError(f"{path} could not be read: {error}.") from error


def records_in(value: Any) -> list[Any]:
    """An array's items, also where it is wrapped as in `{"data": [...]}`; or else one record."""
    if isinstance(value, dict) and not value.keys() & {"text", *CHATS}:
        arrays = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        value = arrays[0] if len(arrays) == 1 else value
    return value if isinstance(value, list) else [value]


def _as_row(record: Any) -> Row:
    return record if isinstance(record, dict) else {"text": record}
