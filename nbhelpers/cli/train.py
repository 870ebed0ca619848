"""pretrain a model, or resume doing so"""

import argparse
import os
from typing import Any

from nbhelpers.cli import options as shared
from nbhelpers.errors import NbhelpersError
from nbhelpers.settings.presets import PRESET_NAMES, PRESETS


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="DIR", required=True, help="the run folder")
    add_training_options(parser)


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("objective", choices=list(PRESETS))
    parser.add_argument("--corpus", nargs="+", metavar="X", help=shared.CORPUS_HELP)
    parser.add_argument("--preset", choices=PRESET_NAMES)
    parser.add_argument("--architecture", metavar="NAME", help="a model_type, such as llama")
    parser.add_argument("--from", dest="start_from", metavar="MODEL", help="a folder or Hub name")
    shared.add_budget(parser)
    shared.add_validation(parser)
    shared.add_reading(parser)


def main(options: argparse.Namespace) -> None:
    data, settings = prepared(options, options.output)

    from nbhelpers.training import train

    run = train(data, settings, options.output)
    if os.environ.get("RANK", "0") == "0":
        print(run)


def prepared(options: argparse.Namespace, output: str | None) -> tuple[Any, Any]:
    """A run folder supplies whatever the command leaves out."""
    from nbhelpers.corpus import lesson_corpus
    from nbhelpers.settings.resolving import resolve
    from nbhelpers.training import prepare
    from nbhelpers.training.runs.origin import recorded_choices

    changes = shared.changes(options, "preset", "architecture", "start_from")
    if (other := changes.pop("objective", options.objective)) != options.objective:
        raise NbhelpersError(f"The objective is given twice: {options.objective}, and {other}.")
    recorded, text = recorded_choices(output)
    preset = changes.pop("preset", recorded.get("preset"))
    if (options.objective, preset) != (recorded.get("objective"), recorded.get("preset")):
        recorded = {}
    settings = resolve(options.objective, preset, changes, recorded=recorded)

    if options.corpus or not text:
        text = {"sources": options.corpus}
    corpus = lesson_corpus(settings=settings, **text | shared.reading(options, "validation"))
    if corpus.notes and os.environ.get("RANK", "0") == "0":
        print(*corpus.notes, sep="\n")
    return prepare(corpus, settings, output)
