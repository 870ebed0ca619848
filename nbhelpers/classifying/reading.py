"""Texts with their labels, from CSV, TSV, JSON Lines or Parquet."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nbhelpers.corpus.columns import Row, is_id_name, text_at, text_column
from nbhelpers.corpus.files import read_rows
from nbhelpers.corpus.text import clean
from nbhelpers.errors import NbhelpersError
from nbhelpers.system.storage import printable

MOST_LABELS = 1000
_USUAL_NAMES = ("labels", "class", "category", "topic", "sentiment", "intent", "target")


class Example(NamedTuple):
    text: str
    label: str


def read_labelled(
    path: str | os.PathLike[str],
    column: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    known: Collection[str] = (),
) -> list[Example]:
    """`known` is a model's labels, which show the column and the spelling in a file to test on."""
    path = Path(path).expanduser()
    if not (rows := list(read_rows(path, encoding, column))):
        raise NbhelpersError(f"{path} holds no rows.")
    label = _label_column(rows, column, label, known, path)
    others: list[Row] = [
        {name: x for name, x in row.items() if name != label} for row in rows[:100]
    ]
    place = text_column(others, column, str(path))
    found = []
    for number, row in enumerate(rows, 1):
        if isinstance(row.get(label), list | dict):
            raise NbhelpersError(f"{path}, record {number}: a text can have only one label.")
        text = clean(text_at(row, place) or "").strip()
        found.append(Example(text, _as_label(row.get(label))))
    if not (whole := [each for each in found if each.text and each.label]):
        raise NbhelpersError(f"{path} has no row with both a text and a label.")
    if lacking := len(found) - len(whole):
        print(
            f"In {printable(path.name)}, rows left out for lack of a text or a label: {lacking:,}."
        )
    # The commonest spelling of a label stands for all.
    counts = Counter(each.label for each in whole)
    rarest_first = [name for name, _ in reversed(counts.most_common())]
    spelling = {_key(name): name for name in (*rarest_first, *known)}
    if len(spelling) > MOST_LABELS:
        raise NbhelpersError(f"{label!r} in {path} has over {MOST_LABELS:,} different labels.")
    return [Example(text, spelling[_key(name)]) for text, name in whole]


def _as_label(value: Any) -> str:
    """Data frames write the label 1 as 1.0."""
    text = "" if value is None or value != value else " ".join(str(value).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", clean(text))


def _key(label: str) -> str:
    """People type Sports, sports and sports. with a full stop, and mean one label."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".") or label


def _label_column(
    rows: Sequence[Row], column: str | None, wanted: str | None, known: Collection[str], path: Path
) -> str:
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if name]
    by_lower = {name.lower(): name for name in names}
    if wanted and wanted.lower() in by_lower:
        return by_lower[wanted.lower()]
    values = {
        name: {_as_label(row.get(name)).casefold() for row in rows} - {""}
        for name in names
        if name.lower() != (column or "text").lower()
    }
    choices = [
        [name for name, found in values.items() if found & set(map(str.casefold, known))],
        [name for name in values if name.lower() == "label"],
        [name for name in values if name.lower() in _USUAL_NAMES],
        [
            n
            for n, found in values.items()
            if _look_like_labels(found, len(rows)) and not is_id_name(n)
        ],
    ]
    if not wanted and (clear := next((each for each in choices if len(each) == 1), None)):
        return clear[0]
    problem = f"has no column {wanted!r}" if wanted else "has no column that is clearly the label"
    raise NbhelpersError(
        f"{path} {problem}; its columns are {', '.join(map(repr, names[:20]))}. "
        "Choose one: --label NAME, or label='NAME' in Python."
    )


def _look_like_labels(values: set[str], rows: int) -> bool:
    return 1 < len(values) <= rows / 2 and all(len(value.split()) <= 4 for value in values)
