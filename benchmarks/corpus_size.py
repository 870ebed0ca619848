"""Time and private memory to prepare a corpus and start training, as the corpus grows."""

import argparse
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.watching import run_watched
from nbhelpers.blocks import pack
from nbhelpers.corpus import load_corpus, texts
from nbhelpers.corpus.store import in_batches
from nbhelpers.settings import choose_settings
from nbhelpers.tokenizer import train_tokenizer


def write_corpus(path: Path, megabytes: int) -> None:
    """Random pairs of WikiText paragraphs: real words, and hardly a document twice."""
    paragraphs, rng = list(texts(load_corpus("wikitext-2").train)), random.Random(0)
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            file.write(f"{rng.choice(paragraphs)} {rng.choice(paragraphs)}\n".encode())


def packing_rate(folder: Path) -> None:
    write_corpus(folder / "rate.txt", 30)
    documents = load_corpus(folder / "rate.txt").train
    tokenizer = train_tokenizer(documents, choose_settings("mlm", "workshop"))
    batches, started = list(in_batches(texts(documents))), time.monotonic()
    for batch in batches:
        tokenizer.backend_tokenizer.encode_batch_fast(batch)
    bare = time.monotonic() - started
    pack(documents, tokenizer, 128)
    packing = time.monotonic() - started - bare
    print(f"30 MB: encoder {bare:.1f} s, packing {packing:.1f} s: {bare / packing:.0%} as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="*", type=int, default=[100, 1000])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["NBHELPERS_CACHE"] = str(folder / "cache")
        packing_rate(folder)
        for size in parser.parse_args().megabytes:
            write_corpus(folder / "text.txt", size)
            arguments = f"-m nbhelpers train mlm --corpus text.txt --steps 50 --output run-{size}"
            seconds, peak = run_watched([sys.executable, *arguments.split()], folder, private=True)
            print(
                f"{size:,} MB: {seconds:.0f} s, {peak / 1e9:.2f} GB of private memory", flush=True
            )


if __name__ == "__main__":
    main()
