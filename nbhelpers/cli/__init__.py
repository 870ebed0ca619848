"""The `nbhelpers` command. Each action imports what it needs, so `--help` answers at once."""

import argparse
import io
import sys
from collections.abc import Sequence

from nbhelpers import __version__
from nbhelpers.cli import (
    advise,
    compare,
    corpus,
    doctor,
    download,
    evaluate,
    finetune,
    lessons,
    predict,
    run,
    train,
    upload,
)
from nbhelpers.errors import NbhelpersError

COMMANDS = (
    *(run, train, evaluate, compare, predict, finetune),
    *(advise, corpus, download, lessons, doctor, upload),
)


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot spell every script
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options.action(options)
    except (NbhelpersError, OSError) as error:
        print(f"nbhelpers: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def build_parser() -> argparse.ArgumentParser:
    """A command is a module, named and described as it is, with `add_options` and `main`."""
    parser = argparse.ArgumentParser(prog="nbhelpers", description="Pretrain language models.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        name, summary = command.__name__.rpartition(".")[2], command.__doc__
        own = commands.add_parser(name, help=summary, description=summary)
        own.set_defaults(action=command.main)
        command.add_options(own)
    return parser
