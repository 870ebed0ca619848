"""Figures for the lessons that open a transformer, and that experiment with one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from nbhelpers.display.picture import BLUE, COLOURS, GREY, ORANGE, Picture, as_label, canvas


def grids(tables: Mapping[str, Any], tokens: Sequence[str], across: str, down: str) -> Picture:
    """Square tables of numbers with a row and a column for each token."""
    side = min(4.4, 1.2 + 0.45 * len(tokens))
    figure, grid = canvas(0.6 + side * len(tables), side + 0.2, ncols=len(tables), squeeze=False)
    labels = list(map(as_label, tokens))
    for axes, (title, table) in zip(grid[0], tables.items(), strict=True):
        values = np.asarray(table, float)
        shades = (values - min(0, values.min())) / (np.ptp(np.append(values, 0)) or 1)
        axes.imshow(shades, cmap="Blues", vmin=0, vmax=1)
        style = ".0f" if (values == values.round()).all() else ".2f"
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if shades[row, column] > 0.6 else "black"
            axes.text(column, row, f"{value:{style}}", ha="center", va="center", c=colour, size=8)
        axes.set_xticks(range(len(labels)), labels, rotation=90)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(title=title, xlabel=across)
    grid[0, 0].set_ylabel(down)
    return Picture(
        figure, f"{'; '.join(tables)}: a row and a column for each of {len(tokens)} tokens."
    )


def block_diagram() -> Picture:
    figure, axes = canvas(7.5, 2.0)
    axes.set(xlim=(0, 15), ylim=(-0.7, 2.3))
    axes.axis("off")

    def arrow(start: tuple[float, float], end: tuple[float, float], **style: Any) -> None:
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": GREY, **style})

    def box(x: float, y: float, text: str, colour: str, shape: str = "round,pad=0.5") -> None:
        frame = {"boxstyle": shape, "fc": "white", "ec": colour, "lw": 1.5}
        axes.text(x, y, text, ha="center", va="center", bbox=frame)

    arrow((0.5, 0), (14.5, 0), linewidth=2)
    for x, norm, part, colour in (
        (1, "norm_1", "attend", BLUE),
        (7.5, "norm_2", "feed_forward", ORANGE),
    ):
        axes.plot([x, x, x + 6], [0, 1.5, 1.5], color=GREY, linewidth=1)
        arrow((x + 6, 1.55), (x + 6, 0.3))
        box(x + 1.4, 1.5, norm, GREY)
        box(x + 4.1, 1.5, part, colour)
        box(x + 6, 0, "+", GREY, "circle")
    for x in (0.2, 14.8):
        axes.text(x, 0, "x", ha="center", va="center", size=13)
    return Picture(
        figure, "x runs straight through a block. Attention, then feed-forward, adds to it."
    )


def surprises(tokens: Sequence[str], by_model: Mapping[str, Any]) -> Picture:
    """Each model's loss at each token of a text."""
    figure, axes = canvas(8.0, 3.0)
    width = 0.8 / len(by_model)
    for number, (name, nats) in enumerate(by_model.items()):
        places = np.arange(len(tokens)) + (number + 0.5) * width - 0.4
        colour = BLUE if number == len(by_model) - 1 else "#BBBBBB"
        axes.bar(places, nats, width, color=colour, label=f"{name}: mean {np.mean(nats):.2f}")
    axes.set_xticks(range(len(tokens)), list(map(as_label, tokens)), rotation=60)
    axes.set_ylabel("surprise (nats)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    means = (f"{name} {np.mean(nats):.2f}" for name, nats in by_model.items())
    return Picture(figure, f"Surprise at each token. Means: {', '.join(means)}.")


def steps(losses: Sequence[float], levels: Mapping[str, float]) -> Picture:
    """The loss of each step's batch, and some levels to hold it against."""
    figure, axes = canvas()
    axes.plot(range(1, len(losses) + 1), losses, color=ORANGE, label="each step's batch")
    for dashes, (name, level) in zip((":", "--", "-."), levels.items(), strict=False):
        axes.axhline(level, color=GREY, linestyle=dashes, label=name)
    axes.set(xlabel="step", ylabel="loss (nats a token)")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return Picture(figure, f"The loss goes from {losses[0]:.2f} to {losses[-1]:.2f}.")


def trend(
    losses: Mapping[float, Sequence[float]],
    across: str,
    marked: Mapping[str, tuple[float, float]] | None = None,
) -> Picture:
    """A dot for each run and a line through the means, on logarithmic axes."""
    figure, axes = canvas()
    places, marked = sorted(losses), marked or {}
    axes.loglog(places, [np.mean(losses[x]) for x in places], color=BLUE)
    dots = [(x, y) for x in places for y in losses[x]]
    axes.scatter(*zip(*dots, strict=True), color=BLUE, s=18, label="a run")
    for colour, shape, (name, point) in zip(COLOURS[1:], "xo", marked.items(), strict=False):
        axes.scatter(*point, color=colour, marker=shape, s=60, label=f"{name}: {point[1]:.2f}")
    for x, y in list(marked.values())[:1]:  # the line goes on to the first
        axes.plot([places[-1], x], [np.mean(losses[places[-1]]), y], "--", color=ORANGE)
    ticks = sorted({*places, *(x for x, _ in marked.values())})
    axes.set_xticks(ticks, [f"{x:g}" for x in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(6))
    axes.yaxis.set_major_formatter(ScalarFormatter())
    axes.minorticks_off()
    axes.set(xlabel=across, ylabel="validation loss")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    means = [f"{x:g}: {np.mean(losses[x]):.2f}" for x in places]
    means += [f"{name} at {x:g}: {y:.2f}" for name, (x, y) in marked.items()]
    return Picture(figure, f"Validation loss against {across}. {'; '.join(means)}.")
