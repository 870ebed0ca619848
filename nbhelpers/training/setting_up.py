"""From packed text and settings to what the loop needs: an engine, and a task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from nbhelpers.batches import Batch, take_rows
from nbhelpers.blocks import PackedCorpus
from nbhelpers.corpus.questions import opening_prompts
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation import unigram_loss
from nbhelpers.models import architecture_of, is_tuned, own
from nbhelpers.models.calling import is_keras
from nbhelpers.models.checking import check_logits, check_tokenizer_reloads
from nbhelpers.models.memory import check_fit
from nbhelpers.models.stopped import starting_folder
from nbhelpers.models.writing import write
from nbhelpers.objectives import objective_named
from nbhelpers.objectives.candidates import with_candidates
from nbhelpers.pretrained import auto_tokenizer
from nbhelpers.setting_types import Settings
from nbhelpers.system.model_files import model_fingerprint
from nbhelpers.training.engines import Engine
from nbhelpers.training.own_parts import check_answers_are_hidden, checked_batch
from nbhelpers.training.task import Task

MONITOR_TOKENS = 8_192

type MakeBatch = Callable[[np.ndarray, np.random.Generator], Any]
type MakeOptimizer = Callable[[Any], Any]


@dataclass(frozen=True)
class Setup:
    engine: Engine
    task: Task
    validation: Batch
    is_stock: bool
    settings: Settings  # as they apply to this model


def set_up(
    data: PackedCorpus,
    settings: Settings,
    model: Any = None,
    make_batch: MakeBatch | None = None,
    optimizer: MakeOptimizer | None = None,
) -> Setup:
    for name, part in {"make_batch": make_batch, "optimizer": optimizer}.items():
        if part is not None and not callable(part):
            example = {"make_batch": "ids, rng: ...", "optimizer": "model: SGD(model.parameters())"}
            raise NbhelpersError(f"{name} must be a function, such as lambda {example[name]}")
    if model is not None or not is_tuned(settings):  # we can narrow only a head that we know
        settings = replace(settings, candidates=0)
    validation = validation_batch(data, settings)
    task = pretraining_task(data, settings, validation, make_batch)
    logits, is_stock = objective_named(settings.objective).plain_logits, True
    if model is None:
        model = starting_model(data, settings)
        logits = architecture_of(settings).target_logits or logits
    else:  # it runs its own forward pass, since a faster one would skip whatever was changed
        model, is_stock = _own_model(model, data, settings)

    engine: Engine
    if is_keras(model):
        from nbhelpers.training.engines.keras_engine import KerasEngine

        engine = KerasEngine(model, settings, is_stock, optimizer)
    else:
        from nbhelpers.models.candidate_logits import candidate_logits
        from nbhelpers.training.engines.torch_engine import TorchEngine

        logits = partial(candidate_logits, logits)
        outputs = getattr(getattr(model, "config", None), "vocab_size", len(data.tokenizer))
        engine = TorchEngine(model, logits, settings, outputs, optimizer)
    return Setup(engine, task, validation, is_stock, settings)


def starting_model(data: PackedCorpus, settings: Settings) -> Any:
    architecture = architecture_of(settings)
    check_fit(settings, len(data.tokenizer))
    if settings.start_from:
        folder = starting_folder(settings.start_from)
        if auto_tokenizer(folder).get_vocab() != data.tokenizer.get_vocab():
            raise NbhelpersError(
                f"{settings.start_from} has a tokenizer of its own, and other ids would mean "
                "nothing to it. Let prepare(corpus, settings) pack the text."
            )
        return architecture.load(folder, settings)
    model = architecture.build(data, settings)
    if not is_tuned(settings):
        check_tokenizer_reloads(model.config, data.tokenizer)
        try:
            _check(own.shaken(model), data, settings)
        except Exception as error:  # some types fail only when they run, each in its own way
            raise NbhelpersError(
                f"{settings.architecture} cannot be trained here. {error}"
            ) from error
    return model


def _own_model(model: Any, data: PackedCorpus, settings: Settings) -> tuple[Any, bool]:
    if settings.start_from:
        raise NbhelpersError("Give start_from or model=, not both.")
    model = own.copy_of(model)
    if settings.objective == "plm" and getattr(model, "base_model_prefix", "") != "transformer":
        raise NbhelpersError("plm needs XLNet's masks, so model= must be an XLNetLMHeadModel.")
    shaken = own.shaken(model)
    _check(shaken, data, settings)
    is_stock = own.is_stock(shaken, _two_rows(data))
    if is_stock and not is_keras(model):
        check_tokenizer_reloads(model.config, data.tokenizer)
    return model, is_stock


def _check(shaken: Any, data: PackedCorpus, settings: Settings) -> None:
    check_logits(shaken, _two_rows(data), len(data.tokenizer), settings.objective == "clm")


def _two_rows(data: PackedCorpus) -> np.ndarray:
    return data.train.shuffled(0, 2, seed=0)


def start_fingerprint(settings: Settings) -> str | None:
    return model_fingerprint(starting_folder(settings.start_from)) if settings.start_from else None


def validation_batch(data: PackedCorpus, settings: Settings) -> Batch:
    objective = objective_named(settings.objective)
    ids = data.validation.spread(settings.validation_tokens, objective.EXTRA_TOKENS)
    return objective.scoring_batch(ids, data.tokenizer)


def pretraining_task(
    data: PackedCorpus, settings: Settings, validation: Batch, make_batch: MakeBatch | None = None
) -> Task:
    objective = objective_named(settings.objective)
    # A continued model must not be shown the very batches that it began with.
    seed = settings.seed + (int(start_fingerprint(settings) or "0", 16) << 32)

    def batch(step: int) -> Batch:
        ids = data.train.shuffled(step, settings.batch_size, seed, objective.EXTRA_TOKENS)
        rng = np.random.default_rng([seed, step, 1])
        if make_batch:
            return checked_batch(make_batch(ids, rng), validation, len(data.tokenizer))
        return objective.training_batch(ids, data.tokenizer, settings.target_rate, rng)

    def narrowed(step: int) -> Batch:
        rng = np.random.default_rng([seed, step, 2])
        return with_candidates(batch(step), data.train.token_counts, settings.candidates, rng)

    if make_batch:
        check_answers_are_hidden(batch(0), settings.objective)
    monitored = min(MONITOR_TOKENS, settings.validation_tokens / 4)
    every = max(1, round(validation["input_ids"].size / monitored))
    monitor = take_rows(validation, slice(None, None, every))
    steps_per_pass = len(data.train) / settings.batch_size
    return Task(
        narrowed if settings.candidates else batch,
        steps_per_pass,
        monitor,
        baseline=unigram_loss(data.train.token_counts, monitor),
        sample=partial(_sample, data) if settings.objective == "clm" else None,
        keep_best_from=steps_per_pass,  # text that is seen only once cannot be overfitted
        scored_first=validation if settings.start_from else None,
    )


def _sample(data: PackedCorpus, model: Any) -> str:
    """The same prompt and random numbers each time, so only the model differs between samples."""
    prompt, context = opening_prompts(data.corpus)[0], data.train.block_size
    return write(model, data.tokenizer, prompt, context, 30, seed=0, stop_at_end=False)
