"""A language model's scores on some text. Each document is read on its own."""

import lzma
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from nbhelpers.corpus.store import in_batches
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation.intervals import Figure, bootstrap, share
from nbhelpers.evaluation.loaded import Loaded
from nbhelpers.evaluation.losses import bits_per_byte
from nbhelpers.evaluation.rows import Row, RowScorer, start_token
from nbhelpers.objectives.masking import SCORING_RATE, SCORING_SEED
from nbhelpers.scripts import WORD
from nbhelpers.tokenizer.encoding import Encoder


def score_text(loaded: Loaded, documents: Iterable[str]) -> dict[str, Figure]:
    """The loss and, since only a left-to-right loss is a text's probability, its bits per byte."""
    encoder, score = Encoder(loaded.tokenizer, literal=True), RowScorer(loaded)
    rng, tallies = np.random.default_rng(SCORING_SEED), []
    for batch in in_batches(documents):
        rows, sizes = [], []
        for text, ids in zip(batch, encoder.ids(batch), strict=True):
            own = list(_rows(loaded, encoder, np.array(ids, int), rng))
            rows += own
            bytes_a_target = share(len(text.encode()), sum(len(row.asked) for row in own))
            sizes += [(len(row.asked), len(row.asked) * bytes_a_target) for row in own]
        tallies += [np.column_stack([score(rows), sizes])] if rows else []
    if not tallies:
        raise NbhelpersError("There is no text to score.")

    def figures(sums: np.ndarray) -> dict[str, float]:
        nats, targets, size = sums
        in_bits = {"bits_per_byte": bits_per_byte(nats, size)} if loaded.kind == "clm" else {}
        return {"loss": nats / targets} | in_bits

    return bootstrap(np.concatenate(tallies), figures)


def _rows(
    loaded: Loaded, encoder: Encoder, tokens: np.ndarray, rng: np.random.Generator
) -> Iterator[Row]:
    """A document that is too long goes on in another row, so every token is in exactly one."""
    if loaded.kind == "clm":
        before = np.append(start_token(loaded), tokens)
        for start in range(0, len(tokens), loaded.context):
            yield Row.causal(before[start], tokens[start : start + loaded.context])
        return
    frame = encoder.frames[0]
    room = loaded.context - frame.special_count
    for start in range(0, len(tokens), room):
        part = tokens[start : start + room]
        count = max(1, round(SCORING_RATE * len(part)))
        yield Row.framed(frame, part, rng.permutation(len(part))[:count])


def score_tokenizer(loaded: Loaded, documents: Iterable[str]) -> dict[str, Figure]:
    """Bytes a token, and the share of words that are one token when they follow a space."""
    encoder, tallies = Encoder(loaded.tokenizer, literal=True), []
    for batch in in_batches(documents):
        words = [[w for w in WORD.findall(text) if w[0].isalpha()] for text in batch]
        distinct = list(set(chain.from_iterable(words)))
        cut = zip(distinct, encoder.ids([f" {word}" for word in distinct]), strict=True)
        whole = {
            word for word, ids in cut if len(ids) == 1 and ids != [loaded.tokenizer.unk_token_id]
        }
        for text, ids, own in zip(batch, encoder.ids(batch), words, strict=True):
            tallies.append((len(text.encode()), len(ids), sum(w in whole for w in own), len(own)))
    return bootstrap(
        np.array(tallies),
        lambda sums: {"bytes_per_token": share(*sums[:2]), "whole_words": share(*sums[2:])},
    )


def xz_bits_per_byte(documents: Iterable[str]) -> float:
    """What an ordinary compressor needs, with no training and all of the text in view."""
    compressor, size, packed = lzma.LZMACompressor(), 0, 0
    for text in documents:
        size += len(line := f"{text}\n".encode())
        packed += len(compressor.compress(line))
    return 8 * (packed + len(compressor.flush())) / size
