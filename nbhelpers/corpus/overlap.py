"""Finding the passages that two texts share, however each is cut into lines and documents.

White space is left out and the documents are laid end to end. Every window of the validation text
is indexed by a hash. The training text may be huge, so it is only probed: a window always covers
one whole half-window of a fixed grid, and only where that is found is a closer look needed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

import numpy as np

from nbhelpers.corpus.store import in_batches
from nbhelpers.corpus.text import trimmed

STRETCH = 60  # characters: so long a match is seldom chance
HALF = 20
WINDOW = 2 * HALF  # not counting white space, so nearly every stretch holds one
_WHITE = b" \t\n"
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _low_bytes(text: str) -> bytes:
    """One byte a character. Forty of those tell passages apart as well as the characters do."""
    return np.frombuffer(text.encode("utf-32-le"), np.uint8)[::4].tobytes()


def _squeezed(documents: list[str]) -> bytes:
    return _low_bytes("".join(documents)).translate(None, _WHITE)


def _is_written(text: str) -> np.ndarray:
    codes = np.frombuffer(_low_bytes(text), np.uint8)
    return np.logical_and.reduce([codes != white for white in _WHITE])


def _halves(text: bytes, step: int = 1) -> np.ndarray:
    """A hash of the half-window at every `step`th place, from three overlapping runs of bytes."""
    count = max(0, len(text) - HALF + step) // step
    total = np.zeros(count, np.uint64)
    for offset in (0, 6, HALF - 8) if count else ():
        total ^= total >> np.uint64(32)
        total ^= np.ndarray(count, np.uint64, text, offset, strides=step)
        total *= _ODD
    return total


def _windows(halves: np.ndarray) -> np.ndarray:
    return halves[:-HALF] * _ODD + halves[HALF:]


class _Sieve:
    """Says quickly that a hash is not among some, and is seldom wrong when it says it may be."""

    def __init__(self, hashes: np.ndarray) -> None:
        bits = min(24, len(hashes).bit_length() + 6)
        self.shift, self.marked = np.uint64(64 - bits), np.zeros(1 << bits, bool)
        self.marked[(hashes >> self.shift).view(np.int64)] = True

    def passes(self, hashes: np.ndarray) -> np.ndarray:
        return self.marked[(hashes >> self.shift).view(np.int64)]


class Overlap:
    def __init__(self, validation: list[str]) -> None:
        self.validation, halves = validation, _halves(_squeezed(validation))
        self._windows = _windows(halves)
        self._sorted = np.sort(self._windows)
        self._halves, self._wholes = _Sieve(halves), _Sieve(self._sorted)

    def _shared(self, text: bytes) -> tuple[np.ndarray, np.ndarray]:
        """The windows of `text` that validation has too: their starts, and places in the index."""
        near = self._halves.passes(_halves(text, HALF))
        near[:-1] |= near[1:]  # a window reaches into the cells of the grid on either side
        near[1:] |= near[:-1]
        cells = np.flatnonzero(np.append(near, True))
        grid = np.frombuffer(text.ljust((len(near) + 1) * HALF), f"V{HALF}")
        hashes = _windows(_halves(grid[cells].tobytes()))
        likely = np.flatnonzero(self._wholes.passes(hashes))
        starts = cells[likely // HALF] * HALF + likely % HALF
        is_whole = cells[(likely + WINDOW - 1) // HALF] == (starts + WINDOW - 1) // HALF
        hashes, starts = hashes[likely[is_whole]], starts[is_whole]
        places = self._places(hashes)
        is_shared = self._sorted[places] == hashes
        return starts[is_shared], places[is_shared]

    def _places(self, hashes: np.ndarray) -> np.ndarray:
        places, order = np.empty(len(hashes), int), hashes.argsort()
        places[order] = self._sorted.searchsorted(hashes[order])  # many times faster in order
        return places.clip(max=len(self._sorted) - 1)

    def seen_in(self, training: Iterable[str]) -> tuple[np.ndarray, float]:
        """Which windows of the validation text training has too, and what share of it they make."""
        found, tail = np.zeros(len(self._sorted), bool), b""
        covered = total = 0
        for batch in in_batches(training):
            text = tail + _squeezed(batch)
            starts, places = self._shared(text)
            found[places], tail = True, text[1 - WINDOW :]
            covered += np.diff(starts, prepend=-WINDOW).clip(max=WINDOW).sum()
            total += len(text)
        return self._in_text_order(found), covered / max(1, total)

    def _in_text_order(self, found: np.ndarray) -> np.ndarray:
        seen = _Sieve(self._sorted[found]).passes(self._windows)
        seen[seen] = found[self._places(self._windows[seen])]
        return seen

    def share(self, seen: np.ndarray) -> float:
        """Of the validation text's stretches, those that consist of seen windows alone."""
        if np.count_nonzero(seen) <= len(seen) / 200:  # too few to be worth counting
            return 0.0
        written = np.cumsum(_is_written("\n" + "\n".join(self.validation)))
        first = written[:-STRETCH].clip(max=len(seen) - 1)
        last = (written[STRETCH:] - WINDOW).clip(first, len(seen) - 1)
        unseen = np.append(0, np.cumsum(~seen))
        return float(np.mean(unseen[last + 1] == unseen[first])) if len(first) else 0.0

    def validation_without(self, seen: np.ndarray) -> list[str]:
        return list(_without(self.validation, np.flatnonzero(seen)))

    def training_without(self, training: Iterable[str]) -> Iterator[str]:
        for batch in in_batches(training):
            yield from _without(batch, self._shared(_squeezed(batch))[0])


def _without(documents: list[str], windows: np.ndarray) -> Iterator[str]:
    """What is left of the documents, in pieces, once the windows that begin here are taken out."""
    if not len(windows):
        yield from documents
        return
    text = "\n".join(documents)
    places = np.flatnonzero(_is_written(text))
    apart = np.diff(windows) > WINDOW  # where one passage ends, and the next begins
    begins = places[windows[np.append(True, apart)]].tolist()
    ends = (places[windows[np.append(apart, True)] + WINDOW - 1] + 1).tolist()
    start = 0
    for document in documents:
        stop = start + len(document)
        first, last = bisect_right(ends, start), bisect_left(begins, stop)
        if first >= last:
            yield document
        else:
            gaps = zip([start, *ends[first:last]], [*begins[first:last], stop], strict=True)
            pieces = (trimmed(text[begin:end]) for begin, end in gaps)
            yield from (piece for piece in pieces if len(piece) >= HALF)
        start = stop + 1
