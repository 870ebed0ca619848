"""What each trick is worth to masked LM: the same training time, with one left out."""

from dataclasses import replace
from typing import Any, NamedTuple

from nbhelpers.blocks import PackedCorpus
from nbhelpers.evaluation import unigram_loss
from nbhelpers.models import build_model
from nbhelpers.setting_types import Settings
from nbhelpers.training.budget import Budget
from nbhelpers.training.setting_up import set_up
from nbhelpers.training.trials import trial

TRICKS: dict[str, dict[str, Any]] = {  # the settings that leave each out
    "half precision": {"precision": "fp32"},
    "candidates": {"candidates": 0},
    "targets only": {},  # a model that is passed in runs its own forward pass, on every token
    "Muon": {"muon": False},
    "head start": {"head_start": False},
}


class Outcome(NamedTuple):
    name: str
    steps: int
    loss: float
    baseline: float


def race(data: PackedCorpus, settings: Settings, seconds: float | None = None) -> list[Outcome]:
    """One run with every trick, and one without each. The models are thrown away."""
    budget = Budget(seconds=seconds or (0.5 if settings.preset == "quick" else 20))
    # The stock forward pass scores every token, which at `full` fits only a few blocks at a time.
    if settings.preset == "full":
        settings = replace(settings, batch_size=4, accumulation=1)
    settings = replace(settings, validation_tokens=16_000)
    return [run_without(trick, data, settings, budget) for trick in (None, *TRICKS)]


def run_without(
    trick: str | None, data: PackedCorpus, settings: Settings, budget: Budget
) -> Outcome:
    settings = replace(settings, **TRICKS[trick]) if trick else settings
    setup = set_up(data, settings, build_model(data, settings) if trick == "targets only" else None)
    steps, validation = trial(setup, budget).step, setup.validation
    name = f"without {trick}" if trick else "every trick"
    baseline = unigram_loss(data.train.token_counts, validation)
    return Outcome(name, steps, setup.engine.loss(validation), baseline)
