"""teach a pretrained model your own labels, or resume doing so"""

import argparse

from nbhelpers.cli import options as shared


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", choices=("tags", "classes", "answers"))
    parser.add_argument(
        "--from", dest="start", metavar="MODEL", required=True, help=shared.MODEL_HELP
    )
    parser.add_argument("--train", metavar="FILE", required=True, help="the labelled data")
    parser.add_argument("--test", metavar="FILE", help="default: a fifth is held out")
    parser.add_argument("--output", metavar="DIR", required=True, help="the run folder")
    shared.add_table_reading(parser)
    shared.add_label(parser)
    shared.add_budget(parser)


def main(options: argparse.Namespace) -> None:
    from nbhelpers.using import finetune

    chosen = shared.changes(options, "test", "output", "column", "label", "encoding")
    print(finetune(options.task, options.start, options.train, **chosen))
