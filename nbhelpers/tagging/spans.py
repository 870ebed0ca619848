"""Tags that mark spans of words, such as names: B-PER begins a person, I-PER goes on, O is none."""

import re
from collections.abc import Iterable, Iterator, Sequence

OUTSIDE = "O"
# Some files also mark a span's last word (E or L), and spans of one word (S or U).
_SPAN_TAG = re.compile(r"([BIELSU])[-_](.+)|([BI])")


def are_span_tags(tags: Iterable[str]) -> bool:
    inside = set(tags) - {OUTSIDE}
    return bool(inside) and all(map(_SPAN_TAG.fullmatch, inside))


def place_and_kind(tag: str) -> tuple[str, str]:
    found = _SPAN_TAG.fullmatch(tag)
    return (found[1] or found[3], found[2] or "") if found else (OUTSIDE, "")


def spans(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Start, end and kind. As in CoNLL's scoring, an I with nothing to go on from begins a span."""
    start, before, open_kind = 0, OUTSIDE, ""
    for number, (place, kind) in enumerate(map(place_and_kind, [*tags, OUTSIDE])):
        if not (before in "BI" and place in "IEL" and kind == open_kind):
            if before != OUTSIDE:
                yield start, number, open_kind
            start = number
        before, open_kind = place, kind
