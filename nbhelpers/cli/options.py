"""Options that several commands share."""

import argparse
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from nbhelpers.setting_types import DEVICES, from_text

MODEL_HELP = "a run folder, a model folder or a Hub name"
CORPUS_HELP = (
    "a name (esperanto, oz, wikitext-2, practice), file, folder, glob "
    "or Hub data set (OWNER/NAME[:CONFIG])"
)


def add_pairs(parser: argparse.ArgumentParser, flag: str, name: str, description: str) -> None:
    pairs: dict[str, Any] = {"nargs": 2, "action": "append", "metavar": ("NAME", "VALUE")}
    parser.add_argument(flag, dest=name, default=[], help=description, **pairs)


def add_budget(parser: argparse.ArgumentParser) -> None:
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int, metavar="N")
    budget.add_argument("--minutes", type=float, metavar="M", help="of training time, at most")
    parser.add_argument("--seed", type=int, metavar="S")
    add_pairs(parser, "--set", "changes", "change any other setting, such as: --set dropout 0.1")


def changes(options: argparse.Namespace, *flags: str) -> dict[str, Any]:
    by_name = {name: from_text(value) for name, value in options.changes}
    return by_name | given(options, "steps", "minutes", "seed", *flags)


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--unit", help="one document in a text file: line, paragraph or file")
    add_table_reading(parser)


def add_table_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--column", metavar="NAME", help="the field of a table that holds the text")
    parser.add_argument("--encoding", metavar="NAME", help="default: UTF-8, or a byte order mark's")


def add_label(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--label", metavar="NAME", help="the labels' column; for tags, its number")


def add_device_and_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--json", action="store_true", help="print a list of objects")


def print_result(work: Callable[[], Any], as_json: bool) -> None:
    with redirect_stdout(sys.stderr):  # so that only the result goes down a pipe
        result = work()
    print(json.dumps(list(result), indent=2) if as_json else result)


def add_validation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--validation", nargs="+", metavar="X", help="default: 5%% is held out")


def reading(options: argparse.Namespace, *others: str) -> dict[str, Any]:
    return given(options, "unit", "column", "encoding", *others)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}
