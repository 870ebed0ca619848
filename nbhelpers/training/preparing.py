"""From any corpus to data that is ready to train on, with sizes that suit it."""

import os

from transformers import PreTrainedTokenizerFast

from nbhelpers.blocks import PackedCorpus, pack_corpus
from nbhelpers.corpus import Corpus
from nbhelpers.models.memory import check_fit
from nbhelpers.models.stopped import starting_folder
from nbhelpers.pretrained import auto_tokenizer
from nbhelpers.setting_types import Settings, as_text
from nbhelpers.settings.resolving import fitted_to_corpus
from nbhelpers.tokenizer import load_tokenizer, train_tokenizer
from nbhelpers.training.pretraining import request, run_folder
from nbhelpers.training.runs.folder import Output


def prepare(
    corpus: Corpus, settings: Settings, output: Output = None
) -> tuple[PackedCorpus, Settings]:
    """The packed text and the settings to give to `train`, with the same `output`."""
    size = corpus.train.data.nbytes
    fitted, before = fitted_to_corpus(settings, size), settings.values()
    changes = [
        f"{name} {as_text(value)}"
        for name, value in fitted.values().items()
        if value != before[name]
    ]
    if changes and os.environ.get("RANK", "0") == "0":
        print(f"For a corpus of this size, the model shrinks: {', '.join(changes)}.")
    check_fit(
        fitted, fitted.vocab_size if fitted.start_from else min(fitted.vocab_size, size // 10)
    )
    return pack_corpus(corpus, _tokenizer(corpus, fitted, output), fitted.block_size), fitted


def _tokenizer(corpus: Corpus, settings: Settings, output: Output) -> PreTrainedTokenizerFast:
    """That of the run that this continues, or of the model to start from, or else a new one."""
    folder = run_folder(request(corpus, settings), settings, output)
    folder.check()  # a refusal should not wait for the tokenizing
    if folder.tokenizer.is_dir():
        return load_tokenizer(folder.tokenizer)
    if settings.start_from:
        return auto_tokenizer(starting_folder(settings.start_from))
    return train_tokenizer(corpus.train, settings)
