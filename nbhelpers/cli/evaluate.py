"""score models side by side"""

import argparse

from nbhelpers.cli import options as shared


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help=shared.MODEL_HELP)
    parser.add_argument("--corpus", nargs="+", metavar="X", help=shared.CORPUS_HELP)
    parser.add_argument("--pairs", nargs="+", default=[], metavar="FILE", help="minimal pairs")
    parser.add_argument("--test", metavar="FILE", help="labelled data, for a fine-tuned model")
    shared.add_reading(parser)
    shared.add_label(parser)
    shared.add_device_and_json(parser)


def main(options: argparse.Namespace) -> None:
    from nbhelpers.using import evaluate

    chosen = shared.reading(options, "corpus", "pairs", "test", "label", "device")
    shared.print_result(lambda: evaluate(*options.models, **chosen), options.json)
