"""Every wait for a server or a job goes through `wait_for`, and every retry through `retry`."""

import time
from collections.abc import Callable
from typing import TypeVar

from lab.core.errors import ServiceError

T = TypeVar("T")
_SLACK = 0.01
_LONGEST_INTERVAL_S = 0.5
_awaited: list[str] = []


class NotYet(Exception):
    """An attempt raises this to ask for another one. Its text is the state that was seen."""


class DeadlineError(ServiceError):
    """What was awaited did not happen in time."""


def wait_for(
    what: str,
    attempt: Callable[[], T],
    *,
    timeout_s: float,
    interval_s: float = 0.1,
    transient: tuple[type[Exception], ...] = (),
) -> T:
    """Return the first result of `attempt`, which is retried on NotYet and `transient` errors only."""
    began = time.monotonic()
    deadline = began + timeout_s
    retried: tuple[type[Exception], ...] = (NotYet, *transient)
    _awaited.append(what)
    try:
        while True:
            try:
                return attempt()
            except retried as seen:
                if time.monotonic() >= deadline:
                    last = str(seen) or type(seen).__name__
                    raise DeadlineError(f"Waited {timeout_s:g} s for {what}. Last seen: {last}") from None
            # Asking takes CPU time from the work that is awaited, and matters less the longer that takes.
            time.sleep(max(interval_s, min((time.monotonic() - began) * _SLACK, _LONGEST_INTERVAL_S)))
    finally:
        _awaited.remove(what)


def awaited() -> list[str]:
    """Return what this process's threads are waiting for."""
    return list(dict.fromkeys(_awaited.copy()))


def retry(attempt: Callable[[], T], *, on: type[Exception], unless: tuple[type[Exception], ...] = ()) -> T:
    """Call `attempt` up to three times without a pause, and let its last error through."""
    for _ in range(2):
        try:
            return attempt()
        except on as error:
            if isinstance(error, unless):
                raise
    return attempt()
