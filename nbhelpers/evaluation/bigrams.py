"""A language model that only counts which token follows which."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nbhelpers.batches import IGNORED, Batch
from nbhelpers.blocks import PackedCorpus, log_frequencies, pair_counts
from nbhelpers.corpus.questions import Pair
from nbhelpers.decoding import continued

DISCOUNT = 0.75


class Bigrams:
    """A little is taken off each count, and shared out by frequency. So no pair is impossible."""

    def __init__(self, data: PackedCorpus) -> None:
        from scipy.sparse import csr_array

        self.tokenizer, size = data.tokenizer, data.train.vocab_size
        before, after, counts = pair_counts(data.train)
        self.counts = csr_array((counts, (before, after)), (size, size))
        self._usual = np.exp(log_frequencies(data.train.token_counts))
        self._totals = np.bincount(before, counts, size).clip(1)
        self._spare = DISCOUNT * np.bincount(before, minlength=size) / self._totals
        self._spare[self._spare == 0] = 1  # after a token that was never seen

    def probability(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        kept = (self.counts[before, after] - DISCOUNT).clip(0) / self._totals[before]
        return np.asarray(kept + self._spare[before] * self._usual[after])

    def loss(self, batch: Batch) -> float:
        scored = batch["targets"] != IGNORED
        chances = self.probability(batch["input_ids"][scored], batch["targets"][scored])
        return float(-np.log(chances).mean())

    def write(self, prompt: str, tokens: int = 40, seed: int | None = None) -> str:
        rng, every = np.random.default_rng(seed), np.arange(len(self._usual))

        def following(ids: list[int]) -> list[int]:
            new = ids[-1:]
            for _ in range(tokens):
                chances = self.probability(np.full_like(every, new[-1]), every)
                new.append(int(rng.choice(every, p=chances)))
                if new[-1] == self.tokenizer.eos_token_id:
                    break
            return new[1:]

        return continued(self.tokenizer, prompt, following)

    def pair_accuracy(self, probes: Mapping[str, Sequence[Pair]]) -> dict[str, float]:
        def score(sentence: str) -> Any:
            ids = np.array([self.tokenizer.eos_token_id, *self.tokenizer(sentence)["input_ids"]])
            return np.log(self.probability(ids[:-1], ids[1:])).sum()

        return {
            name: float(np.mean([score(right) > score(wrong) for right, wrong in pairs]))
            for name, pairs in probes.items()
        }
