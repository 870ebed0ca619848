"""show what would be read from a corpus"""

import argparse

from nbhelpers.cli import options as shared


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="+", metavar="X", help=shared.CORPUS_HELP)
    shared.add_validation(parser)
    shared.add_reading(parser)


def main(options: argparse.Namespace) -> None:
    from nbhelpers.corpus import load_corpus

    corpus = load_corpus(options.corpus, **shared.reading(options, "validation"))
    print(corpus)
    for split, documents in (("training", corpus.train), ("validation", corpus.validation)):
        print(f"First {split} documents:")
        for text in documents[:3]["text"]:
            print(f"  {text[:200]!r}{' ...' * (len(text) > 200)}")  # repr disarms control codes
