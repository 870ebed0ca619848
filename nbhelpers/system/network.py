"""Downloading on a network that a whole class shares: what to try again, and what "offline" is."""

import errno
import http.client
import random
import socket
import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from nbhelpers.errors import NbhelpersError, OfflineError

ATTEMPTS = 8  # with waits that double, about two minutes in all
ATTEMPTS_TO_CONNECT = 3  # few, so that a machine with no network soon finds out
LONGEST_WAIT = 300  # seconds, which is as long as the Hub's rate limits last
OFFLINE_ADVICE = (
    "To work offline, run `nbhelpers download --to DIR` on a connected machine "
    "and set NBHELPERS_DATA to that folder."
)
_NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ENETDOWN, errno.ECONNREFUSED)
_CUT = (
    *(ConnectionResetError, ConnectionAbortedError, BrokenPipeError, TimeoutError),
    *(ssl.SSLEOFError, ssl.SSLZeroReturnError, http.client.IncompleteRead),
)


@dataclass(frozen=True)
class Fault:
    kind: Literal["unreachable", "passing", "lasting"]
    cause: str
    retry_after: float = 0


def patiently[Value](download: Callable[[], Value], failed: str, host: str) -> Value:
    """Call `download` until it works. `failed` begins the message, if it never does.

    The result is an `OfflineError` only if no attempt reached the server at all.
    """
    faults: list[Fault] = []

    def worth_repeating(error: BaseException) -> bool:
        if not isinstance(error, Exception):
            return False
        faults.append(fault := _fault(error, host))
        if never_reached():
            return len(faults) < ATTEMPTS_TO_CONNECT
        return fault.kind != "lasting" and fault.retry_after <= LONGEST_WAIT

    def never_reached() -> bool:
        return all(fault.kind == "unreachable" for fault in faults)

    def seconds(_: object) -> float:
        # At random, or thirty laptops would all come back in the same instant.
        return faults[-1].retry_after + random.uniform(0.25, 0.75) * 2 ** len(faults)

    def say(state: tenacity.RetryCallState) -> None:
        if not never_reached():
            again = f"Trying again in {state.upcoming_sleep:.0f} s."
            print(f"{failed}: {faults[-1].cause}. {again}", file=sys.stderr, flush=True)

    try:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(worth_repeating),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=seconds,
            before_sleep=say,
            reraise=True,
        )(download)
    except Exception as error:  # each HTTP library has errors of its own
        kind = OfflineError if never_reached() else NbhelpersError
        advice = f" {OFFLINE_ADVICE}" * (faults[-1].cause != str(error))
        raise kind(f"{failed}: {faults[-1].cause.rstrip('.')}.{advice}") from error


def _fault(error: BaseException, host: str) -> Fault:
    """Libraries wrap each other's errors, so what happened may lie several causes down."""
    for cause in _causes(error):
        name, response = type(cause).__name__, getattr(cause, "response", None)
        if (status := getattr(response, "status_code", 0)) >= 400:
            if status not in (HTTPStatus.TOO_MANY_REQUESTS, 408) and status < 500:
                break
            wait = _retry_after(getattr(response, "headers", {}).get("Retry-After", "0"))
            said = f"{host} answered HTTP {status}" + " (Too many requests)" * (status == 429)
            return Fault("passing", said + f", and asks for {wait:.0f} s" * (wait > 0), wait)
        # These go by name, since the Hub's client has changed its HTTP library more than once.
        if (
            name in ("ConnectTimeout", "OfflineModeIsEnabled")
            or isinstance(cause, socket.gaierror)
            or getattr(cause, "errno", None) in _NO_ROUTE
        ):
            return Fault("unreachable", f"there is no connection to {host}")
        if name in ("RemoteProtocolError", "ReadTimeout") or isinstance(cause, _CUT):
            return Fault("passing", f"the connection to {host} was cut before the end")
        if isinstance(cause, ssl.SSLError):
            behind = "as happens behind a proxy or a Wi-Fi sign-in page"
            return Fault("lasting", f"the secure connection to {host} was not trusted, {behind}")
    return Fault("lasting", str(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(header: str) -> float:
    with suppress(InvalidHeader):
        return Retry().parse_retry_after(header)  # seconds, or a date
    return 0
