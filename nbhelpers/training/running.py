"""One run from start to finish, whether it is new, interrupted or already done."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from platform import python_version
from typing import Any

from transformers import PreTrainedTokenizerFast

from nbhelpers import __version__, versions
from nbhelpers.errors import DivergedError, NbhelpersError
from nbhelpers.storage import read_json, short_path, write_json
from nbhelpers.tokenizer import save_tokenizer
from nbhelpers.training.budget import Budget
from nbhelpers.training.folder import RunFolder
from nbhelpers.training.progress import in_notebook
from nbhelpers.training.supervisor import Supervisor
from nbhelpers.training.task import Engine, Task

Metrics = dict[str, Any]


def run_to_end(
    engine: Engine,
    task: Task,
    budget: Budget,
    folder: RunFolder,
    measure: Callable[[Metrics], Metrics],
    tokenizer: PreTrainedTokenizerFast,
    model_card: Callable[[Metrics], str],
) -> Metrics:
    """Train what is left, let `measure` add to the metrics, and write the model folder."""
    folder.check()
    if engine.share(folder.request) != folder.request:
        raise NbhelpersError("This process has other text or settings than the main process.")
    if engine.share(folder.finished):
        return _recall(folder, engine.is_main)

    with folder.claimed() if engine.is_main else nullcontext():
        supervisor = Supervisor(engine, task, budget, folder)
        if checkpoint := engine.share(folder.newest_checkpoint()):
            supervisor.restore(checkpoint)
        if engine.is_main:
            folder.write_once(folder.tokenizer, partial(save_tokenizer, tokenizer))
            step = supervisor.step
            opening = f"Resuming from step {step:,}" if checkpoint else "Starting a new run"
            print(f"{opening} in {folder}: {_describe(budget)}, on {engine.hardware}.", flush=True)
        try:
            state = supervisor.train()
        except DivergedError as error:
            advice = _rescue(engine, folder, tokenizer)
            raise DivergedError(f"{error}{advice}") from None

        metrics: Metrics = {}
        if engine.is_main:
            metrics = measure(
                {
                    "steps": state.step,
                    "kept_step": supervisor.go_back_to_best(),
                    "loss_before": state.loss_before,
                    "passes": state.step / task.steps_per_pass,
                    "train_seconds": state.seconds,
                    "ended_by": "steps" if state.step >= budget.steps else "time",
                    "parameters": engine.parameter_count(),
                    "hardware": str(engine.hardware),
                    "gpu": engine.hardware.gpu,
                }
            )
            metrics |= {
                "versions": _versions(),
                "history_baseline": task.baseline,
                "history": state.history,
            }

            def write(model_folder: Path) -> None:
                engine.export(model_folder)
                save_tokenizer(tokenizer, model_folder)
                (model_folder / "README.md").write_text(model_card(metrics), encoding="utf-8")

            folder.write_once(folder.model, write)
            write_json(folder.metrics, metrics)
    return engine.share(metrics)


def _rescue(engine: Engine, folder: RunFolder, tokenizer: PreTrainedTokenizerFast) -> str:
    """Turn the last good checkpoint into a model folder, since resuming would diverge again."""
    if not (checkpoint := folder.newest_checkpoint()):
        return ""
    engine.load_state(checkpoint)
    rescued = folder.path / f"last-good-{checkpoint.name}"
    folder.write_once(rescued, lambda path: engine.export(save_tokenizer(tokenizer, path)))
    return f" To keep what it had learned, add --from {short_path(rescued)}"


def _recall(folder: RunFolder, aloud: bool) -> Metrics:
    metrics: Metrics = read_json(folder.metrics)
    if aloud:
        print(f"This run is already finished, so it was reloaded from {folder}.")
        if in_notebook():
            from IPython.display import display

            from nbhelpers.views.plots import loss_curve

            display(loss_curve(metrics["history"], metrics["history_baseline"]))
    return metrics


def _describe(budget: Budget) -> str:
    limits = []
    if math.isfinite(budget.seconds):
        limits.append(f"{budget.seconds / 60:g} minute{'s' * (budget.seconds != 60)}")
    if math.isfinite(budget.steps):
        limits.append(f"{budget.steps:,} steps")
    return " or ".join(limits) + (" (whichever ends first)" if len(limits) > 1 else "")


def _versions() -> dict[str, str]:
    found = {name: version for name in versions.MAIN if (version := versions.installed(name))}
    return {"python": python_version(), "nbhelpers": __version__, **found}
