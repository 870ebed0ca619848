"""Drift guards, for the tests and for the lessons under nbval alike."""

import os
import re
from pathlib import Path

import pytest

from checks import deprecations
from nbhelpers.system import versions

# IPython runs this file first in every kernel that is started from here.
os.environ["PYTHONSTARTUP"] = str(Path(__file__).with_name("checks") / "in_kernels.py")

NO_TENSORFLOW = versions.lacking("tensorflow")
collect_ignore = ["tests/gpt2", "tests/training/test_keras_engine.py"] if NO_TENSORFLOW else []


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        by_name = re.search(r"[_\[]tensorflow|\bclm\b", item.nodeid)  # the lesson, or the objective
        if NO_TENSORFLOW and (by_name or item.get_closest_marker("tensorflow")):
            item.add_marker(pytest.mark.skip(reason=NO_TENSORFLOW))


def pytest_sessionfinish(session: pytest.Session) -> None:
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def deprecations_fail() -> None:
    deprecations.watch()


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, exitstatus: int) -> None:
    if NO_TENSORFLOW:
        terminalreporter.line(NO_TENSORFLOW)
    if exitstatus:
        terminalreporter.section("versions")
        terminalreporter.line(versions.differences())
