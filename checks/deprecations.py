"""Fail on a deprecation that our own call caused, and pass over those among the libraries."""

import inspect
import logging
import re
import traceback
import warnings
from typing import Any

CATEGORIES = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
_WORDING = re.compile(r"deprecat|will be removed", re.I)
_OURS = ("nbhelpers", "__main__")  # a notebook's cells are __main__
_RELAYS = (__name__, "warnings", "_py_warnings")


class DeprecatedCall(BaseException):
    """Not an Exception, so that no library can swallow it on the way up."""


def watch() -> None:
    """From now on, in this process."""
    usual = warnings.showwarning

    def show(*arguments: Any, **options: Any) -> None:
        message, category, filename, line = arguments[:4]
        if issubclass(category, CATEGORIES) or _WORDING.search(str(message)):
            if _is_ours(filename, line):
                raise DeprecatedCall(f"{category.__name__}: {message}")
        else:
            usual(*arguments, **options)

    for category in CATEGORIES:
        warnings.simplefilter("always", category)
    warnings.showwarning = show
    logging.getLogger("transformers").addHandler(_LOGGED)  # it logs most of its deprecations


def _is_ours(filename: str, line: int) -> bool:
    """The warning points at a line of ours, or at itself in a function that we called."""
    frames = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
    frames = [frame for frame in frames if frame.f_globals.get("__name__") not in _RELAYS]
    places = [(frame.f_code.co_filename, frame.f_lineno) for frame in frames]
    if (filename, line) not in places:
        return False
    depth = places.index((filename, line))
    suspects = frames[:2] if depth == 0 else [frames[depth]]
    return any(each.f_globals.get("__name__", "").split(".")[0] in _OURS for each in suspects)


class _Logged(logging.Handler):
    """A log line points at no caller. But a library logs to its user, which is us."""

    def emit(self, record: logging.LogRecord) -> None:
        if _WORDING.search(record.getMessage()):
            raise DeprecatedCall(f"{record.name} logged: {record.getMessage()}")


_LOGGED = _Logged(logging.WARNING)
