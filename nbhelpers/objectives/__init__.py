"""Step four: what a model is asked to predict. Each objective is one small module."""

from importlib import import_module
from typing import Any, Protocol, cast

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import Batch
from nbhelpers.system.versions import require


class Objective(Protocol):
    """What such a module provides. It asks the questions, and knows nothing of who answers."""

    NAME: str
    LESSON: str
    SCORED: str  # which tokens the validation loss covers
    USAGE: str  # for the model card, with a place for a {prompt} or a {gap}
    EXTRA_TOKENS: int  # how many tokens past its block a row needs

    def training_batch(
        self,
        ids: np.ndarray,
        tokenizer: PreTrainedTokenizerFast,
        rate: float,
        rng: np.random.Generator,
    ) -> Batch: ...

    def scoring_batch(self, ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch: ...

    def plain_logits(self, model: Any, batch: Any) -> Any:
        """A logit for each target and token, from the model's own forward pass."""


def objective_named(name: str) -> Objective:
    """Import an objective only now, because PyTorch may not be installed."""
    if name != "clm":
        require("torch")
    return cast(Objective, import_module(f"{__name__}.{name}"))
