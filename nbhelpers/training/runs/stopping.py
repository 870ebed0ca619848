"""Stopping between two steps, since half a step cannot be saved."""

import signal
import threading
from typing import Any, NoReturn, Self


class StopRequests:
    """Notes Ctrl-C, the stop button, or SIGTERM. A second Ctrl-C stops at once."""

    def __init__(self) -> None:
        self._received: int | None = None
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():  # no other receives signals
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def __call__(self) -> bool:
        return self._received is not None

    def _note(self, number: int, _: object) -> None:
        # A container may send SIGTERM again, and torchrun repeats it, while the save goes on.
        if self._received is not None and number == signal.SIGINT:
            raise KeyboardInterrupt
        self._received = number

    def obey(self) -> NoReturn:
        if self._received == signal.SIGTERM:
            raise SystemExit(128 + signal.SIGTERM)
        raise KeyboardInterrupt
