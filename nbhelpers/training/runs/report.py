"""A finished run, and what its numbers mean in plain words."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from nbhelpers.system.storage import short_path

# Closer to the baseline than this, a model still answers everything with the commonest tokens.
LEARNED_BELOW = 0.97
STILL_FALLING = 0.02  # the share of the loss that went in the second half of the run
MANY_PASSES = 10
NOISE = 0.02  # the share by which a loss on a sample can wander in the course of a run


@dataclass(frozen=True)
class Run:
    folder: Path
    metrics: dict[str, Any]
    _get_model: Callable[[], Any] = field(compare=False)

    @cached_property
    def model(self) -> Any:
        """The trained model. That of a reloaded run is read only now."""
        return self._get_model()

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
            other_scores(metrics),
            verdict(metrics),
            diagnosis(metrics),
            f"The model is in {short_path(self.model_folder)}",
        ]
        if metrics["ended_by"] == "time":
            same = f"STEPS = {metrics['steps']}, or --steps {metrics['steps']}"
            lines.insert(2, f"For as much training on any machine, use {same}.")
        return "\n".join(filter(None, lines))


def loss_ratio(metrics: dict[str, Any]) -> float:
    return float(metrics["validation_loss"] / metrics["unigram_loss"])


def effort(metrics: dict[str, Any]) -> str:
    return (
        f"Trained for {metrics['steps']:,} steps in {metrics['train_seconds']:,.0f} s: "
        f"{metrics['tokens']:,} tokens, or {metrics['passes']:.1f} passes over the text."
    )


def other_scores(metrics: dict[str, Any]) -> str:
    remarks = []
    if "perplexity" in metrics:
        remarks.append(
            f"That is a perplexity of {metrics['perplexity']:.1f}, "
            f"or {metrics['bits_per_byte']:.2f} bits per byte."
        )
    if (before := metrics["loss_before"]) is not None:
        worse = (
            ", so it got worse" if _has_risen(before, metrics["validation_loss"], metrics) else ""
        )
        remarks.append(f"Before this training the loss was {before:.3f}{worse}.")
    return " ".join(remarks)


def diagnosis(metrics: dict[str, Any]) -> str:
    """Whether more time or more text is what this model needs."""
    history = metrics["history"]
    middle = next(point for point in history if point["step"] >= metrics["steps"] / 2)
    late_gain = 1 - history[-1]["validation_loss"] / middle["validation_loss"]
    if (step := metrics["kept_step"]) < metrics["steps"]:
        kept = next(point for point in history if point["step"] == step)
        if _has_risen(kept["validation_loss"], history[-1]["validation_loss"], metrics):
            return (
                f"It overfitted: validation loss rose after step {step:,}, so the weights of that "
                "step were kept. More text would help, and more time would not."
            )
        return (
            f"Its validation loss has levelled off. The weights of step {step:,} were kept, as "
            "they scored a little better than the last, but by no more than chance could explain."
        )
    if metrics["passes"] < 2 or (late_gain > STILL_FALLING and metrics["passes"] < MANY_PASSES):
        return "It is undertrained: this text has more to teach it, so more time would help."
    if late_gain > STILL_FALLING:
        return "It was still improving, but on text it had seen many times. More text would help."
    return "Its validation loss has levelled off. More text would help more than more time."


def _has_risen(before: float, after: float, metrics: dict[str, Any]) -> bool:
    """Two models differ by about a nat on any one token, so few tokens prove little."""
    two_standard_errors = 2 / metrics["scored_tokens"] ** 0.5
    return bool(after - before > max(NOISE * before, two_standard_errors))


def verdict(metrics: dict[str, Any]) -> str:
    ratio = loss_ratio(metrics)
    if ratio < LEARNED_BELOW:
        return f"The model beats the frequency baseline: its loss is {ratio:.2f} of the baseline's."
    return (
        "The model is no better than token frequencies, so expect it to predict commas. "
        "It needs more training or more text."
    )


def against_baseline(metrics: dict[str, Any]) -> str:
    """For a fine-tuned model, by its main score."""
    name, (low, high) = next(iter(metrics["intervals"].items()))
    baseline = metrics["baseline"][name]
    outcome = "this test cannot tell it from the baseline"
    if not low <= baseline <= high:
        outcome = "it beats the baseline" if baseline < low else "the baseline is better"
    return f"The 95% interval of its {name} is {low:.1%} to {high:.1%}, so {outcome}."
