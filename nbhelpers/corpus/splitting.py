"""Holding text out for validation, so that the score measures learning and not memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from nbhelpers.corpus.overlap import Overlap
from nbhelpers.corpus.store import in_batches

type Documents = Callable[[], Iterator[str]]  # each call goes through them from the start

VALIDATION_SHARE = 0.05
MOST_VALIDATION_CHARACTERS = 1_000_000
SPANS = 8
MOST_TRAINING_CUT = 0.6  # or it would be a pattern in every line that is cut out
CHANCE_OVERLAP = 0.015  # of stretches: any two texts on one subject share a few phrases


@dataclass(frozen=True)
class Split:
    train: Documents
    validation: list[str]
    note: str | None = None


def hold_out(documents: Documents, characters: int) -> Split:
    """Set validation text aside, so that none of it is left to train on."""
    validation = _choose_validation(documents, characters)
    taken, overlap = set(validation), Overlap(validation)

    def rest() -> Iterator[str]:
        return (text for text in documents() if text not in taken)

    def apart() -> Iterator[str]:
        return overlap.training_without(rest())

    seen, cost = overlap.seen_in(rest())
    if (share := overlap.share(seen)) < CHANCE_OVERLAP:
        return Split(rest, validation)
    found = f"{share:.0%} of the held-out text recurs elsewhere in the corpus, so"
    unseen = overlap.validation_without(seen)
    # As with whole documents below: what recurs is trained on, unless that leaves little to score.
    if not _is_most_of(unseen, validation) and cost <= MOST_TRAINING_CUT:
        return Split(apart, validation, f"{found} those passages are not trained on.")
    return Split(rest, unseen, f"{found} those passages are not scored.")


def _is_most_of(part: list[str], whole: list[str]) -> bool:
    return 2 * sum(map(len, part)) >= sum(map(len, whole))


def _choose_validation(documents: Documents, characters: int) -> list[str]:
    """Distinct documents from a few unbroken stretches, evenly spread over the corpus.

    Neighbouring paragraphs share names and topics, so picking them at random would flatter the
    model.
    """
    candidates = list(dict.fromkeys(_spans(documents(), characters)))
    wanted = set(candidates)
    copies = Counter(text for text in documents() if text in wanted)
    # A line that recurs, such as a speaker's name in a play, is better left to train on ...
    unique = [text for text in candidates if copies[text] == 1]
    # ... unless most of the corpus recurs, which would leave too little to score.
    return unique if _is_most_of(unique, candidates) else candidates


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


def without_leaks(validation: Iterable[str], training: Documents) -> Split:
    """The start of a given validation set, less whatever training has too."""
    kept = []
    room = 2 * MOST_VALIDATION_CHARACTERS
    for text in validation:
        kept.append(text)
        if (room := room - len(text)) <= 0:
            break
    # Lines that are too short to hold a stretch are still seen text, in whatever order they come.
    fresh = {line for text in kept for line in text.split("\n")} - {""}
    for batch in in_batches(training()):
        fresh.difference_update("\n".join(batch).split("\n"))
    unseen = [text for text in kept if not fresh.isdisjoint(text.split("\n"))]
    overlap = Overlap(unseen)
    seen, _ = overlap.seen_in(training())
    if overlap.share(seen) >= CHANCE_OVERLAP:
        unseen = overlap.validation_without(seen)
    lost = 1 - sum(map(len, unseen)) / max(1, sum(map(len, kept)))
    note = f"{lost:.0%} of the validation text is in the training text too, and is not scored."
    return Split(training, unseen, note if lost >= CHANCE_OVERLAP else None)
