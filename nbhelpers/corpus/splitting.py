"""Holding text out for validation, so that the score measures learning and not memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

VALIDATION_SHARE = 0.05
MOST_VALIDATION_CHARACTERS = 1_000_000
SPANS = 8


def choose_validation(documents: Callable[[], Iterable[str]], characters: int) -> list[str]:
    """Distinct documents from a few unbroken stretches, evenly spread over the corpus.

    Neighbouring paragraphs share names and topics, so picking them at random would flatter the
    model. The caller removes every copy of these texts from the training set.
    """
    candidates = list(dict.fromkeys(_spans(documents(), characters)))
    wanted = set(candidates)
    copies = Counter(text for text in documents() if text in wanted)
    # A line that recurs, such as a speaker's name in a play, is better left to train on ...
    unique = [text for text in candidates if copies[text] == 1]
    # ... unless most of the corpus recurs, which would leave too little to score.
    return unique if 2 * sum(map(len, unique)) >= sum(map(len, candidates)) else candidates


def _spans(documents: Iterable[str], characters: int) -> Iterator[str]:
    span = min(VALIDATION_SHARE * characters, MOST_VALIDATION_CHARACTERS) / SPANS
    stride = characters / SPANS
    position = taken = 0
    for text in documents:
        position += len(text)
        # One span is owed from the middle of each stride, and long documents pay in advance.
        if taken < span * int(position / stride + 0.5):
            taken += len(text)
            yield text


def without_leaks(validation: Iterable[str], training: Iterable[str]) -> list[str]:
    """The start of a given validation set, less any document that training has too."""
    kept = []
    room = 2 * MOST_VALIDATION_CHARACTERS
    for text in validation:
        kept.append(text)
        if (room := room - len(text)) <= 0:
            break
    leaked = set(kept).intersection(training)
    return [text for text in kept if text not in leaked]
