"""The `nbhelpers` command. Each action imports what it needs, so `--help` answers at once."""

import argparse
import io
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nbhelpers import __version__
from nbhelpers.errors import NbhelpersError
from nbhelpers.presets import PRESET_NAMES, PRESETS, SMALL_ENCODER, TRAINED_READER

CORPUS_HELP = (
    "a name (esperanto, wikitext-2, practice), file, folder, glob "
    "or Hub data set (OWNER/NAME[:CONFIG])"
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
    parser = argparse.ArgumentParser(prog="nbhelpers", description="Pretrain language models.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="execute lessons from start to end")
    run.set_defaults(action=run_lessons)
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="paths or names; default all")
    run.add_argument("--preset", choices=PRESET_NAMES)
    _add_pairs(run, "-p", "parameters", "set a notebook parameter, such as: -p SEED 1")
    run.add_argument("--output", metavar="DIR", help="for executed copies and runs; default runs/")

    train = commands.add_parser("train", help="pretrain a model, or resume doing so")
    train.set_defaults(action=train_model)
    train.add_argument("--output", metavar="DIR", required=True, help="the run folder")
    _add_training_options(train)

    advise = commands.add_parser("advise", help="time a few steps, and suggest a model size")
    advise.set_defaults(action=give_advice)
    _add_training_options(advise)

    corpus = commands.add_parser("corpus", help="show what would be read from a corpus")
    corpus.set_defaults(action=show_corpus)
    corpus.add_argument("corpus", nargs="+", metavar="X", help=CORPUS_HELP)
    _add_reading_options(corpus)

    download = commands.add_parser("download", help="fetch the lessons' data for offline use")
    download.set_defaults(action=download_data)
    download.add_argument("--to", metavar="DIR", help="also copy it here, for NBHELPERS_DATA")

    lessons = commands.add_parser("lessons", help="copy the lessons into a folder")
    lessons.set_defaults(action=hand_out_lessons)
    lessons.add_argument("folder", metavar="DIR", help="files that are there already are kept")

    doctor = commands.add_parser("doctor", help="check that this machine is ready")
    doctor.set_defaults(action=check_machine)

    upload = commands.add_parser("upload", help="send a model folder to the Hugging Face Hub")
    upload.set_defaults(action=upload_model)
    upload.add_argument("folder", metavar="DIR", help="a run folder or a model folder")
    upload.add_argument("repository", metavar="OWNER/NAME")
    upload.add_argument("--public", action="store_true", help="default: private")
    return parser


def _add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("objective", choices=list(PRESETS))
    parser.add_argument("--corpus", nargs="+", metavar="X", help=CORPUS_HELP)
    parser.add_argument("--preset", choices=PRESET_NAMES)
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int, metavar="N")
    budget.add_argument("--minutes", type=float, metavar="M", help="of training time, at most")
    parser.add_argument("--seed", type=int, metavar="S")
    parser.add_argument("--from", dest="start_from", metavar="MODEL", help="a folder or Hub name")
    _add_pairs(parser, "--set", "changes", "change any other setting, such as: --set layers 4")
    _add_reading_options(parser)


def _add_pairs(parser: argparse.ArgumentParser, flag: str, name: str, description: str) -> None:
    parser.add_argument(
        flag,
        dest=name,
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help=description,
    )


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--validation", nargs="+", metavar="X", help="default: 5%% is held out")
    parser.add_argument("--unit", help="one document in a text file: line, paragraph or file")
    parser.add_argument("--column", metavar="NAME", help="the field of a table that holds the text")
    parser.add_argument("--encoding", metavar="NAME", help="default: UTF-8, or a byte order mark's")


def _reading(options: argparse.Namespace) -> dict[str, Any]:
    names = ("validation", "unit", "column", "encoding")
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def run_lessons(options: argparse.Namespace) -> None:
    from nbhelpers.runner import run_notebooks

    parameters = dict(options.parameters)
    if options.preset:
        parameters["PRESET"] = options.preset
    run_notebooks(options.notebooks, parameters, options.output)


