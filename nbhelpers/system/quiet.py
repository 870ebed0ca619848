"""Keeping transformers' bars and notes, for sub-second loads and saves, out of notebooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from logging import StreamHandler

from transformers.utils import logging


@contextmanager
def quiet_transformers() -> Iterator[None]:
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    # Only the printing stops, so the tests' own handler still hears of deprecations.
    printers = [each for each in logging.get_logger().handlers if isinstance(each, StreamHandler)]
    levels = [printer.level for printer in printers]
    for printer in printers:
        printer.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for printer, level in zip(printers, levels, strict=True):
            printer.setLevel(level)
        if had_bars:
            logging.enable_progress_bar()
