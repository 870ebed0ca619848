"""Pretraining: packed text and an objective in, a run folder out."""

import copy
import math
import os
from dataclasses import asdict
from functools import partial
from typing import Any, cast

import numpy as np
from tokenizers import decoders

from nbhelpers.batches import Batch, take_rows, target_count
from nbhelpers.blocks import PackedCorpus
from nbhelpers.corpus import Corpus
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation import bits_per_byte, unigram_loss
from nbhelpers.model_files import model_fingerprint, model_folder, public_name
from nbhelpers.objectives import FRAMEWORKS, TorchObjective, objective_named
from nbhelpers.settings import Settings
from nbhelpers.tokenizer import load_tokenizer, tokenizer_fingerprint
from nbhelpers.tokenizer.display import token_bytes
from nbhelpers.tokenizer.styles import STYLES
from nbhelpers.training.budget import Budget
from nbhelpers.training.folder import RunFolder
from nbhelpers.training.model_card import model_card
from nbhelpers.training.report import Run
from nbhelpers.training.running import Metrics, run_to_end
from nbhelpers.training.task import Engine, Task

MONITOR_TOKENS = 8_192


def train(
    data: PackedCorpus, settings: Settings, output: str | os.PathLike[str] | None = None
) -> Run:
    """Pretrain a model. Called again with the same arguments, it resumes or reloads the run.

    The model is built here from the settings, so a cell that is run twice cannot train it twice.
    """
    _check_match(data, settings)
    objective = objective_named(settings.objective)
    asked = request(data.corpus, settings) | {"tokenizer": tokenizer_fingerprint(data.tokenizer)}
    folder = RunFolder(asked, objective.LESSON, output)
    folder.check()
    if output is None and (hint := folder.stopped_on_other_text()):
        print(hint)
    validation = validation_batch(data, settings)
    task = pretraining_task(data, settings, validation)
    engine = starting_engine(data, settings)

    def measure(metrics: Metrics) -> Metrics:
        loss = engine.loss(validation)
        if settings.objective == "clm":  # only a left-to-right loss is the text's probability
            metrics["perplexity"] = math.exp(loss)
            metrics["bits_per_byte"] = bits_per_byte(loss, validation, token_bytes(data.tokenizer))
        return {
            "corpus": data.corpus.name,
            "corpus_notice": data.corpus.notice,
            "validation_loss": loss,
            "unigram_loss": unigram_loss(data.train.token_counts, validation),
            "scored_tokens": target_count(validation),
            "tokens": metrics["steps"] * settings.batch_size * settings.block_size,
            **metrics,
            "settings": asdict(settings) | {"start_from": public_name(settings.start_from)},
        }

    tokenizer = copy.deepcopy(data.tokenizer)
    if not settings.start_from:
        tokenizer.model_max_length = settings.block_size  # so that truncation=True fits the model
    if not STYLES[settings.objective].space_first:  # a stored tokenizer may still strip that space
        tokenizer.backend_tokenizer.decoder = decoders.ByteLevel()
    card = partial(model_card, objective, data.corpus, tokenizer)
    budget = Budget.of(settings, task.steps_per_pass)
    return Run(folder.path, run_to_end(engine, task, budget, folder, measure, tokenizer, card))


def request(corpus: Corpus, settings: Settings) -> dict[str, Any]:
    """All that decides what a run learns, but for its tokenizer."""
    return settings.identity() | {"corpus": corpus.fingerprint, "start_from": _start(settings)}


def _start(settings: Settings) -> str | None:
    return model_fingerprint(model_folder(settings.start_from)) if settings.start_from else None


def starting_model(data: PackedCorpus, settings: Settings) -> Any:
    objective = objective_named(settings.objective)
    if not settings.start_from:
        return objective.build_model(data, settings)
    folder = model_folder(settings.start_from)
    if load_tokenizer(folder).get_vocab() != data.tokenizer.get_vocab():
        raise NbhelpersError(
            f"{settings.start_from} has a tokenizer of its own, and other ids would mean nothing "
            "to it. Let prepare(corpus, settings) pack the text."
        )
    return objective.load_model(folder, settings)


def validation_batch(data: PackedCorpus, settings: Settings) -> Batch:
    objective = objective_named(settings.objective)
    ids = data.validation.spread(settings.validation_tokens, objective.EXTRA_TOKENS)
    return objective.scoring_batch(ids, data.tokenizer)


def pretraining_task(data: PackedCorpus, settings: Settings, validation: Batch) -> Task:
    objective = objective_named(settings.objective)

    # A continued model must not be shown the very batches that it began with.
    seed = settings.seed + (int(_start(settings) or "0", 16) << 32)

    def batch(step: int) -> Batch:
        ids = data.train.shuffled(step, settings.batch_size, seed, objective.EXTRA_TOKENS)
        rng = np.random.default_rng([seed, step, 1])
        return objective.training_batch(ids, data.tokenizer, settings.target_rate, rng)

    monitored = min(MONITOR_TOKENS, settings.validation_tokens / 4)
    every = max(1, round(validation["input_ids"].size / monitored))
    monitor = take_rows(validation, slice(None, None, every))
    steps_per_pass = len(data.train) / settings.batch_size
    return Task(
        batch,
        steps_per_pass,
        monitor,
        baseline=unigram_loss(data.train.token_counts, monitor),
        sample=partial(objective.sample, data=data) if hasattr(objective, "sample") else None,
        keep_best_from=steps_per_pass,  # text that is seen only once cannot be overfitted
        scored_first=validation if settings.start_from else None,
    )


def starting_engine(data: PackedCorpus, settings: Settings) -> Engine:
    objective = objective_named(settings.objective)
    if FRAMEWORKS[settings.objective] == "tensorflow":
        from nbhelpers.training.keras_engine import KerasEngine
        from nbhelpers.training.keras_hardware import on_device

        with on_device(settings.device):
            model = starting_model(data, settings)
        return KerasEngine(model, settings)

    from nbhelpers.training.torch_engine import TorchEngine

    model = starting_model(data, settings)
    return TorchEngine(model, cast(TorchObjective, objective).target_logits, settings)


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
