"""One run from start to finish, whether it is new, interrupted or already done."""

import math
from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from platform import python_version
from typing import Any

from nbhelpers import __version__
from nbhelpers.errors import DivergedError, NbhelpersError
from nbhelpers.models.saving import keep_config, load_saved_weights, save_stock, save_weights_alone
from nbhelpers.system import versions
from nbhelpers.system.model_files import read_config
from nbhelpers.system.storage import read_json, short_path, write_json
from nbhelpers.tokenizer import save_tokenizer
from nbhelpers.training.budget import Budget
from nbhelpers.training.engines import Engine
from nbhelpers.training.loop import train_loop
from nbhelpers.training.runs.checkpoints import Checkpoints, newest_whole, restore
from nbhelpers.training.runs.folder import RunFolder
from nbhelpers.training.runs.progress import in_notebook
from nbhelpers.training.runs.scores import Scores
from nbhelpers.training.runs.stopping import StopRequests
from nbhelpers.training.task import State, Task

type Metrics = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """What a kind of run writes, beside what every run does."""

    measure: Callable[[Metrics], Metrics]
    card: Callable[[Metrics], str]
    tokenizer: Any
    is_stock: bool = True
    start: Path | None = None  # the model folder whose config is kept
    origin: dict[str, Any] = field(default_factory=dict)

    def config(self, model: Any) -> dict[str, Any] | None:
        if self.start:
            return read_config(self.start)
        return model.config.to_dict() if self.is_stock else None

    def write_model(self, model: Any, folder: Path) -> None:
        (save_stock if self.is_stock else save_weights_alone)(model, folder)
        if self.start:
            keep_config(self.start, folder)
        save_tokenizer(self.tokenizer, folder)


def run_to_end(
    engine: Engine, task: Task, budget: Budget, folder: RunFolder, results: Results
) -> tuple[Metrics, Callable[[], Any]]:
    """Train what is left and write the results. Return the metrics, and a way to get the model."""
    folder.check()
    if engine.share(folder.request) != folder.request:
        raise NbhelpersError("This process has other text or settings than the main process.")
    if engine.share(folder.finished):
        recalled = _recall(folder, aloud=engine.is_main and not task.quiet)
        return recalled, partial(load_saved_weights, engine.model, folder.model)

    metrics: Metrics = {}
    with folder.claimed(results.origin) if engine.is_main else nullcontext():
        checkpoint = engine.share(newest_whole(folder) if engine.is_main else None)
        state, best_weights = restore(engine, checkpoint) if checkpoint else (State(), {})
        if engine.is_main:
            folder.set_damaged_result_aside(can_rebuild=bool(checkpoint))
            folder.write_once(folder.tokenizer, partial(save_tokenizer, results.tokenizer))
            opening = f"Resuming from step {state.step:,}" if checkpoint else "Starting a new run"
            said = f"{opening} in {folder}: {_describe(budget)}, on {engine.hardware}."
            if not task.quiet:
                print(said, flush=True)
            scores = Scores(engine, task, budget, state)
            scores.best_weights = best_weights
            _train_and_save(scores, folder, results)
            metrics = _write_results(scores, folder, results)
        else:
            with StopRequests() as stop:  # torchrun passes a signal on to every process
                train_loop(engine, task, budget, state)
            if stop():
                stop.obey()
    model = engine.model
    return engine.share(metrics), lambda: model


def _train_and_save(scores: Scores, folder: RunFolder, results: Results) -> None:
    engine, state = scores.engine, scores.state
    checkpoints = Checkpoints(folder, scores, results.config(engine.model))
    try:
        with closing(scores), StopRequests() as stop:
            scores.begin()
            train_loop(engine, scores.task, scores.budget, state, scores, checkpoints, stop)
            if not stop():
                scores.finish()
            checkpoints.save()
    except DivergedError as error:
        raise DivergedError(f"{error}{_rescue(engine, folder, results)}") from None
    if stop():
        print(f"Stopped at step {state.step:,}. Run this again to continue.", flush=True)
        stop.obey()


def _write_results(scores: Scores, folder: RunFolder, results: Results) -> Metrics:
    engine, state = scores.engine, scores.state
    metrics = results.measure(
        {
            "steps": state.step,
            "kept_step": scores.go_back_to_best(),
            "loss_before": state.loss_before,
            "passes": state.step / scores.task.steps_per_pass,
            "train_seconds": state.seconds,
            "ended_by": "steps" if state.step >= scores.budget.steps else "time",
            "parameters": engine.parameter_count(),
            "hardware": str(engine.hardware),
            "gpu": engine.hardware.gpu,
        }
    )
    metrics |= {
        "versions": _versions(),
        "history_baseline": scores.task.baseline,
        "history": state.history,
    }

    def write(model_folder: Path) -> None:
        results.write_model(engine.model, model_folder)
        (model_folder / "README.md").write_text(results.card(metrics), encoding="utf-8")

    folder.write_once(folder.model, write)
    write_json(folder.metrics, metrics)
    return metrics


def _rescue(engine: Engine, folder: RunFolder, results: Results) -> str:
    """Turn the last good checkpoint into a model folder, since resuming would diverge again."""
    if not results.is_stock or not (checkpoint := newest_whole(folder)):
        return ""
    engine.load_state(checkpoint)
    rescued = folder.path / f"last-good-{checkpoint.name}"
    folder.write_once(rescued, partial(results.write_model, engine.model))
    return f" To keep what it had learned, add --from {short_path(rescued)}"


def _recall(folder: RunFolder, aloud: bool) -> Metrics:
    metrics: Metrics = read_json(folder.metrics)
    if aloud:
        print(f"This run is already finished, so it was reloaded from {folder}.")
        if folder.request.get("own_parts"):
            print("Changes to your own code cannot be seen. To try one, name another folder.")
        if in_notebook():
            from IPython.display import display

            from nbhelpers.training.runs.live_plot import loss_curve

            print("To change a choice, run the cell that sets it, and then the cells after it.")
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
