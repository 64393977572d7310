"""On a terminal, progress is one view that is redrawn in place. Lines of lasting worth stay above it."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from lab.cli.board import Board
from lab.core.progress import Kind, Progress, State

_REDRAW_INTERVAL_S = 0.25


class LiveView(Progress):
    def __init__(self, still_waiting: Callable[[], str], longest_silence_s: float) -> None:
        self._still_waiting, self._longest_silence_s = still_waiting, longest_silence_s
        self._console = Console(
            stderr=True,
            force_terminal=True,
            force_interactive=True,
            markup=False,
            emoji=False,
            highlight=False,
        )
        # What a user's check prints goes above the view, unless standard output is a file or a pipe.
        self._live = Live(console=self._console, auto_refresh=False, redirect_stdout=sys.stdout.isatty())
        # Rich's own redrawing takes no turns with its printing, and then erases the wrong lines.
        self._lock = threading.Lock()
        self._board = Board()
        self._began = time.monotonic()
        self._heard_s = 0.0
        self._step = ""
        self._drawn: list[Text] = []

    def say(self, message: str) -> None:
        with self._lock:
            self._heard_s, self._step = self._now_s(), ""
            # Only these routine lines give way to the view. Any other, such as a new one, stays.
            if message == "Verifying" or message.endswith(" is in the cache"):
                self._step = message
            elif not (message.endswith(" is ready") and self._board.has_server(message.rsplit(" ", 2)[0])):
                self._keep(Text.assemble((f"{self._heard_s:5.1f}s", "dim"), "  "), message)

    def warn(self, message: str) -> None:
        with self._lock:
            self._keep(Text.assemble(("warning:", "yellow"), " "), message)

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        with self._lock:
            self._heard_s = self._now_s()
            self._board.expected_bytes += expected_bytes
            self._board.received_bytes += received_bytes

    def status(self, kind: Kind, name: str, state: State) -> None:
        with self._lock:
            if self._board.set(kind, name, state, self._now_s()):
                self._heard_s, self._step = self._now_s(), ""

    @contextmanager
    def shown(self) -> Iterator[Self]:
        ended = threading.Event()

        def redraw() -> None:
            while not ended.wait(_REDRAW_INTERVAL_S):
                self._redraw()

        thread = threading.Thread(target=redraw, daemon=True)
        ending = "Did not finish"
        with self._live:
            # Hidden, it would stay so after Ctrl-Z or a kill.
            self._console.show_cursor()
            thread.start()
            try:
                yield self
                ending = "Finished"
            finally:
                ended.set()
                thread.join()
                self._leave(ending)

    def _now_s(self) -> float:
        return time.monotonic() - self._began

    def _keep(self, prefix: Text, message: str) -> None:
        # A producer's lines may be coloured. The terminal wraps them, so that a long path can be copied.
        self._console.print(prefix + Text.from_ansi(message), soft_wrap=True)

    def _redraw(self) -> None:
        with self._lock:
            now_s, (width, height) = self._now_s(), self._console.size
            note = self._still_waiting() if now_s - self._heard_s >= self._longest_silence_s else self._step
            # The last column is left free, since terminals differ in where the cursor goes after it.
            lines = self._board.lines(note, now_s, max(width - 1, 1), max(height - 1, 1))
            if lines != self._drawn:
                self._drawn = lines
                self._live.update(Group(*lines), refresh=True)

    def _leave(self, ending: str) -> None:
        with self._lock:
            width = max(self._console.width - 1, 1)
            lines = [] if self._board.is_empty else self._board.lines(ending, self._now_s(), width, None)
            self._live.update(Group(*lines))
            # Under the lock, since the steps of a command that has failed go on talking.
            self._live.stop()