def hand_out_lessons(options: argparse.Namespace) -> None:
    from nbhelpers.lessons import copy_lessons, lessons

    folder = Path(options.folder).expanduser()
    copied = len(copy_lessons(folder))
    kept = len(lessons()) - copied
    print(
        f"Lessons copied to {folder}: {copied}." + f" Already there, and kept: {kept}." * bool(kept)
    )


def check_machine(options: argparse.Namespace) -> None:
    from nbhelpers.doctor import examine

    faults = []
    for finding in examine():
        print(finding, flush=True)
        faults += [finding.subject] * (finding.level == "FAULT")
    if faults:
        raise NbhelpersError(f"This machine is not ready. See above for: {', '.join(faults)}.")
    print("This machine is ready.")


def _prepared(options: argparse.Namespace, output: str | None) -> tuple[Any, Any]:
    from nbhelpers.settings import choose_settings, from_text

    changes = {name: from_text(value) for name, value in options.changes}
    names = ("objective", "preset", "steps", "minutes", "seed", "start_from")
    flags = {name: getattr(options, name) for name in names}
    settings = choose_settings(**changes | {n: v for n, v in flags.items() if v is not None})

    from nbhelpers.corpus import lesson_corpus
    from nbhelpers.training import prepare

    corpus = lesson_corpus(options.corpus, settings, **_reading(options))
    if corpus.notes and os.environ.get("RANK", "0") == "0":
        print(*corpus.notes, sep="\n")
    return prepare(corpus, settings, output)


def train_model(options: argparse.Namespace) -> None:
    data, settings = _prepared(options, options.output)

    from nbhelpers.training import train

    run = train(data, settings, options.output)
    if os.environ.get("RANK", "0") == "0":
        print(run)


def give_advice(options: argparse.Namespace) -> None:
    from nbhelpers.training.advice import advise

    print(advise(*_prepared(options, None)))


def upload_model(options: argparse.Namespace) -> None:
    from nbhelpers.uploading import upload

    print(f"Uploaded to {upload(options.folder, options.repository, public=options.public)}")


def show_corpus(options: argparse.Namespace) -> None:
    from nbhelpers.corpus import load_corpus

    corpus = load_corpus(options.corpus, **_reading(options))
    print(corpus)
    for split, documents in (("training", corpus.train), ("validation", corpus.validation)):
        print(f"First {split} documents:")
        for text in documents[:3]["text"]:
            print(f"  {text[:200]!r}{' ...' * (len(text) > 200)}")  # repr disarms control codes


def download_data(options: argparse.Namespace) -> None:
    from nbhelpers.corpus.downloads import fetch_all, pinned_files
    from nbhelpers.model_files import model_folder
    from nbhelpers.storage import written_whole

    pinned = pinned_files()
    copies = fetch_all(pinned)
    print(f"All {len(copies)} files are on this machine, and their hashes are right.")
    models = {name: model_folder(name) for name in (SMALL_ENCODER, TRAINED_READER)}
    print(f"So are the Hub models {' and '.join(models)}.")
    if options.to:
        folder = Path(options.to).expanduser()
        for file, copy in zip(pinned, copies, strict=True):
            with written_whole(folder / file.file) as partial:
                shutil.copyfile(copy, partial)
        for name, source in models.items():
            if not (destination := folder / "models" / name).exists():
                with written_whole(destination) as partial:
                    shutil.copytree(source, partial, copy_function=shutil.copyfile)  # writable
        credits = "".join(f"{file.file}: {file.credit} ({file.licence})\n" for file in pinned)
        credits += "".join(f"models/{n}: https://huggingface.co/{n} (Apache 2.0)\n" for n in models)
        (folder / "nbhelpers-credits.txt").write_text(credits, encoding="utf-8")
        print(f"They are copied to {folder}. To use them, set NBHELPERS_DATA to that folder.")
