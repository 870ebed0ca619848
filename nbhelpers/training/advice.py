"""What size of model suits this corpus, this budget and this machine."""

import json
from dataclasses import dataclass
from typing import Any

from nbhelpers.blocks import PackedCorpus
from nbhelpers.setting_types import Settings
from nbhelpers.training.budget import Budget
from nbhelpers.training.setting_up import set_up
from nbhelpers.training.trials import seconds_a_step

SHAPES = ((2, 64), (2, 96), (2, 128), (2, 192), (4, 256), (6, 384), (8, 512), (12, 768))
# A rule of thumb, below the 20 of large models since half of a small one is its embeddings.
TARGETS_A_PARAMETER = 1
WORTH_SHRINKING = 1.5  # a smaller model is better only if it gets this many times the steps
USEFUL_PASSES = 20  # further ones are no reason for a larger model


@dataclass(frozen=True)
class Advice:
    seconds_a_step: float
    passes_now: float
    changes: dict[str, Any]  # for choose_settings; empty if the size is right as it is
    passes_then: float

    def __repr__(self) -> str:
        measured = (
            f"A step takes {self.seconds_a_step:.3f} s here, so this budget makes about "
            f"{self.passes_now:.1f} passes over the text."
        )
        if not self.changes:
            return f"{measured}\nThis size of model suits that."
        listed = json.dumps(self.changes)
        return (
            f"{measured}\nA model of {self.changes['layers']} layers and width "
            f"{self.changes['width']} would suit it better, at about {self.passes_then:.1f} "
            f"passes. Its settings are:\n{listed}"
        )


def advise(data: PackedCorpus, settings: Settings) -> Advice:
    """Time a few steps of a throwaway model. Nothing is written."""
    setup = set_up(data, settings)
    return suggest(settings, len(data.tokenizer), setup.task.steps_per_pass, seconds_a_step(setup))


def suggest(settings: Settings, vocab_size: int, steps_per_pass: float, seconds: float) -> Advice:
    """The largest shape that gets enough targets, if a step's time grows with the parameters."""
    budget, now = Budget.of(settings, steps_per_pass), (settings.layers, settings.width)
    widening = settings.feed_forward / settings.width

    def parameters(layers: int, width: int) -> float:
        return vocab_size * width + layers * (4 + 2 * widening) * width**2

    def steps(shape: tuple[int, int]) -> float:
        return min(budget.steps, budget.seconds / seconds * parameters(*now) / parameters(*shape))

    def targets(shape: tuple[int, int]) -> float:
        useful = min(steps(shape), USEFUL_PASSES * steps_per_pass)
        share = 1 if settings.objective == "clm" else settings.target_rate
        return useful * settings.batch_size * settings.block_size * share

    fed = [shape for shape in SHAPES if targets(shape) >= TARGETS_A_PARAMETER * parameters(*shape)]
    best = max(fed, default=SHAPES[0])
    if settings.start_from or (best < now and targets(best) < WORTH_SHRINKING * targets(now)):
        best = now
    layers, width = best
    changes = {
        "layers": layers,
        "width": width,
        "heads": max(4, width // 64),
        "feed_forward": round(widening * width),
        "learning_rate": round(min(8e-3, settings.learning_rate * settings.width / width), 5),
    }
    passes_now, passes_then = (steps(shape) / steps_per_pass for shape in (now, best))
    return Advice(seconds, passes_now, changes if best != now else {}, passes_then)
