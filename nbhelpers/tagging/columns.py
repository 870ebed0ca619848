"""Which columns of a CoNLL file hold the word and its tag."""

import re
from collections import Counter

from nbhelpers.tagging.spans import are_span_tags

type Lines = list[tuple[int, str]]  # with their numbers
type Cells = list[tuple[int, list[str]]]

_METADATA = re.compile(r"# +(newdoc|newpar|[\w.]+ *=)")
_PLACEHOLDERS = {"-", "_", "O"}


def words_and_tags(blocks: list[Lines], tag_column: int | None) -> list[list[tuple[str, str]]]:
    """For each block of lines, its pairs. A fault is a ValueError that names the line."""
    split = [[(n, line, _cells(line)) for n, line in block] for block in blocks]
    widths = Counter(len(c) for block in split for _, line, c in block if line[0] != "#")
    width = max(2, max(widths, key=widths.__getitem__, default=2))
    tables = [
        [(n, c) for n, line, c in block if not _is_comment(line, c, width)] for block in split
    ]
    has_numbers = width > 2 and all(_is_numbered(table) for table in tables)
    if has_numbers:
        tables = [[(n, cells) for n, cells in table if cells[0] != "#"] for table in tables]
    for number, cells in (row for table in tables for row in table):
        if len(cells) != width:
            wanted = "a word and its tag" if width == 2 else f"{width} columns, as elsewhere"
            raise ValueError(f"line {number}: expected {wanted}, not {len(cells)} cells.")
    word = int(has_numbers)
    columns = list(zip(*(cells for table in tables for _, cells in table), strict=True))
    if tag_column is not None and not word + 1 < tag_column <= width:
        raise ValueError(f"tag_column must be from {word + 2} to {width}, not {tag_column}.")
    tag = tag_column - 1 if tag_column else _tag_column(columns, word)
    for number, cells in (row for table in tables for row in table):
        if not cells[word] or not cells[tag]:
            raise ValueError(f"line {number}: the word or its tag is missing.")
    return [[(cells[word], cells[tag]) for _, cells in table] for table in tables]


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in (line.split("\t") if "\t" in line else line.split())]


def _is_comment(line: str, cells: list[str], width: int) -> bool:
    """`#` can be a word too."""
    return line[0] == "#" and bool(len(cells) != width or _METADATA.match(line))


def _is_numbered(table: Cells) -> bool:
    firsts = [cells[0] for _, cells in table if cells[0] != "#"]
    return any(firsts == [str(n + start) for n in range(len(firsts))] for start in (0, 1))


def _tag_column(columns: list[tuple[str, ...]], word: int) -> int:
    later = range(word + 1, len(columns))
    telling = [n for n in later if not set(columns[n]) <= _PLACEHOLDERS]
    if marking := [n for n in telling if are_span_tags(columns[n])]:
        # Numbered files put nested names after the outer ones. CoNLL-2003 puts chunks before names.
        return marking[0] if word else marking[-1]
    if len(telling) <= 1:
        return (telling or [word + 1])[0]
    choices = ", ".join(f"{n + 1} (such as {columns[n][0]!r})" for n in telling)
    raise ValueError(
        f"the tags could be in any of the columns {choices}. "
        "Give --label NUMBER, or tag_column=NUMBER."
    )
