"""A finished run, and what its numbers mean in plain words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbhelpers.storage import short_path

# Closer to the baseline than this, a model still answers everything with the commonest tokens.
LEARNED_BELOW = 0.97


@dataclass(frozen=True)
class Run:
    folder: Path
    metrics: dict[str, Any]

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def beats_baseline(self) -> bool:
        return loss_ratio(self.metrics) < LEARNED_BELOW

    def __repr__(self) -> str:
        metrics = self.metrics
        lines = [
            metrics["corpus_notice"],
            effort(metrics),
            f"Validation loss {metrics['validation_loss']:.3f}, "
            f"against {metrics['unigram_loss']:.3f} from token frequencies alone.",
            verdict(metrics),
            f"The model is in {short_path(self.model_folder)}",
        ]
        if metrics["ended_by"] == "time":
            lines.insert(2, f"For as much training on any machine, use --steps {metrics['steps']}.")
        return "\n".join(filter(None, lines))


def loss_ratio(metrics: dict[str, Any]) -> float:
    return float(metrics["validation_loss"] / metrics["unigram_loss"])


def effort(metrics: dict[str, Any]) -> str:
    return (
        f"Trained for {metrics['steps']:,} steps in {metrics['train_seconds']:,.0f} s: "
        f"{metrics['tokens']:,} tokens, or {metrics['passes']:.1f} passes over the text."
    )


def verdict(metrics: dict[str, Any]) -> str:
    ratio = loss_ratio(metrics)
    if ratio < LEARNED_BELOW:
        return f"The model beats the frequency baseline: its loss is {ratio:.2f} of the baseline's."
    return (
        "The model is no better than token frequencies, so expect it to predict commas. "
        "It needs more training or more text."
    )
