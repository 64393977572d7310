"""Progress goes to standard error: a line for each step, and one line for all downloads together."""

import sys
import threading
import time

import click

from lab.cli.output import warn
from lab.core.progress import Progress

_MEGABYTE = 1_000_000


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._began = self._shown = time.monotonic()
        self._printing = threading.Lock()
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

    def _print(self, message: str, *, stays: bool = True) -> None:
        self._clear()
        elapsed = click.style(f"{time.monotonic() - self._began:5.1f}s", dim=True)
        click.echo(f"{elapsed}  {message}", err=True, nl=stays)

    def _clear(self) -> None:
        if self._on_terminal:
            click.echo("\r\033[K", err=True, nl=False)
