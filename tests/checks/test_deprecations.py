import logging
import warnings

import pytest

from checks.deprecations import DeprecatedCall, watch
from nbhelpers.system.quiet import quiet_transformers

LIBRARY = """
import warnings
def old(level, category=DeprecationWarning):
    warnings.warn("old() is deprecated", category, level)
def current(level):
    old(level)
"""


def call(line, caller):
    library = {"__name__": "library"}
    exec(compile(LIBRARY, "library.py", "exec"), library)
    exec(compile(line, "caller.py", "exec"), library | {"__name__": caller})


@pytest.mark.parametrize("caller", ["nbhelpers.blocks", "__main__"])
@pytest.mark.parametrize(
    "line", ["old(1)", "old(2)", "old(2, FutureWarning)", "old(1, UserWarning)"]
)
def test_our_call_fails_wherever_the_warning_points(caller, line):
    with pytest.raises(DeprecatedCall, match="is deprecated"):
        call(line, caller)


def test_a_librarys_own_call_passes():
    call("current(1)", "nbhelpers.blocks")
    call("current(2)", "nbhelpers.blocks")
    call("old(2)", "another_library")


def test_other_warnings_are_still_shown(monkeypatch):
    shown = []
    monkeypatch.setattr(warnings, "showwarning", lambda message, *_: shown.append(str(message)))
    watch()
    warnings.warn("unrelated", stacklevel=1)
    assert shown == ["unrelated"]


def test_what_transformers_logs_fails_even_when_it_is_kept_quiet():
    with pytest.raises(DeprecatedCall, match="torch_dtype"), quiet_transformers():
        logging.getLogger("transformers.modeling_utils").warning("`torch_dtype` is deprecated!")
