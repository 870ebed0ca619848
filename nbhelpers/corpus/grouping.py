"""From the lines of a text file to documents. Lines come with their line ends."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise

from nbhelpers.corpus import gutenberg, layout
from nbhelpers.corpus.text import LONGEST_DOCUMENT, clean, cut_to_size
from nbhelpers.scripts import space_between

SAMPLED_LINES = 1_000
SAMPLED_CHARACTERS = 1_000_000
_LIST_ITEM = re.compile(r"\s*([-*+•|>#]|\d+[.)])\s")


def split_documents(lines: Iterator[str], unit: str, is_markdown: bool = False) -> Iterator[str]:
    for is_book, section in gutenberg.Sections(lines):
        yield from _book(section, unit) if is_book else _grouped(section, unit, is_markdown)


def _book(lines: Iterator[str], unit: str) -> Iterator[str]:
    """Gutenberg wraps all its books at a margin, and marks italics with underscores."""
    plain = (line.replace("_", "") for line in lines)
    if unit == "file":
        return cut_to_size(plain)
    documents = _by_line(plain) if unit == "line" else _by_paragraph(plain)
    return (text for text in documents if not gutenberg.CREDIT.match(text))


def _grouped(lines: Iterator[str], unit: str, is_markdown: bool) -> Iterator[str]:
    head = _sample(lines)
    lines, sample = chain(head, lines), list(filter(None, map(clean, head)))
    if unit == "file":
        return cut_to_size(lines)
    if unit == "line":
        return _by_line(lines)
    if layout.is_wrapped(sample):
        return _by_block(lines, layout.margin_of(sample))
    # In Markdown, it is blank lines that divide paragraphs.
    if layout.has_layout(sample) or (is_markdown and "\n\n" in "".join(sample).strip()):
        return _by_block(lines)
    return _by_paragraph(lines) if unit == "paragraph" else _by_line(lines)


def _sample(lines: Iterator[str]) -> list[str]:
    taken, room = [], SAMPLED_CHARACTERS
    for line in lines:
        taken.append(line)
        if (room := room - len(line)) <= 0 or len(taken) == SAMPLED_LINES:
            break
    return taken


def _by_line(lines: Iterator[str]) -> Iterator[str]:
    while some := list(islice(lines, 64)):
        if max(map(len, some)) <= LONGEST_DOCUMENT:  # then one call cleans them all
            yield from filter(None, map(str.strip, clean("".join(some)).split("\n")))
            continue
        for line in (remaining := iter(some)):
            yield from cut_to_size(_rest_of_line(line, chain(remaining, lines)))


def _rest_of_line(part: str, parts: Iterator[str]) -> Iterator[str]:
    """An enormous line arrives in parts, and only the last has a line end."""
    yield part
    while part and not part.endswith("\n"):
        yield (part := next(parts, ""))


def _by_paragraph(lines: Iterable[str]) -> Iterator[str]:
    for blank, paragraph in groupby(lines, key=str.isspace):
        if not blank:
            yield from cut_to_size(_unwrapped(paragraph))


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    before = ""
    for line in lines:
        words = " ".join(line.split())
        if before[-1:].isspace() or line[:1].isspace():
            yield space_between(before.rstrip(), words)
        yield words
        before = line


def _by_block(lines: Iterable[str], margin: int | None = None) -> Iterator[str]:
    """As written, from one blank line to the next. With a margin, prose is unwrapped."""
    for _, block in groupby(lines, key=_BlockNumbers(margin is None)):
        yield from cut_to_size(_block_text(block, margin))


def _block_text(lines: Iterator[str], margin: int | None) -> Iterator[str]:
    while some := _sample(lines):  # a block may be a whole file
        yield from _as_meant(some, margin)


class _BlockNumbers:
    """A blank line ends a block, but not within a fence, nor before lines that are indented."""

    def __init__(self, follows_indentation: bool) -> None:
        self.follows_indentation = follows_indentation
        self.number = self.depth = 0
        self.fenced, self.after_blank = False, True

    def __call__(self, line: str) -> int:
        if self.after_blank and not self.fenced and not line.isspace():
            depth = layout.indentation(line)
            if not (self.follows_indentation and self.number and depth > self.depth + 1):
                self.number, self.depth = self.number + 1, depth
        self.after_blank = line.isspace()
        self.fenced ^= line.lstrip().startswith(layout.FENCES)
        return self.number


def _as_meant(lines: list[str], margin: int | None) -> Iterator[str]:
    written = [line for line in lines if not line.isspace()]
    if margin and written:
        wraps = [_is_a_wrap(line, after, margin) for line, after in pairwise(written)]
        is_code = any(line.lstrip().startswith(layout.FENCES) for line in written)
        if 2 * sum(wraps) >= len(wraps) and not is_code:
            start = 0
            for end, is_wrap in enumerate([*wraps, False], 1):
                if not is_wrap:
                    yield written[start][: -len(written[start].lstrip())] * (start > 0)
                    yield "".join(_unwrapped(written[start:end])).lstrip() + "\n"
                    start = end
            return
    yield from (line.rstrip() + "\n" if line.endswith("\n") else line for line in lines)


def _is_a_wrap(line: str, after: str, margin: int) -> bool:
    """The next word would hardly have fitted, and nothing marks the next line as a new start."""
    next_word = after.split(maxsplit=1)[0] if space_between(line.rstrip(), after.lstrip()) else ""
    return (
        len(line.rstrip()) + len(next_word) > 0.7 * margin
        and layout.indentation(after) <= layout.indentation(line) + 1
        and not (_LIST_ITEM.match(after) and (_LIST_ITEM.match(line) or line.rstrip()[-1] == ":"))
    )
