"""Fine-tuning: labelled rows and a pretrained model in, a run folder out. The engine is shared."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch

from nbhelpers.batches import Batch
from nbhelpers.evaluation.intervals import Figure
from nbhelpers.models.calling import Logits
from nbhelpers.models.configs import dropout_options, sizes_of
from nbhelpers.padding import pad_rows
from nbhelpers.pretrained import load_pretrained
from nbhelpers.setting_types import TrainingSettings
from nbhelpers.system import torch_hardware as hardware
from nbhelpers.system.model_files import ModelName, model_folder, read_config
from nbhelpers.system.storage import short_path
from nbhelpers.training.budget import Budget
from nbhelpers.training.engines.torch_engine import TorchEngine
from nbhelpers.training.running import Metrics, Results, run_to_end
from nbhelpers.training.runs.card import fine_tuned_card
from nbhelpers.training.runs.folder import RunFolder
from nbhelpers.training.runs.report import Run, against_baseline
from nbhelpers.training.task import Task

MONITOR_ROWS = 32
PREDICTED_TOKENS = 1024  # in one batch


@dataclass(frozen=True)
class Job:
    """What differs between tagging, classifying and question answering."""

    name: str
    lesson: str
    collate: Callable[[Sequence[Any]], Batch]
    logits: Logits
    scores: Callable[[Any], dict[str, Figure]]  # of a model, on the held-out rows
    baseline: Callable[[], dict[str, Figure]]  # the same, of something far simpler
    baseline_name: str
    has_targets: Callable[[Any], object] = lambda row: True
    usage: str = ""  # for the card
    left_out: int = 0  # test examples that training has too


class FineTunedRun(Run):
    @property
    def score(self) -> float:
        """The main one of its scores, which are listed with that first."""
        return float(next(iter(self.metrics["scores"].values())))

    def __repr__(self) -> str:
        metrics = self.metrics
        scores, baseline = (
            ", ".join(f"{name} {score:.1%}" for name, score in metrics.get(key, {}).items())
            for key in ("scores", "baseline")
        )
        lines = [
            f"Trained for {metrics['steps']:,} steps in {metrics['train_seconds']:,.0f} s, or "
            f"{metrics['passes']:.1f} passes. On the held-out data: {scores}.",
            baseline and f"The baseline, {metrics['baseline_name']}: {baseline}.",
            baseline and against_baseline(metrics),
            f"The model is in {short_path(self.model_folder)}",
        ]
        return "\n".join(filter(None, lines))


def fine_tune(
    job: Job,
    model: Any,
    tokenizer: Any,
    rows: Sequence[Any],
    held_out: Sequence[Any],
    settings: TrainingSettings,
    request: dict[str, Any],
    output: str | os.PathLike[str] | None,
) -> FineTunedRun:
    """The held-out rows are only watched. They choose nothing, so their score stays honest."""

    @lru_cache(maxsize=2)
    def order(pass_number: int) -> np.ndarray:
        return np.random.default_rng([settings.seed, pass_number]).permutation(len(rows))

    def batch(step: int) -> Batch:
        places = range(step * settings.batch_size, (step + 1) * settings.batch_size)
        return job.collate([rows[order(n // len(rows))[n % len(rows)]] for n in places])

    watched = [row for row in held_out if job.has_targets(row)]
    monitor = job.collate(watched[:: -(-len(watched) // MONITOR_ROWS)])
    # On a slow machine a timed run has few steps, and watching them could take as long again.
    apart = 2 * len(monitor["input_ids"]) // settings.batch_size if settings.minutes else 1
    task = Task(batch, len(rows) / settings.batch_size, monitor, scores_apart=apart)
    folder = RunFolder(settings.identity() | request, settings.defaults(), job.lesson, output)
    engine = TorchEngine(model, job.logits, settings, model.config.num_labels)

    def measure(metrics: Metrics) -> Metrics:
        scores = job.scores(engine.model)
        return {
            "scores": {name: figure.value for name, figure in scores.items()},
            "intervals": {name: [figure.low, figure.high] for name, figure in scores.items()},
            "baseline": {name: figure.value for name, figure in job.baseline().items()},
            "baseline_name": job.baseline_name,
            "left_out_of_test": job.left_out,
            "start_from": model.config.name_or_path,
            **metrics,
            "settings": settings.values(),
        }

    def card(metrics: Metrics) -> str:
        return fine_tuned_card(
            job.name, job.usage, tokenizer, model.config.name_or_path, len(rows), metrics
        )

    budget = Budget.of(settings, task.steps_per_pass)
    results = Results(measure, card, tokenizer)
    metrics, _ = run_to_end(engine, task, budget, folder, results)
    # A run that held on to its model would keep hundreds of megabytes in a notebook's memory.
    return FineTunedRun(folder.path, metrics, partial(load_pretrained, type(model), folder.model))


def load_for_fine_tuning(
    kind: Any,
    name: ModelName,
    usual: dict[str, Any],
    changes: dict[str, Any],
    pretrained: bool = True,
    **config: Any,
) -> tuple[Any, TrainingSettings]:
    """A model with a new head, and its settings. The usual learning rate is for a width of 192."""
    saved = read_config(model_folder(name))
    rate = usual["learning_rate"] * min(2, (192 / sizes_of(str(name), saved)["width"]) ** 2)
    settings = TrainingSettings.changed(usual | {"learning_rate": rate}, changes)
    config |= dropout_options(saved, settings.dropout)
    torch.manual_seed(settings.seed)
    model = load_pretrained(kind, name, new_head=True, **config)
    if not pretrained:
        model = kind.from_config(model.config)
        model.config.name_or_path = "random weights"
    return model, settings


def outputs(model: Any, batch: Mapping[str, torch.Tensor]) -> Any:
    """Call a stock model with the inputs that its family takes."""
    names = ["input_ids", "attention_mask"]
    has_segments = "token_type_ids" in inspect.signature(model.forward).parameters
    # GPT-2 takes them too, but would read them as more tokens.
    kinds = 2 if model.config.model_type == "xlnet" else getattr(model.config, "type_vocab_size", 1)
    if has_segments and kinds > 1:
        names.append("token_type_ids")
    return model(**{name: batch[name] for name in names})


def label_logits(model: Any, batch: Mapping[str, torch.Tensor]) -> torch.Tensor:
    return outputs(model, batch).logits


def predictions(
    model: Any, tokenizer: Any, rows: Sequence[Batch], logits: Logits, side: str = "right"
) -> Iterator[tuple[int, np.ndarray]]:
    """Each row's number and logits. Rows of like length go together, so little is padding."""
    dtype = hardware.DTYPES[hardware.native_precision(model.device)]
    waiting = sorted(range(len(rows)), key=lambda number: -len(rows[number]["input_ids"]))
    model.eval()
    start = 0
    while start < len(waiting):
        count = max(1, PREDICTED_TOKENS // len(rows[waiting[start]]["input_ids"]))
        numbers, start = waiting[start : start + count], start + count
        # A few widths only: the CPU's matrix library keeps a kernel for each shape that it meets.
        batch = pad_rows(
            [rows[n] for n in numbers], tokenizer, side=side, multiple_of=8, framework="torch"
        )
        with torch.no_grad(), hardware.computing_in(dtype, model.device):
            scores = logits(model, {name: x.to(model.device) for name, x in batch.items()})
        yield from zip(numbers, scores.float().cpu().numpy(), strict=True)
