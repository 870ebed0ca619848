"""What each trick is worth to masked LM: the same training time, with one left out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from nbhelpers.blocks import PackedCorpus
from nbhelpers.evaluation import unigram_loss
from nbhelpers.objectives import mlm
from nbhelpers.objectives.attention import at_positions
from nbhelpers.settings import Settings
from nbhelpers.training import pretraining
from nbhelpers.training.timing import Countdown
from nbhelpers.training.torch_engine import TorchEngine

TRICKS = ("half precision", "targets only", "Muon", "head start")


class Lap(NamedTuple):
    name: str
    steps: int
    loss: float
    baseline: float


def race(data: PackedCorpus, settings: Settings, seconds: float | None = None) -> list[Lap]:
    """One lap with every trick, and one without each. The models are thrown away."""
    seconds = seconds or (0.5 if settings.preset == "quick" else 24)
    # The stock forward pass scores every token, which at `full` fits only a few blocks at a time.
    if settings.preset == "full":
        settings = replace(settings, batch_size=4, accumulation=1)
    settings = replace(settings, validation_tokens=16_000)
    return [lap(data, settings, seconds, without) for without in (None, *TRICKS)]


def lap(data: PackedCorpus, settings: Settings, seconds: float, without: str | None) -> Lap:
    settings = replace(
        settings,
        head_start=without != "head start",
        precision="fp32" if without == "half precision" else settings.precision,
    )
    logits = _stock_logits if without == "targets only" else mlm.target_logits
    engine = TorchEngine(mlm.build_model(data, settings), logits, settings, muon=without != "Muon")
    validation, clock = pretraining.validation_batch(data, settings), Countdown(seconds)
    engine.fit(pretraining.pretraining_task(data, settings, validation), clock)
    name = f"without {without}" if without else "every trick"
    baseline = unigram_loss(data.train.token_counts, validation)
    return Lap(name, clock.step, engine.loss(validation), baseline)


def _stock_logits(model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    return at_positions(model(batch["input_ids"]).logits, batch["positions"])
