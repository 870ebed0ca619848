"""copy the lessons into a folder"""

import argparse
from pathlib import Path


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="files that are there already are kept")
    parser.add_argument("--homework", action="store_true", help="with no solutions, for nbgrader")


def main(options: argparse.Namespace) -> None:
    from nbhelpers.cli.handouts import copy_lessons
    from nbhelpers.system.lessons import lessons

    folder = Path(options.folder).expanduser()
    copied = len(copy_lessons(folder, options.homework))
    kept = len(lessons()) - copied
    print(
        f"Lessons copied to {folder}: {copied}." + f" Already there, and kept: {kept}." * bool(kept)
    )
