"""Rows of CSV and TSV files, with any delimiter, and with or without quotes and a header."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import Path

from nbhelpers.corpus.columns import Row, sample_rows
from nbhelpers.corpus.formats import format_of
from nbhelpers.corpus.opening import LONGEST_RECORD, read_records
from nbhelpers.errors import NbhelpersError
from nbhelpers.scripts import UNSPACED

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_LEFT_OPEN = re.compile(r'"(?:[^"]|"")*+')
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_MOST_TITLE_ROWS = 5
_USUAL_NAMES = ("text", "word", "words", "name", "sentence", "title", "content", "body", "label")


def table_rows(path: Path, encoding: str, column: str | None) -> Iterator[Row]:
    """With no header, the columns are named 1, 2, 3 and so on."""
    csv.field_size_limit(LONGEST_RECORD)
    delimiter, skipped = _delimiter(path, encoding)
    bare = delimiter == "\t" and _quotes_are_text(read_records(path, encoding))
    lines = ("\n" if n < skipped else line for n, line in enumerate(read_records(path, encoding)))
    quoting = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]
    rows = ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    try:
        if not (head := sample_rows(rows)):
            return
        head = head[_title_rows([cells for _, cells in head[:_MOST_TITLE_ROWS]], column) :]
        first = head[0][1]
        has_header = _is_header(path, first, [c for _, c in head[1:] if c != first], column)
        names = [cell.strip() if has_header else str(n) for n, cell in enumerate(first, 1)]
        if twice := [name for name in names if name and names.count(name) > 1]:
            raise NbhelpersError(f"{path} has two columns named {twice[0]!r}. Rename one.")
        for line, cells in chain(head, rows):
            if any(map(str.strip, cells[len(names) :])):
                raise NbhelpersError(
                    f"{path}, line {line}: {len(cells)} cells under {len(names)} columns. The "
                    f"first row must be the header, and text that holds {delimiter!r} needs quotes."
                )
            if not has_header or cells != first:  # files that were joined repeat their header
                yield dict(zip(names, chain(cells, [""] * len(names)), strict=False))
    except csv.Error as error:
        raise NbhelpersError(
            f"{path}, line {reader.line_num}: {error}. A cell that starts with a quote must end "
            "with one, and quotes inside it must be doubled."
        ) from error


def _title_rows(rows: list[list[str]], column: str | None) -> int:
    """How many rows with empty cells, as a spreadsheet's title has, stand above the header."""
    wanted = (column or "text").lower()
    for number, cells in enumerate(rows):
        names = [cell.strip().lower() for cell in cells]
        if all(names) or wanted in names:
            return number if wanted in names and not wanted.isdigit() else 0
    return 0


def _delimiter(path: Path, encoding: str) -> tuple[str, int]:
    """And the number of lines before the table: Excel may name the delimiter on one."""
    lines = enumerate(read_records(path, encoding), 1)
    number, first = next(((n, line) for n, line in lines if line.strip(' \t\n,;"')), (0, ""))
    if named := re.fullmatch(r'"?sep=(.)"?\n', first):
        return named[1], number
    first = _QUOTED.sub("", first)
    # A .tsv whose first line is a sentence has one column, whatever commas that holds.
    if format_of(path) == ".tsv" and ("\t" in first or not re.search(r"[,;]", first)):
        return "\t", 0
    if format_of(path) == ".tsv" and re.search(r"[,;] ", first) and _is_prose(first.strip()):
        return "\t", 0
    # Spreadsheets in much of the world write semicolons and still call it CSV.
    return max(",;\t", key=first.count), 0


def _quotes_are_text(lines: Iterator[str]) -> bool:
    """Spreadsheets quote cells in a TSV, and most other programs do not. The first sign decides."""
    columns = 0
    for line, after in pairwise(chain((line for line in lines if line.strip()), [""])):
        columns = columns or line.count("\t") + 1
        if '"' not in line:
            continue
        if len(cells := line.rstrip("\n").split("\t")) != columns:
            return False  # a quoted cell holds a tab or a line break
        for cell in cells:
            if _LEFT_OPEN.fullmatch(cell):  # does a new row follow, or the rest of the cell?
                return not after or after.count("\t") + 1 == columns > 1
            if '"' in cell and not _QUOTED.fullmatch(cell):
                return True
            if '""' in cell[1:-1]:
                return False
    return False


def _is_header(path: Path, first: list[str], below: list[list[str]], column: str | None) -> bool:
    cells = [cell.strip() for cell in first]
    columns = [
        [row[n].strip() for row in below if row[n:] and row[n].strip()] for n in range(len(cells))
    ]
    if {cell.lower() for cell in cells} & {"text", (column or "text").lower()} - {"1", "2", "3"}:
        return True
    if cells[-1] == "0" or cells[-2:] == ["0", "1"]:  # as pandas writes columns with no names
        return True
    over_numbers = [
        cell
        for cell, values in zip(cells, columns, strict=True)
        if values and all(map(_NUMBER.fullmatch, values))
    ]
    if over_numbers:
        return not any(map(_NUMBER.fullmatch, over_numbers))
    recurs = any(cell in values for cell, values in zip(cells, columns, strict=True))
    if recurs or any(map(_is_prose, cells)) or (column or "").isdigit():
        return False
    far_shorter = any(
        2 * len(cell) * len(values) < sum(map(len, values))
        for cell, values in zip(cells, columns, strict=True)
    )
    if far_shorter or not below or any(cell.lower() in _USUAL_NAMES for cell in cells):
        return True
    raise NbhelpersError(
        f"{path} starts with {', '.join(map(repr, cells))}, which may be a header or may be text. "
        "If it is a header, name the text's column: --column NAME. If not, number it: --column 1."
    )


def _is_prose(cell: str) -> bool:
    is_long = len(cell.split()) > 3 or len(UNSPACED.findall(cell)) > 7
    return is_long or cell.endswith((".", "!", "?", "。", "！", "？"))
