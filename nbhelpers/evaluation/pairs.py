"""Minimal pairs: two sentences, of which a model should prefer the grammatical one."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from nbhelpers.corpus.files import read_rows
from nbhelpers.corpus.questions import Pair
from nbhelpers.corpus.store import in_batches
from nbhelpers.corpus.text import clean
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure, bootstrap
from nbhelpers.evaluation.loaded import Loaded
from nbhelpers.evaluation.rows import Row, RowScorer, start_token
from nbhelpers.tokenizer.encoding import Encoder

# BLiMP's names, ours, and those of a table with no header.
COLUMNS = (("sentence_good", "sentence_bad"), ("right", "wrong"), ("1", "2"))


def read_pairs(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Pair]:
    pairs = []
    for number, row in enumerate(read_rows(Path(path).expanduser(), encoding), 1):
        cells = {name.lower(): value for name, value in row.items() if name}
        names = next((each for each in COLUMNS if cells.keys() >= set(each)), None)
        if not names or (names == COLUMNS[-1] and len(cells) > 2):
            raise NbhelpersError(
                f"{path} needs the columns right and wrong, or sentence_good and sentence_bad. "
                f"Record {number} has {', '.join(map(repr, list(row)[:8]))}."
            )
        right, wrong = (cells[name] for name in names)
        if not all(isinstance(each, str) and each.strip() for each in (right, wrong)):
            raise NbhelpersError(f"{path}, record {number}: one of the two sentences is missing.")
        pairs.append((clean(right).strip(), clean(wrong).strip()))
    if not pairs:
        raise NbhelpersError(f"{path} holds no pairs.")
    return pairs


def sentence_scores(loaded: Loaded, sentences: Sequence[str]) -> np.ndarray:
    """The sum of each one's log-probabilities, with its tokens asked for as in training."""
    encoder, score = Encoder(loaded.tokenizer, literal=True), RowScorer(loaded)
    frame, sums = encoder.frames[0], []
    room = loaded.context - (0 if loaded.kind == "clm" else frame.special_count)
    for some in in_batches(sentences):
        rows, starts = list[Row](), []
        for sentence, tokens in zip(some, map(np.array, encoder.ids(some)), strict=True):
            if not 0 < len(tokens) <= room:
                raise NbhelpersError(
                    f"A sentence must have from 1 to {room} tokens: {sentence!r:.80}"
                )
            starts.append(len(rows))
            if loaded.kind == "clm":  # each token from those before it
                rows.append(Row.causal(start_token(loaded), tokens))
            else:  # each token in turn, from all the others
                rows += [Row.framed(frame, tokens, np.array([n])) for n in range(len(tokens))]
        sums.append(-np.add.reduceat(score(rows), starts))
    return np.concatenate(sums)


def score_probes(loaded: Loaded, probes: Mapping[str, Sequence[Pair]]) -> dict[str, Figure]:
    """For each probe, the share of its pairs in which the right sentence scores higher."""
    if empty := [name for name, pairs in probes.items() if not pairs]:
        raise NbhelpersError(f"The probe {empty[0]!r} has no pairs.")
    if probes and not loaded.is_language_model:
        raise NbhelpersError(f"{loaded.name} is no masked, causal or permutation model.")
    return {name: _accuracy(loaded, pairs) for name, pairs in probes.items()}


def _accuracy(loaded: Loaded, pairs: Sequence[Pair]) -> Figure:
    sentences = list(dict.fromkeys(sentence for pair in pairs for sentence in pair))
    score = dict(zip(sentences, sentence_scores(loaded, sentences), strict=True))
    tallies = np.array([(score[right] > score[wrong], 1) for right, wrong in pairs])
    return bootstrap(tallies, lambda sums: {"accuracy": sums[0] / sums[1]})["accuracy"]
