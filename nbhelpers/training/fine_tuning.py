"""Fine-tuning: labelled rows and a pretrained model in, a run folder out. The engine is shared."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from nbhelpers.batches import Batch
from nbhelpers.padding import pad_rows
from nbhelpers.settings import TrainingSettings
from nbhelpers.storage import short_path
from nbhelpers.training import torch_hardware as hardware
from nbhelpers.training.budget import Budget
from nbhelpers.training.folder import RunFolder
from nbhelpers.training.model_card import fine_tuned_card
from nbhelpers.training.report import Run
from nbhelpers.training.running import Metrics, run_to_end
from nbhelpers.training.task import Task
from nbhelpers.training.torch_engine import Logits, TorchEngine

MONITOR_ROWS = 32
PREDICTED_TOKENS = 2048  # in one batch


@dataclass(frozen=True)
class Job:
    """What differs between tagging and question answering."""

    name: str
    lesson: str
    collate: Callable[[Sequence[Any]], Batch]
    logits: Logits
    scores: Callable[[Any], dict[str, float]]  # of a model, on the held-out rows
    muon: bool = True
    usage: str = ""  # for the card
    left_out: int = 0  # test examples that training has too


class FineTunedRun(Run):
    @property
    def score(self) -> float:
        """The main one of its scores, which are listed with that first."""
        return float(next(iter(self.metrics["scores"].values())))

    def __repr__(self) -> str:
        metrics = self.metrics
        scores = ", ".join(f"{name} {score:.1%}" for name, score in metrics["scores"].items())
        return (
            f"Trained for {metrics['steps']:,} steps in {metrics['train_seconds']:,.0f} s, or "
            f"{metrics['passes']:.1f} passes. On the held-out data: {scores}.\n"
            f"The model is in {short_path(self.model_folder)}"
        )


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

    monitor = job.collate(held_out[:: -(-len(held_out) // MONITOR_ROWS)])
    # On a slow machine a timed run has few steps, and watching them could take as long again.
    apart = 2 * len(monitor["input_ids"]) // settings.batch_size if settings.minutes else 1
    task = Task(batch, len(rows) / settings.batch_size, monitor, scores_apart=apart)
    folder = RunFolder(settings.identity() | request, job.lesson, output)
    engine = TorchEngine(model, job.logits, settings, job.muon)

    def measure(metrics: Metrics) -> Metrics:
        scores = {"scores": job.scores(engine.model), "left_out_of_test": job.left_out}
        return {**scores, **metrics, "settings": asdict(settings)}

    def card(metrics: Metrics) -> str:
        return fine_tuned_card(
            job.name, job.usage, tokenizer, model.config.name_or_path, len(rows), metrics
        )

    budget = Budget.of(settings, task.steps_per_pass)
    metrics = run_to_end(engine, task, budget, folder, measure, tokenizer, card)
    return FineTunedRun(folder.path, metrics)


def outputs(model: Any, batch: Mapping[str, torch.Tensor]) -> Any:
    """Call a stock model with the inputs that its family takes."""
    names = ["input_ids", "attention_mask"]
    has_segments = "token_type_ids" in inspect.signature(model.forward).parameters
    if has_segments and getattr(model.config, "type_vocab_size", 2) > 1:
        names.append("token_type_ids")
    return model(**{name: batch[name] for name in names})


def predictions(
    model: Any, tokenizer: Any, rows: Sequence[Batch], logits: Logits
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
            [rows[n] for n in numbers], tokenizer, side="right", multiple_of=8, framework="torch"
        )
        with torch.no_grad(), hardware.computing_in(dtype, model.device):
            scores = logits(model, {name: x.to(model.device) for name, x in batch.items()})
        yield from zip(numbers, scores.float().cpu().numpy(), strict=True)
