"""The lessons' figures."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from transformers import PreTrainedTokenizerFast

from nbhelpers.decoding import Strategy
from nbhelpers.display.picture import BLUE, GREY, ORANGE, Picture, as_label, canvas
from nbhelpers.tokenizer import readable_tokens
from nbhelpers.tokenizer.styles import special_ids
from nbhelpers.training.runs.live_plot import loss_curve as loss_curve


def token_frequencies(tokenizer: PreTrainedTokenizerFast, counts: np.ndarray) -> Picture:
    """The commonest ordinary tokens, and how much of the text the first n of them cover."""
    counts = np.where(np.isin(np.arange(len(counts)), special_ids(tokenizer)), 0, counts)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shares = counts[order] / counts.sum()
    names = readable_tokens(tokenizer, order[:10])
    figure, (top, covered) = canvas(ncols=2)
    top.barh(range(len(names)), shares[:10], tick_label=list(map(as_label, names)), color=BLUE)
    top.invert_yaxis()
    top.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    top.set(title="The commonest tokens", xlabel="share of the text")
    covered.semilogx(np.arange(1, len(shares) + 1), shares.cumsum(), color=BLUE)
    covered.yaxis.set_major_formatter(PercentFormatter(1))
    covered.set(title="Text covered by the first n", xlabel="n", ylim=(0, 1.02))
    covered.grid(alpha=0.3)
    half = int(np.searchsorted(shares.cumsum(), 0.5)) + 1
    return Picture(figure, f"Token frequencies. The commonest {half} tokens make half the text.")


def attention_heads(weights: np.ndarray, tokens: Sequence[str]) -> Picture:
    """Up to four heads of one layer: each row shows where that token looks."""
    heads = weights[:4]
    figure, grid = canvas(8.0, 2.7, ncols=len(heads), sharey=True, squeeze=False)
    labels = list(map(as_label, tokens))
    for number, (axes, head) in enumerate(zip(grid[0], heads, strict=True), 1):
        axes.imshow(head, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=8)
        axes.set_yticks(range(len(labels)), labels, fontsize=8)
        axes.set_title(f"head {number}", fontsize=10)
    figure.supylabel("this token …", fontsize=10)
    figure.supxlabel("… looks at this one", fontsize=10)
    return Picture(figure, f"Attention weights of {len(heads)} heads over {len(labels)} tokens.")


def visibility(
    masks: Mapping[str, np.ndarray], tokens: Sequence[str], rows: Sequence[str] | None = None
) -> Picture:
    """Masks side by side. A filled square: the row's token may look at the column's."""
    size = (1.2 + 3.1 * len(masks), 1.8 + 0.3 * len(rows or tokens))
    figure, grid = canvas(*size, ncols=len(masks), sharey=True, squeeze=False)
    for axes, (title, mask) in zip(grid[0], masks.items(), strict=True):
        shown = np.asarray(mask, float)
        axes.pcolormesh(shown, cmap=ListedColormap(["#EEEEEE", BLUE]), vmin=0, vmax=1, ec="white")
        columns = list(map(as_label, tokens))
        axes.set_xticks(np.arange(len(tokens)) + 0.5, columns, rotation=90)
        axes.set_yticks(np.arange(len(shown)) + 0.5, list(map(as_label, rows or tokens)))
        axes.set(title=title, aspect="equal", ylim=(len(shown), 0), xlabel="… may look at these")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    grid[0, 0].set_ylabel("this place …")
    key = [Patch(color=BLUE, label="may look"), Patch(color="#DDDDDD", label="hidden")]
    figure.legend(handles=key, loc="outside lower center", ncols=2, frameon=False)
    counts = (
        f"{name}: {np.count_nonzero(mask)} of {np.size(mask)}" for name, mask in masks.items()
    )
    return Picture(figure, f"Which token may look at which. Filled squares, {'; '.join(counts)}.")


def next_token_choices(
    tokenizer: PreTrainedTokenizerFast, logits: np.ndarray, strategies: Mapping[str, Strategy]
) -> Picture:
    """The likeliest next tokens under each strategy, and what is left for all the others."""
    likeliest = np.argsort(-np.asarray(logits))[:8]
    names = [*map(as_label, readable_tokens(tokenizer, likeliest)), "all others"]
    figure, grid = canvas(8.0, 3.0, ncols=len(strategies), sharex=True, sharey=True, squeeze=False)
    rests = []
    for axes, (title, strategy) in zip(grid[0], strategies.items(), strict=True):
        shares = strategy.probabilities(logits)[likeliest]
        rests.append(f"{title}: {abs(1 - shares.sum()):.0%}")
        colours = [BLUE] * len(shares) + [ORANGE]
        axes.barh(range(len(names)), [*shares, 1 - shares.sum()], color=colours, tick_label=names)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_title(title, fontsize=10)
    grid[0, 0].invert_yaxis()
    figure.supxlabel("chance of being the next token", fontsize=10)
    return Picture(figure, f"Next-token chances. Outside the top eight, {'; '.join(rests)}.")


def laps(results: Sequence[tuple[str, int, float, float]]) -> Picture:
    """The steps and the loss of equally long runs. The first is the one to compare with."""
    names, steps, losses, baselines = zip(*results, strict=True)
    figure, (left, right) = canvas(8.0, 2.6, ncols=2, sharey=True)
    colours = [BLUE] + ["#BBBBBB"] * (len(names) - 1)
    for axes, values, style in ((left, steps, "{:,.0f}"), (right, losses, "{:.2f}")):
        bars = axes.barh(names, values, color=colours)
        axes.bar_label(bars, fmt=style, padding=4, bbox={"color": "white", "pad": 1})
        axes.margins(x=0.15)
    right.axvline(baselines[0], color=GREY, linestyle="--")
    right.text(baselines[0], -0.7, "frequency baseline", color=GREY, ha="center", va="bottom")
    left.invert_yaxis()
    left.set_xlabel("steps taken")
    right.set_xlabel("validation loss (lower is better)")
    said = (f"{name}: {count:,} steps, loss {loss:.2f}" for name, count, loss, _ in results)
    return Picture(figure, f"Equally long runs. {'; '.join(said)}.")


def probe_scores(scores: Mapping[str, Mapping[str, float]]) -> Picture:
    """For each model and probe, how often the grammatical sentence was preferred."""
    figure, axes = canvas(height=2.8)
    thickness = 0.8 / len(scores)
    probes = list(next(iter(scores.values())))
    for number, (model, by_probe) in enumerate(scores.items()):
        places = np.arange(len(probes)) + (number + 0.5) * thickness - 0.4
        colour = BLUE if number == len(scores) - 1 else ("#BBBBBB", ORANGE)[number % 2]
        bars = axes.barh(places, list(by_probe.values()), thickness, color=colour, label=model)
        axes.bar_label(
            bars, fmt="{:.0%}", padding=-30, color="white" if colour == BLUE else "black"
        )
    axes.axvline(0.5, color=GREY, linestyle="--", label="chance")
    axes.set_yticks(range(len(probes)), probes)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1), xlabel="pairs in which the right sentence is more probable")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    results = (f"{m}, {p}: {s:.0%}" for m, by_probe in scores.items() for p, s in by_probe.items())
    return Picture(figure, f"Grammar probes. {'; '.join(results)}.")
