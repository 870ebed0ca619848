"""Pretraining: packed text and an objective in, a run folder out."""

import copy
import math
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from tokenizers import decoders

from nbhelpers.batches import target_count
from nbhelpers.blocks import PackedCorpus
from nbhelpers.corpus import Corpus, texts
from nbhelpers.errors import NbhelpersError
from nbhelpers.evaluation import unigram_loss
from nbhelpers.evaluation.loaded import Loaded
from nbhelpers.evaluation.text import score_text
from nbhelpers.models import architecture_of
from nbhelpers.models.own import outline
from nbhelpers.models.stopped import starting_folder
from nbhelpers.objectives import objective_named
from nbhelpers.setting_types import Settings
from nbhelpers.system.model_files import public_name
from nbhelpers.system.storage import digest
from nbhelpers.tokenizer import tokenizer_fingerprint
from nbhelpers.tokenizer.display import is_byte_level
from nbhelpers.training.budget import Budget
from nbhelpers.training.running import Metrics, Results, run_to_end
from nbhelpers.training.runs.card import model_card
from nbhelpers.training.runs.folder import Output, Request, RunFolder
from nbhelpers.training.runs.origin import origin_of
from nbhelpers.training.runs.report import Run
from nbhelpers.training.setting_up import MakeBatch, MakeOptimizer, Setup, set_up, start_fingerprint

_NEEDED_TOKENS = {"mlm": ["mask_token"], "clm": ["eos_token"], "plm": ["mask_token", "pad_token"]}


def train(
    data: PackedCorpus,
    settings: Settings,
    output: Output = None,
    *,
    model: Any = None,
    make_batch: MakeBatch | None = None,
    optimizer: MakeOptimizer | None = None,
    quiet: bool = False,
) -> Run:
    """Pretrain a model. Called again with the same arguments, it resumes or reloads the run.

    Any of three parts can be your own. Such a run resumes only in an `output` that you name.

    model       a torch.nn.Module or keras.Model, from ids to logits; a copy of it is trained
    make_batch  a function of (ids, rng) that returns what `mask_tokens` or `shift` does
    optimizer   a function of the model; the schedule scales the optimizer's own learning rate

    With `quiet`, nothing is printed or drawn.
    """
    _check_match(data, settings)
    parts = {"model": model, "make_batch": make_batch, "optimizer": optimizer}
    own_parts = [name for name, part in parts.items() if part is not None]
    setup = set_up(data, settings, model, make_batch, optimizer)

    asked = request(data.corpus, settings) | {"tokenizer": tokenizer_fingerprint(data.tokenizer)}
    asked |= {"own_parts": own_parts}
    asked |= {"own_model": digest(outline(setup.engine.model))} if model is not None else {}
    folder = run_folder(asked, settings, output)
    if output is None and (hint := folder.stopped_on_other_text()):
        print(hint)

    title = architecture_of(settings).title if model is None else type(model).__name__
    tokenizer = _for_saving(data.tokenizer, settings)
    results = Results(
        measure=partial(_measure, data, setup, own_parts),
        card=partial(model_card, title, data.corpus, tokenizer, setup.is_stock),
        tokenizer=tokenizer,
        is_stock=setup.is_stock,
        start=starting_folder(settings.start_from) if settings.start_from else None,
        origin=origin_of(data.corpus, settings, folder.path),
    )
    budget = Budget.of(settings, setup.task.steps_per_pass)
    task = replace(setup.task, sample=None, quiet=True) if quiet else setup.task
    return Run(folder.path, *run_to_end(setup.engine, task, budget, folder, results))


def request(corpus: Corpus, settings: Settings) -> Request:
    """All that decides what a run learns, but for its tokenizer."""
    start = start_fingerprint(settings)
    return settings.identity() | {"corpus": corpus.fingerprint, "start_from": start}


def run_folder(asked: Request, settings: Settings, output: Output) -> RunFolder:
    defaults: Request = settings.defaults() | {"own_parts": []}
    return RunFolder(asked, defaults, objective_named(settings.objective).LESSON, output)


def _measure(data: PackedCorpus, setup: Setup, own_parts: list[str], metrics: Metrics) -> Metrics:
    settings, validation = setup.settings, setup.validation
    loss, count = setup.engine.loss(validation), target_count(validation)
    if settings.objective == "clm":  # only a left-to-right loss is the text's probability
        metrics["perplexity"] = math.exp(loss)
        loaded = Loaded(setup.engine.model, data.tokenizer, "clm", settings.block_size)
        every = math.ceil(len(data.validation.tokens) / settings.validation_tokens)
        documents = islice(texts(data.corpus.validation), 0, None, every)
        metrics["bits_per_byte"] = score_text(loaded, documents)["bits_per_byte"].value
    return {
        "corpus": data.corpus.name,
        "corpus_notice": data.corpus.notice,
        "validation_loss": loss,
        "unigram_loss": unigram_loss(data.train.token_counts, validation),
        "scored_tokens": count,
        "tokens": metrics["steps"] * settings.batch_size * settings.block_size,
        **metrics,
        "own_parts": own_parts,
        "settings": settings.values() | {"start_from": public_name(settings.start_from)},
    }


def _for_saving(tokenizer: Any, settings: Settings) -> Any:
    tokenizer = copy.deepcopy(tokenizer)
    if not settings.start_from:
        tokenizer.model_max_length = settings.block_size  # so that truncation=True fits the model
    if settings.objective == "clm" and is_byte_level(tokenizer):
        # A stored tokenizer may strip a first space, and with it that of every continuation.
        tokenizer.backend_tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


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
    if missing := [r for r in _NEEDED_TOKENS[settings.objective] if not getattr(data.tokenizer, r)]:
        raise NbhelpersError(
            f"The tokenizer has no {' or '.join(missing)}, which {settings.objective} needs."
        )
