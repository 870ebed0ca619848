"""Telling Project Gutenberg's books from their headers and licences, and from any other text."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

_START = r"\*\*\* ?START OF TH(E|IS) PROJECT GUTENBERG"
_END = r"\*\*\* ?END OF TH(E|IS) PROJECT GUTENBERG"
_FAREWELL = r"End of (the )?Project Gutenberg"
_HEADER = r"(The )?Project Gutenberg('s | [Ee]-?([Bb]ook|text)( of|,|$))|This [Ee]-?[Bb]ook is for"
_LANDMARK = re.compile("|".join([_START, _END, _FAREWELL, _HEADER]))
_OF_THE_LICENCE = re.compile(
    r"project gutenberg|gutenberg(-tm|™|\.org|\.net)|^(\W*start: full )?licen[cs]e\b"
    r"|this file should be named|updated editions will replace",
    re.IGNORECASE,
)
_LAST_OF_THE_LICENCE = re.compile(r"new eBooks\.|END: FULL LICENSE")
_LONGEST_HEADER = 150  # lines
_LONGEST_GAP = 50  # lines of the licence that do not name the project
_FIRST_GAP = 3  # the same, with blank ones not counted, before the licence has shown itself

CREDIT = re.compile(r"Produced by |E-text prepared by ")


class Sections:
    """A file's lines, a stretch at a time. Each must be read to its end before the next."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._ahead = lines, deque[str]()
        self._in_book = self._ended = False

    def __iter__(self) -> Iterator[tuple[bool, Iterator[str]]]:
        """Whether the stretch is a book, and its lines."""
        while not self._ended:
            yield self._in_book, self._stretch()

    def _stretch(self) -> Iterator[str]:
        ahead, is_landmark = self._ahead, _LANDMARK.match
        while line := ahead.popleft() if ahead else next(self._lines, ""):
            if is_landmark(line) and self._passed_wrapper(line):
                return
            yield line
        self._ended = True

    def _passed_wrapper(self, line: str) -> bool:
        if re.match(_END, line) or (self._in_book and re.match(_FAREWELL, line)):
            self._skip_licence(line)
            self._in_book = False
            return True
        lines = [line, *self._peek(_LONGEST_HEADER)]
        if (marker := _start_marker(lines)) is None:
            return False
        while marker + 1 < len(lines) and not re.search(r"\*\*\*\s*$|^\s*$", lines[marker]):
            marker += 1  # it may be wrapped over several lines
        self._skip(marker)
        self._in_book = True
        return True

    def _skip_licence(self, line: str) -> None:
        begun = False
        while not _LAST_OF_THE_LICENCE.search(line):
            coming = [(n, each) for n, each in enumerate(self._peek(_LONGEST_GAP)) if each.strip()]
            for number, each in coming if begun else coming[:_FIRST_GAP]:
                if _LANDMARK.match(each) and self._is_next_book(number):
                    return self._skip_rest_of_sentence(line)
                if _OF_THE_LICENCE.search(each) or _LAST_OF_THE_LICENCE.search(each):
                    self._skip(number + 1)
                    line, begun = each, not re.match(_END, each)
                    break
            else:
                return self._skip_rest_of_sentence(line)

    def _is_next_book(self, number: int) -> bool:
        return _start_marker(self._peek(number + _LONGEST_HEADER)[number:]) is not None

    def _skip_rest_of_sentence(self, line: str) -> None:
        while not re.search(r"[.*]\s*$|^\s*$", line) and (coming := self._peek(1)):
            if _LANDMARK.match(line := coming[0]):
                break
            self._skip(1)

    def _peek(self, count: int) -> list[str]:
        self._ahead.extend(islice(self._lines, max(0, count - len(self._ahead))))
        return list(islice(self._ahead, count))

    def _skip(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()


def _start_marker(lines: list[str]) -> int | None:
    """Where a header ends. With no start marker to follow, its words were only a mention."""
    marker = next((n for n, line in enumerate(lines) if re.match(f"{_START}|{_END}", line)), None)
    return marker if marker is not None and re.match(_START, lines[marker]) else None
