"""check that this machine is ready"""

import argparse

from nbhelpers.errors import NbhelpersError


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def main(options: argparse.Namespace) -> None:
    from nbhelpers.cli.examining import examine

    faults = []
    for finding in examine():
        print(finding, flush=True)
        faults += [finding.subject] * (finding.level == "FAULT")
    if faults:
        raise NbhelpersError(f"This machine is not ready. See above for: {', '.join(faults)}.")
    print("This machine is ready.")
