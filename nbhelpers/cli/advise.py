"""time a few steps, and suggest a model size"""

import argparse

from nbhelpers.cli.train import add_training_options, prepared


def add_options(parser: argparse.ArgumentParser) -> None:
    add_training_options(parser)


def main(options: argparse.Namespace) -> None:
    from nbhelpers.training.advice import advise

    print(advise(*prepared(options, None)))
