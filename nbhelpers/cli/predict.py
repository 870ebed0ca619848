"""fill gaps, continue, tag, classify or answer: whatever the model does"""

import argparse
import sys

from nbhelpers.cli import options as shared


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=shared.MODEL_HELP)
    parser.add_argument("texts", nargs="*", metavar="TEXT", help="default: each line of the input")
    parser.add_argument("--context", metavar="TEXT", help="the passage to answer from")
    parser.add_argument("--tokens", type=int, metavar="N", help="how many to write, at most")
    parser.add_argument("--temperature", type=float, metavar="T", help="0 takes the likeliest")
    parser.add_argument("--seed", type=int, metavar="S", help="to write the same text again")
    shared.add_device_and_json(parser)


def main(options: argparse.Namespace) -> None:
    from nbhelpers.evaluation.loaded import load
    from nbhelpers.using import predict

    model = load(options.model, options.device)  # first, so that an error waits for no typing
    texts = options.texts or [line.removeprefix("\ufeff").rstrip("\r\n") for line in sys.stdin]
    chosen = shared.given(options, "context", "tokens", "temperature", "seed")
    shared.print_result(lambda: predict(model, texts or [""], **chosen), options.json)
