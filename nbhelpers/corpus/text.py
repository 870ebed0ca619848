"""From lines of text to documents: unwrapping paragraphs, and dropping Gutenberg's wrapper."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise, takewhile

LONGEST_DOCUMENT = 10_000  # characters; longer ones are cut, which keeps memory flat
SAMPLED_LINES = 1_000

_GUTENBERG_START = re.compile(r"\*\*\* ?START OF TH(E|IS) PROJECT GUTENBERG")
_GUTENBERG_END = re.compile(
    r"\*\*\* ?END OF TH(E|IS) PROJECT GUTENBERG|End of (the )?Project Gutenberg"
)
_GUTENBERG_CREDIT = re.compile(r"Produced by |E-text prepared by ")
_CUTTING_POINTS = ("\n", ". ", "。", " ")  # best first


def split_documents(lines: Iterator[str], unit: str) -> Iterator[str]:
    """Group lines, given with their line ends, into a document per line, paragraph or file."""
    head = list(islice(lines, SAMPLED_LINES))
    start = next((i for i, line in enumerate(head) if _GUTENBERG_START.match(line)), None)
    if start is not None:
        return _gutenberg_documents(chain(head[start:], lines), unit)
    if unit == "auto":
        unit = "paragraph" if _is_hard_wrapped(head) else "line"
    return _group(chain(head, lines), unit)


def _gutenberg_documents(lines: Iterator[str], unit: str) -> Iterator[str]:
    for line in lines:  # the start marker may be wrapped over several lines
        if line.rstrip().endswith("***") or not line.strip():
            break
    book = takewhile(lambda line: not _GUTENBERG_END.match(line), lines)
    # Underscores are Gutenberg's italics.
    documents = _group((line.replace("_", "") for line in book), unit.replace("auto", "paragraph"))
    return (text for text in documents if unit == "file" or not _GUTENBERG_CREDIT.match(text))


def _is_hard_wrapped(lines: list[str]) -> bool:
    """True for prose broken at a margin: many lines reach it, and the next one carries on."""
    stripped = [line.strip() for line in lines]
    lengths = sorted(len(line) for line in stripped if line)
    if len(lengths) < 10:
        return False
    margin = lengths[len(lengths) * 9 // 10]
    carried_on = paragraph_ends = 0
    for line, following in pairwise(stripped):
        if line and not following:
            paragraph_ends += not line[-1].isalnum()
        elif len(line) > 0.75 * margin:
            carried_on += line[-1].isalnum()
    return 50 <= margin <= 100 and paragraph_ends > 1 and carried_on > 0.3 * len(lengths)


def _group(lines: Iterable[str], unit: str) -> Iterator[str]:
    if unit == "file":
        yield from cut_to_size(lines)
    elif unit == "paragraph":
        for blank, paragraph in groupby(lines, key=str.isspace):
            if not blank:
                yield from cut_to_size(re.sub(r"\s+", " ", line).lstrip() for line in paragraph)
    else:
        remaining = iter(lines)
        for line in remaining:
            yield from cut_to_size(_rest_of_line(line, remaining))


def _rest_of_line(part: str, parts: Iterator[str]) -> Iterator[str]:
    """An enormous line arrives in parts, and only the last has a line end."""
    yield part
    while part and not part.endswith("\n"):
        yield (part := next(parts, ""))


def cut_to_size(parts: Iterable[str]) -> Iterator[str]:
    """Join the parts of one document, and yield it tidied: whole, or in pieces if it is long."""
    text = ""
    for part in parts:
        # NFC gives `ŝ` one spelling; a byte order mark is left behind where files were joined.
        text += unicodedata.normalize("NFC", part.replace("\ufeff", ""))
        start = 0
        while len(text) - start > LONGEST_DOCUMENT:
            end = _cutting_point(text, start)
            yield from _tidied(text[start:end])
            start = end
        text = text[start:]
    yield from _tidied(text)


def _cutting_point(text: str, start: int) -> int:
    limit = start + LONGEST_DOCUMENT
    for mark in _CUTTING_POINTS:
        if (found := text.rfind(mark, start + LONGEST_DOCUMENT // 2, limit)) >= 0:
            return found + len(mark)
    return limit


def _tidied(text: str) -> Iterator[str]:
    if text := text.strip():
        yield text
