"""A download that fails is tried again, after pauses that grow or that the server names."""

import random
from collections.abc import Callable
from itertools import count
from time import sleep
from typing import TypeVar

from lab.artifacts.repository import TransferError
from lab.core.progress import Progress

T = TypeVar("T")

_FIRST_PAUSE_S = 0.5
_LONGEST_PAUSE_S = 300
_WORTH_SAYING_S = 3


def with_backoff(path: str, attempt: Callable[[], T], progress: Progress) -> T:
    """Return the result of `attempt`, or let its error through once that kind has had its attempts."""
    made = count(1)
    while True:
        try:
            return attempt()
        except TransferError as error:
            number = next(made)
            if number >= error.attempts:
                raise
            if error.retry_after_s > _LONGEST_PAUSE_S:
                raise TransferError(f"{error}, and it asks to wait {error.retry_after_s:.0f} s") from None
            # Laptops in one room share an address, and should not all come back at the same moment.
            pause_s = error.retry_after_s + _FIRST_PAUSE_S * 2 ** (number - 1) * random.uniform(1, 1.5)
            if pause_s >= _WORTH_SAYING_S:
                progress.say(f"Trying {path.rpartition('/')[2]} again in {pause_s:.0f} s: {error}")
            sleep(pause_s)
