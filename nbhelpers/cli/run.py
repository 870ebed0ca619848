"""execute lessons from start to end"""

import argparse

from nbhelpers.cli import options as shared
from nbhelpers.settings.presets import PRESET_NAMES


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="paths or names; or all")
    parser.add_argument("--preset", choices=PRESET_NAMES)
    shared.add_pairs(parser, "-p", "parameters", "set a notebook parameter, such as: -p SEED 1")
    parser.add_argument("--output", metavar="DIR", help="for copies and runs; default: runs/")


def main(options: argparse.Namespace) -> None:
    from nbhelpers.cli.runner import run_notebooks

    parameters = dict(options.parameters)
    if options.preset:
        parameters["PRESET"] = options.preset
    run_notebooks(options.notebooks, parameters, options.output)
