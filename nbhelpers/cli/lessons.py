"""copy the lessons into a folder"""

import argparse
from pathlib import Path


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="files that are there already are kept")


def main(options: argparse.Namespace) -> None:
    from nbhelpers.system.lessons import copy_lessons, lessons

    folder = Path(options.folder).expanduser()
    copied = len(copy_lessons(folder))
    kept = len(lessons()) - copied
    print(
        f"Lessons copied to {folder}: {copied}." + f" Already there, and kept: {kept}." * bool(kept)
    )
