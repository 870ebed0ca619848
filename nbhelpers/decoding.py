"""From a model's logits to the next token. NumPy alone, so any framework can use it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from nbhelpers.errors import NbhelpersError
from nbhelpers.tokenizer.display import BROKEN


@dataclass(frozen=True)
class Strategy:
    temperature: float = 1.0  # 0 is greedy: always the likeliest token
    top_k: int | None = None  # keep only this many tokens
    top_p: float = 1.0  # keep only the likeliest tokens that together have this probability

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < np.inf:
            raise NbhelpersError(f"temperature must be 0 or more, not {self.temperature}.")
        if self.top_k is not None and not (isinstance(self.top_k, Integral) and self.top_k >= 1):
            raise NbhelpersError(f"top_k must be a whole number from 1, or None, not {self.top_k}.")
        if not 0 < self.top_p <= 1:
            raise NbhelpersError(f"top_p must be above 0 and at most 1, not {self.top_p}.")

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        logits = np.asarray(logits, np.float64)
        if self.temperature == 0:
            return (np.arange(len(logits)) == logits.argmax()).astype(float)
        weights = np.exp((logits - logits.max()) / self.temperature)
        if self.top_k or self.top_p < 1:
            likeliest = np.argsort(-weights)[: self.top_k]
            so_far = weights[likeliest].cumsum()
            kept = likeliest[: np.searchsorted(so_far, self.top_p * so_far[-1]) + 1]
            weights = np.bincount(kept, weights[kept], len(weights))
        return weights / weights.sum()

    def choose(self, logits: np.ndarray, rng: np.random.Generator) -> int:
        so_far = self.probabilities(logits).cumsum()
        return int(np.searchsorted(so_far, rng.random() * so_far[-1], side="right"))


def continued(tokenizer: Any, prompt: str, write: Callable[[list[int]], list[int]]) -> str:
    """The prompt, and the text of the ids that `write` adds to it."""
    # Each token includes the space before it, so a space at the end would ask for a second one.
    prompt = prompt.rstrip(" ")
    ids = tokenizer(prompt, verbose=False)["input_ids"] or [tokenizer.eos_token_id]
    written, new_line = write(ids), tokenizer.encode("\n", add_special_tokens=False)
    # An end token has no text, so what follows one would be glued to the word before it.
    parts = [new_line if token == tokenizer.eos_token_id else [token] for token in written[:-1]]
    new = [*chain.from_iterable(parts), *written[-1:]]
    read, whole = (tokenizer.decode(x, skip_special_tokens=True) for x in (ids, ids + new))
    # Tokens are bytes, so a model can leave a character unfinished.
    return prompt + str(whole[len(read) :]).replace(BROKEN, "")
