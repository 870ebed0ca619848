"""From any corpus to data that is ready to train on, with sizes that suit it."""

import os
from dataclasses import replace
from pathlib import Path

from transformers import PreTrainedTokenizerFast

from nbhelpers.blocks import PackedCorpus, pack_corpus
from nbhelpers.corpus import Corpus
from nbhelpers.model_files import model_folder
from nbhelpers.objectives import objective_named
from nbhelpers.presets import SMALL_CORPORA
from nbhelpers.settings import Settings, choose_settings
from nbhelpers.storage import read_json, runs_root
from nbhelpers.tokenizer import load_tokenizer, train_tokenizer
from nbhelpers.training.folder import RunFolder
from nbhelpers.training.pretraining import request

Output = str | os.PathLike[str] | None


def prepare(
    corpus: Corpus, settings: Settings, output: Output = None
) -> tuple[PackedCorpus, Settings]:
    """The packed text and the settings to give to `train`, with the same `output`."""
    fitted = fit_to_corpus(settings, corpus.train.data.nbytes)
    if fitted != settings and os.environ.get("RANK", "0") == "0":
        print(
            f"For a corpus of this size, the model shrinks to {fitted.layers} layers of width "
            f"{fitted.width}, with at most {fitted.vocab_size:,} tokens."
        )
    return pack_corpus(corpus, _tokenizer(corpus, fitted, output), fitted.block_size), fitted


def fit_to_corpus(settings: Settings, size: int) -> Settings:
    """Shrink for `size` bytes of text, which a large model would only learn by heart."""
    tier = next((values for limit, values in SMALL_CORPORA.items() if size < limit), None)
    if not settings.shrink_to_fit or not tier or tier["width"] >= settings.width:
        return settings
    usual = choose_settings(settings.objective, settings.preset)
    untouched = [name for name in tier if getattr(settings, name) == getattr(usual, name)]
    return replace(settings, **{n: tier[n] for n in untouched if getattr(settings, n) is not None})


def _tokenizer(corpus: Corpus, settings: Settings, output: Output) -> PreTrainedTokenizerFast:
    """That of the model to start from, or of the run that this continues, or else a new one."""
    asked, lesson = request(corpus, settings), objective_named(settings.objective).LESSON
    if output is not None:
        RunFolder(asked, lesson, output).check()  # a refusal should not wait for the tokenizing
    if settings.start_from:
        return load_tokenizer(model_folder(settings.start_from))
    earlier = [Path(output).expanduser()] if output else sorted((runs_root() / lesson).glob("*"))
    for run in earlier:
        if (run / "tokenizer").is_dir():
            theirs = read_json(run / "run.json")["request"]
            if all(theirs.get(name, value) == value for name, value in asked.items()):
                return load_tokenizer(run / "tokenizer")
    return train_tokenizer(corpus.train, settings)
