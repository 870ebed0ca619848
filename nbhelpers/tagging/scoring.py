"""Scores for one tag a word, and the baselines that a model has to beat."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbhelpers.errors import NbhelpersError
from nbhelpers.tagging.reading import Sentence

Tags = Sequence[Sequence[str]]  # a list for each sentence


@dataclass(frozen=True)
class Scores:
    tags: list[str]
    confusion: np.ndarray  # how often the row's tag was right and the column's was predicted

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    def by_tag(self) -> list[tuple[str, int, float, float, float]]:
        """Each tag with its number of words, precision, recall and F1."""
        hits, true, predicted = self.confusion.diagonal(), *map(self.confusion.sum, (1, 0))
        shares = (hits / predicted.clip(1), hits / true.clip(1), 2 * hits / (true + predicted))
        return list(zip(self.tags, true.tolist(), *(x.tolist() for x in shares), strict=True))


def score_tags(true: Tags, predicted: Tags) -> Scores:
    """Word by word. Scorers made for named entities would merge NOUN NOUN into one."""
    if [len(tags) for tags in true] != [len(tags) for tags in predicted] or not any(true):
        raise NbhelpersError("Scoring needs some words, and exactly one predicted tag for each.")
    pairs = Counter(p for a, b in zip(true, predicted, strict=True) for p in zip(a, b, strict=True))
    commonest = Counter(tag for tags in true for tag in tags)
    tags = sorted({tag for pair in pairs for tag in pair}, key=lambda t: (-commonest[t], t))
    return Scores(tags, np.array([[pairs[row, column] for column in tags] for row in tags]))


def baseline_tags(train: Sequence[Sentence], test: Sequence[Sentence], suffix: int = 0) -> Tags:
    """A known word's most frequent tag; else that of its longest known ending, up to `suffix`."""

    def clues(word: str) -> list[tuple[bool, str]]:
        endings = (word.lower()[max(0, len(word) - n) :] for n in range(suffix, -1, -1))
        return [(True, word.lower()), *((False, ending) for ending in endings)]

    seen: dict[tuple[bool, str], Counter[str]] = defaultdict(Counter)
    for sentence in train:
        for word, tag in zip(sentence.words, sentence.tags, strict=True):
            for clue in set(clues(word)):
                seen[clue][tag] += 1

    def guess(word: str) -> str:
        return next(seen[clue] for clue in clues(word) if clue in seen).most_common(1)[0][0]

    return [[guess(word) for word in sentence.words] for sentence in test]
