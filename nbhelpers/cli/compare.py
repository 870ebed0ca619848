"""show how finished runs differ, and whether it mattered"""

import argparse


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run folder")
    parser.add_argument("--plot", metavar="FILE", help="draw the curves, as .png, .svg or .pdf")


def main(options: argparse.Namespace) -> None:
    from nbhelpers.using.comparing import compare

    print(compare(*options.runs, plot=options.plot))
