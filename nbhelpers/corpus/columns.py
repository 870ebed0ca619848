"""Finding the text in rows of named values, among ids, addresses and labels."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from nbhelpers.corpus.opening import BUFFERED
from nbhelpers.corpus.text import cut_to_size
from nbhelpers.errors import NbhelpersError
from nbhelpers.scripts import UNSPACED

type Row = Mapping[str, Any]

CHATS = ("messages", "conversations", "conversation")
SAMPLED_ROWS = 100
_MESSAGE_TEXT = ("content", "value", "text", "context")
_ID_NAME = re.compile(r"(.*[_. -])?(id|uuid|guid|url|uri|href|hash)|.*[a-z](?-i:Id|ID)", re.I)
_ID_VALUE = re.compile(r"(?=.*[\d@/\\])[!-~]+|[\d :.+/-]+[A-Z]{1,3}")  # or a time and its zone


def column_documents(rows: Iterable[Row], column: str | None, origin: str) -> Iterator[str]:
    """The documents in the text column of some rows."""
    rows = iter(rows)
    if not (head := sample_rows(rows)):
        return
    path = text_column(head, column, origin)
    for number, row in enumerate(chain(head, rows), 1):
        if (text := text_at(row, path)) is None:
            name = ".".join(path)
            raise NbhelpersError(f"{origin}, record {number}: there is no text in {name!r}.")
        yield from cut_to_size([text])


def text_at(row: Row, path: tuple[str, ...]) -> str | None:
    if (text := _as_text(_at(row, path))) is None:
        return None
    # JSON can spell half an emoji, which no encoder accepts.
    return text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace").decode()


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def sample_rows[Item](rows: Iterator[Item]) -> list[Item]:
    """The first rows, and fewer of them if they are long."""
    head, room = [], BUFFERED
    for row in rows:
        head.append(row)
        if (room := room - len(str(row))) <= 0 or len(head) == SAMPLED_ROWS:
            break
    return head


def _at(value: Any, path: tuple[str, ...]) -> Any:
    for name in path:
        value = value.get(name, NotImplemented) if isinstance(value, Mapping) else value
    return value


def _as_text(value: Any) -> str | None:
    """A string, or a list of strings or of chat messages, one a line. None if it is no text."""
    if value is None or isinstance(value, str):
        return value or ""
    if not isinstance(value, list):
        return None
    # A message may have no words, such as a picture or a call to a tool.
    parts = [_said(item) if isinstance(item, Mapping) else _as_text(item) for item in value]
    return None if parts and parts.count(None) == len(parts) else "\n".join(filter(None, parts))


def _said(message: Row) -> str | None:
    values = [message[key] for key in _MESSAGE_TEXT if key in message]
    return _as_text(next(filter(None, values), "")) if values else None


def _paths(row: Row, depth: int = 3) -> Iterator[tuple[str, ...]]:
    for name, value in row.items():
        if isinstance(value, Mapping) and depth:
            yield from ((name, *path) for path in _paths(value, depth - 1))
        else:
            yield (name,)


def text_column(head: list[Row], wanted: str | None, origin: str) -> tuple[str, ...]:
    paths = list(dict.fromkeys(path for row in head for path in _paths(row)))
    for name in [wanted] if wanted else ["text", *CHATS]:
        named = [path for path in paths if ".".join(path).lower() == name.lower()]
        if len(named) == 1 and (name not in CHATS or _texts(head, named[0])):
            return named[0]
    candidates = [] if wanted else _candidates(head, paths)
    if len(candidates) == 1:
        return candidates[0]
    listed = ", ".join(repr(".".join(path)) for path in (candidates or paths)[:20])
    problem = "has no column that clearly holds text; its columns are"
    if wanted or candidates:
        problem = f"has no column {wanted!r}, only" if wanted else "has text in each of"
    raise NbhelpersError(
        f"{origin} {problem} {listed}. Choose one: --column NAME, or column='NAME' in Python."
    )


def _texts(head: list[Row], path: tuple[str, ...]) -> list[str]:
    return [text for row in head if (text := (text_at(row, path) or "").strip())]


def _candidates(head: list[Row], paths: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    texts = {path: _texts(head, path) for path in paths if not is_id_name(path[-1])}
    texts = {path: values for path, values in texts.items() if _are_words(values)}
    sizes = {path: sum(map(len, values)) for path, values in texts.items()}
    plain = [p for p in texts if any(isinstance(row.get(p[0]), str) for row in head)]
    # Lists and nested values are mostly tags and sources, so they count only if they are longer.
    longest = max((sizes[path] for path in plain), default=0)
    found = [path for path in texts if path in plain or sizes[path] > longest]
    return [] if len(found) == 1 and _are_labels(texts[found[0]]) else found


def _are_words(values: list[str]) -> bool:
    words = [v for v in values if any(map(str.isalpha, v)) and not _ID_VALUE.fullmatch(v)]
    return 2 * len(words) > len(values)


def _are_labels(values: list[str]) -> bool:
    single = not any(" " in value or UNSPACED.search(value) for value in values)
    return single and 2 * len(set(values)) <= len(values)
