"""Showing how training is going: a live plot in a notebook, and a bar in a terminal."""

import sys
from typing import Any

from tqdm import tqdm


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


class Progress:
    def __init__(self, baseline: float | None, done: float = 0.0, quiet: bool = False) -> None:
        self.baseline, self.quiet = baseline, quiet
        self.displays: list[Any] = []
        # The process's own stderr: under `nbhelpers run` that is the terminal, not the notebook.
        self.bar = tqdm(
            total=1.0,
            initial=done,
            file=sys.__stderr__,
            disable=quiet or None,
            smoothing=0,
            mininterval=0.5,
            bar_format="{percentage:3.0f}% |{bar:25}| {remaining} left{postfix}",
        )

    def advance(self, done: float) -> None:
        if not self.bar.disable:
            self.bar.update(min(done, 1.0) - self.bar.n)

    def report(self, history: list[dict[str, Any]]) -> None:
        if self.quiet:
            return
        latest = history[-1]
        status = f"step {latest['step']:,}, validation loss {latest['validation_loss']:.2f}"
        self.bar.set_postfix_str(status)
        if in_notebook():
            self._draw(history)
        elif self.bar.disable:  # a log file gets plain lines
            print(f"{latest['progress']:4.0%} {status}", file=sys.stderr, flush=True)

    def _draw(self, history: list[dict[str, Any]]) -> None:
        from IPython.display import display

        from nbhelpers.training.runs.live_plot import loss_curve, samples

        views: list[object] = [loss_curve(history, self.baseline)]
        if "sample" in history[-1]:
            views.append(samples(history[-1:]))
        if self.displays:
            for shown, view in zip(self.displays, views, strict=True):
                shown.update(view)
        else:
            self.displays = [display(view, display_id=True) for view in views]

    def close(self) -> None:
        self.bar.close()
