"""Figures for the lessons that put a model to work."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from nbhelpers.display.picture import BLUE, GREEN, GREY, ORANGE, Picture, as_label, canvas
from nbhelpers.qa.squad import Question, squad_scores
from nbhelpers.tagging.scoring import Scores


def shares(values: Mapping[str, float], what: str) -> Picture:
    """A bar for each name, with the last one picked out."""
    figure, axes = canvas(height=0.9 + 0.4 * len(values))
    colours = ["#BBBBBB"] * (len(values) - 1) + [BLUE]
    bars = axes.barh(list(map(as_label, values)), list(values.values()), color=colours)
    axes.bar_label(bars, fmt="{:.1%}", padding=3)
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlim=(0, 1.1), xlabel=what, xticks=np.linspace(0, 1, 6))
    return Picture(figure, f"{what}: {'; '.join(f'{k} {v:.1%}' for k, v in values.items())}.")


def confusion(scores: Scores, what: str = "tag") -> Picture:
    """Counts, shaded by their share of the row. Only the 20 commonest tags are shown."""
    counts, tags = scores.confusion[:20, :20], list(map(as_label, scores.tags[:20]))
    rows = counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure, axes = canvas(6.0, 5.4 if len(tags) > 7 else 4.4)
    axes.imshow(rows, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if rows[row, column] > 0.6 else "black"
        axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=8)
    axes.set_xticks(range(len(tags)), tags, rotation=90)
    axes.set_yticks(range(len(tags)), tags)
    axes.set(xlabel=f"predicted {what}", ylabel=f"right {what}")
    return Picture(figure, f"Confusion matrix, with {scores.accuracy:.0%} on the diagonal.")


def thresholds(
    questions: Sequence[Question], best: Sequence[str], margins: Sequence[float]
) -> Picture:
    """F1 as the no-answer threshold moves, for questions with and without an answer."""
    steps = np.linspace(min(margins) - 0.1, max(margins), 40)
    right, declined = (
        np.array(
            [squad_scores([q], [text])["F1"] for q, text in zip(questions, texts, strict=True)]
        )
        for texts in (best, [""] * len(best))
    )
    f1 = np.where(np.array(margins) > steps[:, None], right, declined)
    answerable = np.array([bool(question.answers) for question in questions])
    figure, axes = canvas()
    for label, colour, chosen in (
        ("has an answer", GREEN, answerable),
        ("has none", ORANGE, ~answerable),
        ("all questions", GREY, np.ones_like(answerable)),
    ):
        if chosen.any():
            axes.plot(steps, f1[:, chosen].mean(axis=1), color=colour, label=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="threshold: how far a span must beat “no answer”", ylabel="F1", ylim=(0, 1.02))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return Picture(figure, f"F1 against the threshold. Overall it peaks at {f1.mean(1).max():.0%}.")
