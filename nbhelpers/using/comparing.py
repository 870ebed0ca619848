"""Finished runs side by side: what differed, and whether it mattered."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nbhelpers.display import markup
from nbhelpers.display.picture import COLOURS, Picture, as_label, canvas
from nbhelpers.errors import NbhelpersError
from nbhelpers.setting_types import as_text
from nbhelpers.training.runs.finished import Finished, read_finished


@dataclass(frozen=True)
class Group:
    """Runs that differ only in their seed."""

    name: str
    runs: list[Finished]

    def values(self, measure: str) -> np.ndarray:
        return np.array([run.figures[measure] for run in self.runs])


@dataclass(frozen=True, repr=False)
class Comparison:
    groups: list[Group]

    @property
    def differing(self) -> list[str]:
        shown = [group.runs[0].shown for group in self.groups]
        names = dict.fromkeys(name for each in shown for name in each)
        found = [name for name in names if len({str(each.get(name)) for each in shown}) > 1]
        explained = {"vocab_size", "corpus", "objective", "start_from"} & set(found)
        return [name for name in found if name != "tokenizer" or not explained]

    @property
    def verdicts(self) -> list[str]:
        """The best group is held against each other, if all were asked the same questions."""
        if len(self.groups) < 2:
            return []
        if not (measure := self._common_measure()):
            return ["These runs were scored on different questions, so they cannot be ranked."]
        sign = 1 if measure in ("loss", "bits a byte") else -1
        best, *others = sorted(self.groups, key=lambda group: sign * group.values(measure).mean())
        said = [self._verdict(best, other, measure) for other in others]
        if measure == "bits a byte":
            said.insert(0, "Their losses do not compare, but their bits a byte do.")
        if all(len(group.runs) == 1 for group in self.groups):
            said.append(
                "With one seed each, that may be chance. Add runs with other seeds to tell."
            )
        return said

    def _common_measure(self) -> str | None:
        first, *others = (group.runs[0].questions for group in self.groups)
        shared = (name for name in first if all(o.get(name) == first[name] for o in others))
        return next(shared, None)

    def _verdict(self, best: Group, other: Group, measure: str) -> str:
        """Student's t, at 95%, with the spread of all groups pooled."""
        from scipy.stats import t

        gap = abs(best.values(measure).mean() - other.values(measure).mean())
        said = f"{best.name} is ahead of {other.name} by {gap:.3f} in {measure}"
        if not (freedom := sum(len(group.runs) - 1 for group in self.groups)):
            return f"{said}."
        squares = sum(group.values(measure).var() * len(group.runs) for group in self.groups)
        error = np.sqrt(squares / freedom * (1 / len(best.runs) + 1 / len(other.runs)))
        chance = t.ppf(0.975, freedom) * error
        if gap <= chance:
            return f"{said}, which is within the spread of seeds: chance can give {chance:.3f}."
        return f"{said}, which is more than the {chance:.3f} that chance can give."

    def _table(self) -> markup.Markup:
        rows, differing = [], self.differing
        for group in self.groups:
            first = group.runs[0]
            row = {"run": group.name, "seeds": ", ".join(str(run.seed) for run in group.runs)}
            row |= {name: as_text(first.shown.get(name)) for name in differing}
            for measure in first.figures:
                values = group.values(measure)
                spread = f" ± {values.std(ddof=1):.3f}" if len(values) > 1 else ""
                row[measure] = f"{values.mean():.3f}{spread}"
            row["steps"] = f"{np.mean([run.metrics['steps'] for run in group.runs]):,.0f}"
            row["seconds"] = f"{np.mean([run.metrics['train_seconds'] for run in group.runs]):,.0f}"
            rows.append(row)
        return markup.with_notes(markup.table_of(rows), self.verdicts)

    def plot(self) -> Picture:
        """Every run's curve, against steps and against time. A group has one colour."""
        figure, grid = canvas(8.0, 3.3 + 0.2 * ((len(self.groups) + 2) // 3), ncols=2, sharey=True)
        for number, group in enumerate(self.groups):
            dashes = ("-", "--", ":")[number // len(COLOURS) % 3]
            style = {"color": COLOURS[number % len(COLOURS)], "linestyle": dashes}
            for run in group.runs:
                history = run.metrics["history"]
                for axes, key in zip(grid, ("step", "seconds"), strict=True):
                    points = [(point[key], point["validation_loss"]) for point in history]
                    [line] = axes.plot(*zip(*points, strict=True), **style)
            line.set_label(" " + as_label(group.name))  # matplotlib hides one that starts with _
        grid[0].set(xlabel="step", ylabel="loss on a held-out sample")
        grid[1].set_xlabel("seconds of training")
        if self._common_measure() in (None, "bits a byte"):
            figure.suptitle("These losses do not compare: read each curve on its own", size=11)
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        return Picture(figure, f"Loss curves of {', '.join(group.name for group in self.groups)}.")

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()


def compare(*runs: Any, plot: str | os.PathLike[str] | None = None) -> Comparison:
    """Runs, their folders, or lists of them. A dict gives each run or list a name."""
    named = runs[0].items() if runs and isinstance(runs[0], Mapping) else [("", list(runs))]
    pooled: dict[tuple[str, str], dict[Any, Finished]] = defaultdict(dict)
    for name, given in named:
        for run in map(read_finished, _flattened(given)):
            # Code has no fingerprint, so only a name can say that two runs had the same.
            alone = str(run.folder.resolve()) if run.has_own_parts and not name else ""
            pooled[str(name), run.recipe + alone].setdefault((run.seed, run.metrics["steps"]), run)
    if not pooled:
        raise NbhelpersError("There are no runs to compare.")
    groups = [(name, list(each.values())) for (name, _), each in pooled.items()]
    names = [name or each[0].name for name, each in groups]
    distinct = [f"{x} ({n})" if names.count(x) > 1 else x for n, x in enumerate(names, 1)]
    comparison = Comparison([Group(n, each) for n, (_, each) in zip(distinct, groups, strict=True)])
    if plot:
        comparison.plot().save(Path(plot).expanduser())
    return comparison


def _flattened(given: Any) -> list[Any]:
    if not isinstance(given, list | tuple):
        return [getattr(given, "folder", given)]
    return [run for each in given for run in _flattened(each)]
