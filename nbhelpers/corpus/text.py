"""One document's text: tidied, and cut into pieces if it is long."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

LONGEST_DOCUMENT = 10_000  # characters; longer ones are cut, which keeps memory flat

_CUTTING_POINTS = ("\n", ". ", "。", " ")  # best first
# A byte order mark is left behind where files were joined.
_UNWANTED = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x84\x86-\x9f\ufeff]")
# A terminal's colours, titles and links, and a letter that a backspace took back.
_TERMINAL_CODES = re.compile(
    r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(\x07|\x1b\\)|\([AB0])|.\x08"
)
_INDENTED = re.compile(r"\t|\s\s")


def cut_to_size(parts: Iterable[str]) -> Iterator[str]:
    """Join the parts of one document, and yield it tidied: whole, or in pieces if it is long."""
    text, starts_a_line = "", False
    for part in parts:
        text += clean(part)
        start = 0
        while len(text) - start > LONGEST_DOCUMENT:
            end = _cutting_point(text, start)
            if piece := trimmed(text[start:end], starts_a_line):
                yield piece
            start, starts_a_line = end, text[end - 1] == "\n"
        text = text[start:]
    if piece := trimmed(text, starts_a_line):
        yield piece


def clean(text: str) -> str:
    """With no control codes, and with one spelling (NFC) for letters such as `ŝ`."""
    if not text.replace("\n", "").isprintable() and _UNWANTED.search(text):  # the first is quick
        text = _TERMINAL_CODES.sub("", text)
        text = _UNWANTED.sub(lambda code: " " * code[0].isspace(), text)
    return unicodedata.normalize("NFC", text)


def trimmed(text: str, starts_a_line: bool = False) -> str:
    """With no white space at the ends, but for indentation that other lines are measured by."""
    bare = text.strip()
    if not bare or not text[0].isspace() or not (starts_a_line or "\n" in bare):
        return bare
    indentation = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
    return indentation + bare if starts_a_line or _INDENTED.match(indentation) else bare


def _cutting_point(text: str, start: int) -> int:
    limit = start + LONGEST_DOCUMENT
    for mark in _CUTTING_POINTS:
        if (found := text.rfind(mark, start + LONGEST_DOCUMENT // 2, limit)) >= 0:
            return found + len(mark)
    return limit
