"""Drift guards, for the tests and for the lessons under nbval alike."""

import os
from pathlib import Path

import pytest

from checks import deprecations
from nbhelpers import versions

# IPython runs this file first in every kernel that is started from here.
os.environ["PYTHONSTARTUP"] = str(Path(__file__).with_name("checks") / "in_kernels.py")


@pytest.fixture(autouse=True)
def deprecations_fail() -> None:
    deprecations.watch()


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, exitstatus: int) -> None:
    if exitstatus:
        terminalreporter.section("versions")
        terminalreporter.line(versions.differences())
