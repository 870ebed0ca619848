"""Step four: what a model is asked to predict. Each objective is one small module."""

from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
from transformers import PreTrainedTokenizerFast

from nbhelpers.batches import Batch
from nbhelpers.blocks import PackedCorpus
from nbhelpers.settings import Settings
from nbhelpers.versions import require

FRAMEWORKS = {"mlm": "torch", "clm": "tensorflow", "plm": "torch"}


class Objective(Protocol):
    """What such a module provides. Training, scoring and saving are the same for all of them.

    It may also have `sample(model, data)`, which writes some text at each report.
    """

    NAME: str
    LESSON: str
    SCORED: str  # which tokens the validation loss covers
    USAGE: str  # for the model card, with a place for a {prompt} or a {gap}
    EXTRA_TOKENS: int  # how many tokens past its block a row needs

    def build_config(self, tokenizer: PreTrainedTokenizerFast, settings: Settings) -> Any: ...

    def build_model(self, data: PackedCorpus, settings: Settings) -> Any: ...

    def load_model(self, folder: Path, settings: Settings) -> Any: ...

    def training_batch(
        self,
        ids: np.ndarray,
        tokenizer: PreTrainedTokenizerFast,
        rate: float,
        rng: np.random.Generator,
    ) -> Batch: ...

    def scoring_batch(self, ids: np.ndarray, tokenizer: PreTrainedTokenizerFast) -> Batch: ...


class TorchObjective(Objective, Protocol):
    def target_logits(self, model: Any, batch: Any) -> Any: ...


def objective_named(name: str) -> Objective:
    """Import an objective only now, because its framework may not be installed."""
    require(FRAMEWORKS[name])
    return cast(Objective, import_module(f"{__name__}.{name}"))
