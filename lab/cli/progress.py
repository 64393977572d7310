"""Progress goes to standard error: a line for each step, and one line for all downloads together."""

import os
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


def _still_waiting() -> str:
    waits = ", and for ".join(awaited())
    return f"Still waiting for {waits}" if waits else "Still working"


def _can_redraw() -> bool:
    """A CI job may be given a terminal, but people read its log."""
    return (
        sys.stderr.isatty() and os.environ.get("TERM") not in ("dumb", "unknown") and not os.environ.get("CI")
    )


class TerminalProgress(Progress):
    # These are shared, since all instances write to one stream.
    _printing = threading.Lock()
    _printed = 0.0
    _is_live = False

    def __init__(self) -> None:
        self._began = self._shown = time.monotonic()
        self._expected = self._received = 0
        self._on_terminal = _can_redraw()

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
    def live(self) -> Iterator[Progress]:
        """Give a terminal one view that is redrawn in place, and anything else the plain lines."""
        if not self._on_terminal:
            yield self
            return
        # Only a terminal waits for Rich to load.
        from lab.cli.live_view import LiveView

        TerminalProgress._is_live = True
        try:
            with LiveView(_still_waiting, _LONGEST_SILENCE_S).shown() as view:
                yield view
        finally:
            TerminalProgress._is_live = False

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        """Say what the command is waiting for, whenever it has been silent for long."""
        ended = threading.Event()

        def remaining_s() -> float:
            return max(self._began, self._printed) + _LONGEST_SILENCE_S - time.monotonic()

        def beat() -> None:
            while not ended.wait(remaining_s()):
                if self._is_live:
                    # The view says it in its last line.
                    TerminalProgress._printed = time.monotonic()
                elif remaining_s() <= 0:
                    self.say(_still_waiting())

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
