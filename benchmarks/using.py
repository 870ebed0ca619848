"""Evaluating beside a plain loop, fine-tuning's scores, and the commands' seconds."""

import argparse
import math
import tempfile
import time
from itertools import islice
from pathlib import Path

import torch

from benchmarks.features import command, timed
from nbhelpers.corpus import load_corpus, texts
from nbhelpers.corpus.downloads import fetch_all, pinned_files
from nbhelpers.evaluation.loaded import Loaded, load
from nbhelpers.evaluation.pairs import read_pairs
from nbhelpers.evaluation.text import score_text
from nbhelpers.settings import choose_settings
from nbhelpers.system.hub import SMALL_ENCODER
from nbhelpers.tagging.reading import Sentence
from nbhelpers.tagging.rows import word_rows
from nbhelpers.training import prepare, train
from nbhelpers.using import finetune

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@torch.no_grad()
def singly(loaded: Loaded, documents: list[str]) -> float:
    nats = 0.0
    for text in documents:
        ids = torch.tensor([[loaded.tokenizer.eos_token_id, *loaded.tokenizer(text).input_ids]])
        nats += loaded.model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
    return nats / math.log(2) / sum(len(text.encode()) for text in documents)


def batched(loaded: Loaded, documents: list[str]) -> float:
    return score_text(loaded, documents)["bits_per_byte"].value


def scoring() -> None:
    loaded = load("distilbert/distilgpt2", "cpu")
    pairs = read_pairs(fetch_all(pinned_files("english-pairs"))[0])
    paragraphs = list(islice(texts(load_corpus("oz").validation), 100, 140))
    for name, documents in {
        "sentences": [a for a, _ in pairs[:300]],
        "paragraphs": paragraphs,
    }.items():
        for way in (singly, batched):
            way(loaded, documents[:2])
            started, bits = time.perf_counter(), way(loaded, documents)
            seconds = time.perf_counter() - started
            print(
                f"{len(documents)} {name}, {way.__name__}: {bits:.5f} bits a byte, {seconds:.1f} s"
            )


def tuning() -> None:
    topics, _, topics_test = fetch_all(pinned_files("esperanto-topics"))
    print(finetune("tags", SMALL_ENCODER, *fetch_all(pinned_files("english-names"))))
    print(finetune("classes", MULTILINGUAL, topics, topics_test))


def continuing() -> None:
    corpus = load_corpus("esperanto")

    def trained(**changes: object) -> Path:
        run = train(*prepare(corpus, choose_settings("mlm", "quick", **changes)), quiet=True)
        print(f"{changes}: {run.metrics['validation_loss']:.3f}", flush=True)
        return run.folder

    trained(steps=600)
    trained(steps=300, start_from=trained(steps=300))


def commands() -> None:
    book = fetch_all(pinned_files("oz"))[0]
    pairs = fetch_all(pinned_files("english-pairs"))[0]
    topics = fetch_all(pinned_files("esperanto-topics"))[0]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "small.txt").write_text("Dorothy looked at the Lion.", "utf-8")
        (folder / "large.txt").write_text("\n".join(texts(load_corpus("oz").train)), "utf-8")
        settings = choose_settings("mlm", "workshop", steps=1, shrink_to_fit=False)
        run = train(*prepare(load_corpus(book), settings), folder / "run", quiet=True).folder
        tune = ["finetune", "classes", "--from", run, "--train", topics, "--output", folder / "x"]
        for what, arguments in {
            "evaluate one sentence": ["evaluate", run, "--corpus", folder / "small.txt"],
            "evaluate 2.4 MB": ["evaluate", run, "--corpus", folder / "large.txt"],
            "evaluate 1,000 pairs": ["evaluate", run, "--pairs", pairs],
            "compare, with a plot": ["compare", run, "--plot", folder / "curves.png"],
            "predict one text": ["predict", run, "The <mask> ran."],
            "predict 1,000 texts": ["predict", run, *["The <mask> ran."] * 1000],
            "finetune classes on 701 rows": tune,
        }.items():
            timed(f"nbhelpers {what}", command, *arguments)
        tokenizer = load(run).tokenizer
    for words in (20_000, 200_000):
        timed(
            f"word_rows, a sentence of {words:,} words",
            word_rows,
            tokenizer,
            [Sentence.of(["word"] * words)],
            128,
        )


def main() -> None:
    parts = {part.__name__: part for part in (scoring, tuning, continuing, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts), default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()
