"""Seconds for each feature from Python and the command line, small and large, from empty caches."""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.corpus_size import write_corpus
from nbhelpers.blocks import pack_corpus
from nbhelpers.corpus import load_corpus
from nbhelpers.corpus.choosing import chosen_files
from nbhelpers.qa.materials import squad_sample
from nbhelpers.qa.reader import Reader
from nbhelpers.settings import choose_settings
from nbhelpers.system.hub import TRAINED_READER
from nbhelpers.tagging.materials import treebank
from nbhelpers.tagging.tagger import Tagger, train_tagger
from nbhelpers.tokenizer import train_tokenizer
from nbhelpers.training.setting_up import set_up


def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        result = function(*arguments)
    print(f"{name:58} {time.perf_counter() - started:6.2f}", flush=True)
    return result


def command(*arguments: object) -> None:
    line = [sys.executable, "-m", "nbhelpers", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NBHELPERS_CACHE": cache}
        subprocess.run(line, env=environment, check=True, capture_output=True)


def stages(name: str, file: Path, folder: Path) -> None:
    settings = choose_settings("mlm", "workshop")
    corpus = timed(f"{name}: read, clean and split", load_corpus, file)
    timed(f"{name}: learn Unigram", train_tokenizer, corpus.train, choose_settings("plm"))
    tokenizer = timed(f"{name}: learn BPE", train_tokenizer, corpus.train, settings)
    data = timed(f"{name}: pack", pack_corpus, corpus, tokenizer, settings.block_size)
    setup = set_up(data, settings)
    engine, validation = setup.engine, setup.validation
    timed(f"{name}: score {validation['input_ids'].size:,} tokens", engine.loss, validation)
    timed(f"{name}: nbhelpers corpus", command, "corpus", file)
    train = ["train", "mlm", "--corpus", file, "--steps", 1, "--output", folder / name]
    timed(f"{name}: nbhelpers train --steps 1", command, *train)


def tasks(model: Path) -> None:
    train, test = treebank()
    tuned = timed(
        "fine-tune a tagger for 5 steps", partial(train_tagger, steps=5), model, train, test
    )
    tagger = Tagger.load(tuned.folder)
    for sentences in (test[:1], test * 100):
        timed(f"tag {sum(len(each.words) for each in sentences):,} words", tagger, sentences)
    reader, questions = timed("load DistilBERT", Reader.load, TRAINED_READER), squad_sample()
    passages = list(dict.fromkeys(question.context for question in questions))
    for text in (passages[0], " ".join(passages[:80])):
        timed(f"answer from {len(text.split()):,} words", reader.answer, questions[0].text, text)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for arguments in ("--help", "doctor"):
        timed(f"nbhelpers {arguments}", command, arguments)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_corpus(folder / "large.txt", 30)
        os.environ |= {"NBHELPERS_CACHE": f"{name}/cache", "NBHELPERS_RUNS": f"{name}/runs"}
        stages("one book", Path(chosen_files(None)[0]), folder)
        stages("30 MB", folder / "large.txt", folder)
        tasks(folder / "one book")


if __name__ == "__main__":
    main()
