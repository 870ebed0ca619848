"""Pretraining: packed text and an objective in, a run folder out."""

import copy
import os
from dataclasses import asdict
from pathlib import Path

import numpy as np

from nbhelpers.batches import Batch, take_rows, target_count
from nbhelpers.blocks import PackedCorpus
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation import unigram_loss
from nbhelpers.objectives import Objective, objective_named
from nbhelpers.settings import Settings
from nbhelpers.tokenizer import save_tokenizer, tokenizer_fingerprint
from nbhelpers.tokenizer.styles import STYLES
from nbhelpers.training.budget import Budget
from nbhelpers.training.folder import RunFolder
from nbhelpers.training.model_card import model_card
from nbhelpers.training.report import Run
from nbhelpers.training.running import Metrics, run_to_end
from nbhelpers.training.task import Engine, Task

MONITOR_TOKENS = 16_000


def train(
    data: PackedCorpus, settings: Settings, output: str | os.PathLike[str] | None = None
) -> Run:
    """Pretrain a new model. Called again with the same arguments, it resumes or reloads the run.

    The model is built here from the settings, so a cell that is run twice cannot train it twice.
    """
    _check_match(data, settings)
    objective = objective_named(settings.objective)
    request = settings.identity() | {
        "corpus": data.corpus.fingerprint,
        "tokenizer": tokenizer_fingerprint(data.tokenizer),
    }
    folder = RunFolder(request, objective.LESSON, output)
    validation = validation_batch(data, settings)
    task = pretraining_task(data, settings, validation)
    engine = build_engine(objective, objective.build_model(data, settings), settings)

    def measure(metrics: Metrics) -> Metrics:
        return {
            "corpus": data.corpus.name,
            "corpus_notice": data.corpus.notice,
            "validation_loss": engine.loss(validation),
            "unigram_loss": unigram_loss(data.train.token_counts, validation),
            "scored_tokens": target_count(validation),
            "tokens": metrics["steps"] * settings.batch_size * settings.block_size,
            **metrics,
            "settings": asdict(settings),
        }

    def write_model(model_folder: Path, metrics: Metrics) -> None:
        tokenizer = copy.deepcopy(data.tokenizer)
        tokenizer.model_max_length = settings.block_size  # so that truncation=True fits the model
        save_tokenizer(tokenizer, model_folder)
        card = model_card(objective, data.corpus, len(tokenizer), metrics)
        (model_folder / "README.md").write_text(card, encoding="utf-8")

    budget = Budget.of(settings, task.steps_per_pass)
    return Run(folder.path, run_to_end(engine, task, budget, folder, measure, write_model))


def validation_batch(data: PackedCorpus, settings: Settings) -> Batch:
    objective = objective_named(settings.objective)
    ids = data.validation.spread(settings.validation_tokens, objective.EXTRA_TOKENS)
    return objective.scoring_batch(ids, data.tokenizer)


def pretraining_task(data: PackedCorpus, settings: Settings, validation: Batch) -> Task:
    objective = objective_named(settings.objective)

    def batch(step: int) -> Batch:
        ids = data.train.shuffled(step, settings.batch_size, settings.seed, objective.EXTRA_TOKENS)
        rng = np.random.default_rng([settings.seed, step, 1])
        return objective.training_batch(ids, data.tokenizer, settings.target_rate, rng)

    every = max(1, round(validation["input_ids"].size / MONITOR_TOKENS))
    monitor = take_rows(validation, slice(None, None, every))
    baseline = unigram_loss(data.train.token_counts, monitor)
    return Task(batch, len(data.train) / settings.batch_size, monitor, baseline)


def build_engine(objective: Objective, model: object, settings: Settings) -> Engine:
    from nbhelpers.training.torch_engine import TorchEngine

    return TorchEngine(model, objective.target_logits, settings)


def _check_match(data: PackedCorpus, settings: Settings) -> None:
    """Catch a setting that was changed without running the cells that depend on it."""
    if data.train.block_size != settings.block_size:
        raise NbhelpersError(
            f"block_size is {settings.block_size}, but the text was packed into blocks of "
            f"{data.train.block_size}. Pack it again."
        )
    if len(data.tokenizer) > settings.vocab_size:
        raise NbhelpersError(
            f"vocab_size is {settings.vocab_size:,}, but the tokenizer has "
            f"{len(data.tokenizer):,} tokens. Train it again and pack again, or raise vocab_size."
        )
    roles = STYLES[settings.objective].roles.keys() & {"eos_token", "pad_token", "mask_token"}
    if missing := sorted(roles - data.tokenizer.special_tokens_map.keys()):
        raise NbhelpersError(
            f"The tokenizer has no {' or '.join(missing)}, which {settings.objective} needs."
        )
