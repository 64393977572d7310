"""Progress goes to standard error: a line for each step, and one line for all downloads together."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from lab.cli.output import warn
from lab.core.progress import Progress
from lab.core.waiting import awaited

_MEGABYTE = 1_000_000
_LONGEST_SILENCE_S = 8


class TerminalProgress(Progress):
    # These are shared, since all instances write to one stream.
    _printing = threading.Lock()
    _printed = 0.0

    def __init__(self) -> None:
        self._began = self._shown = time.monotonic()
        self._expected = self._received = 0
        self._on_terminal = sys.stderr.isatty()

    def say(self, message: str) -> None:
        with self._printing:
            self._print(message)

    def warn(self, message: str) -> None:
        with self._printing:
            self._clear()
            warn(message)

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        with self._printing:
            self._expected += expected_bytes
            self._received += received_bytes
            # A terminal's line is rewritten in place; a log gets a new one now and then.
            if time.monotonic() - self._shown > (0.2 if self._on_terminal else 10):
                self._shown = time.monotonic()
                total = max(self._expected, self._received) // _MEGABYTE
                self._print(
                    f"Downloaded {self._received // _MEGABYTE:,} of {total:,} MB", stays=not self._on_terminal
                )

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """Say what the command is waiting for, whenever it has been silent for long."""
        ended = threading.Event()

        def remaining_s() -> float:
            return max(self._began, self._printed) + _LONGEST_SILENCE_S - time.monotonic()

        def beat() -> None:
            while not ended.wait(remaining_s()):
                if remaining_s() <= 0:
                    waits = ", and for ".join(awaited())
                    self.say(f"Still waiting for {waits}" if waits else "Still working")

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _print(self, message: str, *, stays: bool = True) -> None:
        self._clear()
        elapsed = click.style(f"{time.monotonic() - self._began:5.1f}s", dim=True)
        click.echo(f"{elapsed}  {message}", err=True, nl=stays)
        TerminalProgress._printed = time.monotonic()

    def _clear(self) -> None:
        if self._on_terminal:
            click.echo("\r\033[K", err=True, nl=False)
