"""Scores for one tag a word, and the baselines that a model has to beat."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import eq

import numpy as np

from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure, bootstrap, share
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tagging.spans import are_span_tags, spans

Tags = Sequence[Sequence[str]]  # a list for each sentence


@dataclass(frozen=True)
class Scores:
    tags: list[str]
    confusion: np.ndarray  # how often the row's tag was right and the column's was predicted
    span_f1: float | None = None  # only for tags such as B-PER

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    def summary(self) -> dict[str, float]:
        """The main score comes first. Most words are in no name, which flatters accuracy."""
        of_spans = {} if self.span_f1 is None else {"span F1": self.span_f1}
        return of_spans | {"accuracy": self.accuracy}

    @property
    def main_name(self) -> str:
        return next(iter(self.summary()))

    @property
    def main(self) -> float:
        return self.summary()[self.main_name]

    def by_tag(self) -> list[tuple[str, int, float, float, float]]:
        """Each tag with its number of words, precision, recall and F1."""
        hits, true, predicted = self.confusion.diagonal(), *map(self.confusion.sum, (1, 0))
        shares = (hits / predicted.clip(1), hits / true.clip(1), 2 * hits / (true + predicted))
        return list(zip(self.tags, true.tolist(), *(x.tolist() for x in shares), strict=True))


def score_tags(true: Tags, predicted: Tags) -> Scores:
    """Word by word and, only if the tags mark spans, span by span: NOUN NOUN is two words."""
    if [len(tags) for tags in true] != [len(tags) for tags in predicted] or not any(true):
        raise NbhelpersError("Scoring needs some words, and exactly one predicted tag for each.")
    pairs = Counter(p for a, b in zip(true, predicted, strict=True) for p in zip(a, b, strict=True))
    commonest = Counter(tag for tags in true for tag in tags)
    tags = sorted({tag for pair in pairs for tag in pair}, key=lambda t: (-commonest[t], t))
    confusion = np.array([[pairs[row, column] for column in tags] for row in tags])
    return Scores(tags, confusion, _span_f1(true, predicted) if are_span_tags(tags) else None)


def _span_f1(true: Tags, predicted: Tags) -> float:
    return share(*np.sum(list(map(_span_counts, true, predicted)), axis=0))


def _span_counts(true: Sequence[str], predicted: Sequence[str]) -> tuple[int, int]:
    """F1's numerator and denominator. A span counts if its start, end and kind are all right."""
    right, found = set(spans(true)), set(spans(predicted))
    return 2 * len(right & found), len(right) + len(found)


def tag_figures(true: Tags, predicted: Tags) -> dict[str, Figure]:
    """The summary of `score_tags`, with intervals from drawing whole sentences again."""
    names = score_tags(true, predicted).summary()
    tallies = [
        (*_span_counts(ours, theirs), sum(map(eq, ours, theirs)), len(ours))
        for ours, theirs in zip(true, predicted, strict=True)
    ]
    both = bootstrap(
        np.array(tallies), lambda sums: {"span F1": share(*sums[:2]), "accuracy": share(*sums[2:])}
    )
    return {name: both[name] for name in names}


def baseline_tags(train: Sequence[Sentence], test: Sequence[Sentence], suffix: int = 0) -> Tags:
    """A known word's most frequent tag; else that of its longest known ending, up to `suffix`."""

    if suffix < 0 or not any(sentence.words for sentence in train):
        raise NbhelpersError("A baseline needs some words to count, and a suffix of 0 or more.")

    def clues(word: str) -> list[tuple[bool, str]]:
        word = word.lower()  # first, since that can change its length, as it does for İ
        endings = (word[max(0, len(word) - n) :] for n in range(suffix, -1, -1))
        return [(True, word), *((False, ending) for ending in endings)]

    seen: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for sentence in train:
        for word, tag in zip(sentence.words, sentence.tags, strict=True):
            for clue in set(clues(word)):
                seen[clue][tag] += 1

    def guess(word: str) -> str:
        return next(seen[clue] for clue in clues(word) if clue in seen).most_common(1)[0][0]

    return [[guess(word) for word in sentence.words] for sentence in test]
