"""What a notebook shows while a model trains."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nbhelpers.display.markup import Markup, table
from nbhelpers.display.picture import BLUE, GREY, ORANGE, Picture, canvas


def loss_curve(history: Sequence[Mapping[str, Any]], baseline: float | None = None) -> Picture:
    """Loss against steps. The axis spans the whole budget, so the gap shows what is left."""
    figure, axes = canvas(layout="none")  # it is drawn often, and finding margins is half the work
    figure.subplots_adjust(0.09, 0.25, 0.98, 0.91)
    latest = history[-1]
    trained = [point for point in history if point["train_loss"] is not None]
    for points, key, label, colour in (
        (trained, "train_loss", "training text", ORANGE),
        (history, "validation_loss", "a sample of the validation text", BLUE),
    ):
        steps, losses = ([point[name] for point in points] for name in ("step", key))
        axes.plot(steps, losses, ".-", color=colour, label=label)
    if baseline is not None:
        axes.axhline(baseline, color=GREY, linestyle="--", label="token frequencies alone")
    done = latest["progress"]
    status = f"Step {latest['step']:,}, after {latest['seconds']:,.0f} s"
    if 0 < done < 0.97:
        status += f"; about {latest['seconds'] * (1 - done) / done:,.0f} s left"
    axes.set_xlim(0, 1.01 * latest["step"] / min(done, 1) if done else 1)
    axes.set(xlabel="step", ylabel=f"loss (nats{' a token' * bool(baseline)})", title=status)
    figure.legend(loc="lower center", ncols=3, frameon=False)
    first, last = history[0]["validation_loss"], latest["validation_loss"]
    return Picture(figure, f"Loss curves. Validation loss goes from {first:.2f} to {last:.2f}.")


def samples(history: Sequence[Mapping[str, Any]], count: int = 5) -> Markup:
    """What a model wrote at a few moments of its training, more of them early on."""
    numbers = np.unique(np.geomspace(1, len(history), count).round().astype(int) - 1)
    points = (history[number] for number in numbers)
    rows = ((f"{p['step']:,}", f"{p['validation_loss']:.2f}", p["sample"]) for p in points)
    return table(["Step", "Loss", "Sample"], rows)
