"""The board holds what the live view shows, and lays it out for a terminal of any size."""

import math
import textwrap
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from rich.text import Text

from lab.core.progress import State
from lab.report.lines import printable

_MEGABYTE = 1_000_000
_RATE_WINDOW_S = 3
_KINDS = {"package": "From PyPI", "server": "Servers", "job": "Jobs"}
_SETTLED = ("ready", "caught up", "done")
_STATE_WIDTH = max(map(len, get_args(State)))
# All of a row but its name: the indent, a gap, the state and the time.
_ROW_MARGIN = 2 + 2 + _STATE_WIDTH + 5
_WIDEST_NAME = 36
# A longer list would push the warnings above it off the screen.
_EASY_LINES = 16


@dataclass
class _Row:
    name: str
    state: State = "waiting"
    began_s: float = 0
    changed_s: float = 0

    @property
    def is_busy(self) -> bool:
        return self.state not in ("waiting", *_SETTLED)

    def text(self, name_width: int, now_s: float) -> Text:
        name = Text(printable(self.name))
        name.truncate(name_width, overflow="ellipsis", pad=True)
        style = "yellow" if self.is_busy else "green" if self.state in _SETTLED else "dim"
        spent_s = (now_s if self.is_busy else self.changed_s) - self.began_s
        spent = f"{int(spent_s)}s" if spent_s >= 1 else ""
        return Text.assemble(
            "  ", name, "  ", (f"{self.state:{_STATE_WIDTH}}", style), (f"{spent:>5}", "dim")
        )


class Board:
    """Times are in seconds since the command began."""

    def __init__(self) -> None:
        self.expected_bytes = self.received_bytes = 0
        self._samples: deque[tuple[float, int]] = deque()
        self._rows: dict[str, dict[str, _Row]] = {kind: {} for kind in _KINDS}

    @property
    def is_empty(self) -> bool:
        return not (self.expected_bytes or self.received_bytes or any(self._rows.values()))

    def has_server(self, name: str) -> bool:
        return name in self._rows["server"]

    def set(self, kind: str, name: str, state: State, now_s: float) -> bool:
        """Return whether this is news."""
        row = self._rows[kind].setdefault(name, _Row(name))
        if row.state == state:
            return False
        if "waiting" in (row.state, state):
            row.began_s = now_s
        row.state, row.changed_s = state, now_s
        return True

    def lines(self, note: str, now_s: float, width: int, height: int | None) -> list[Text]:
        """With no `height` this is the last picture, which may scroll and leaves nothing out."""
        clock = f"{int(now_s):5}s"
        wrapped = textwrap.wrap(printable(note), max(width - 8, 8), max_lines=height and 3, placeholder=" …")
        footer = [
            Text.assemble((f"{'' if number else clock:6}", "dim"), "  ", line)
            for number, line in enumerate(wrapped or [""])
        ]
        downloads = self._downloads(now_s, with_rate=height is not None)
        room = height - len(downloads) - len(footer) if height else math.inf
        lines = [*downloads, *self._sections(now_s, width, room), *footer][:height]
        for line in lines:
            line.rstrip()
            line.truncate(width, overflow="ellipsis")
        return lines

    def _downloads(self, now_s: float, *, with_rate: bool) -> list[Text]:
        total = max(self.expected_bytes, self.received_bytes)
        if not total:
            return []
        self._samples.append((now_s, self.received_bytes))
        while len(self._samples) > 2 and self._samples[0][0] < now_s - _RATE_WINDOW_S:
            self._samples.popleft()
        then_s, before = self._samples[0]
        amount = f"{self.received_bytes / _MEGABYTE:,.1f} of {total / _MEGABYTE:,.1f} MB"
        # A download that stalls shows as 0.0 MB/s, and one that is complete has no rate.
        if with_rate and now_s > then_s and before < total:
            amount += f"  {(self.received_bytes - before) / (now_s - then_s) / _MEGABYTE:,.1f} MB/s"
        return [Text.assemble(("Downloads", "bold"), "  ", amount)]

    def _sections(self, now_s: float, width: int, room: float) -> list[Text]:
        """Add columns until every row fits. Failing that, show the busy ones: the headings count them all."""
        everything = {kind: list(rows.values()) for kind, rows in self._rows.items() if rows}
        names = (Text(printable(row.name)).cell_len for rows in everything.values() for row in rows)
        name_width = max(min(max(names, default=0), _WIDEST_NAME, width - _ROW_MARGIN), 6)
        most = max(width // (name_width + _ROW_MARGIN), 1)
        room -= len(everything)

        def needed(columns: int) -> int:
            return sum(math.ceil(len(rows) / columns) for rows in everything.values())

        columns = next((each for each in range(1, most) if needed(each) <= min(room, _EASY_LINES)), most)
        is_cramped = needed(columns) > room
        lines = []
        for kind, rows in everything.items():
            shown = [row for row in rows if row.is_busy or not is_cramped]
            shown = shown[: int(max(room, 0)) * columns] if is_cramped else shown
            depth = math.ceil(len(shown) / columns)
            room -= depth
            lines.append(_heading(_KINDS[kind], rows))
            lines += [
                Text().join(row.text(name_width, now_s) for row in shown[line::depth])
                for line in range(depth)
            ]
        return lines


def _heading(title: str, rows: Sequence[_Row]) -> Text:
    tally = Counter(row.state for row in rows)
    counts = ", ".join(f"{tally[state]} {state}" for state in reversed(get_args(State)) if tally[state])
    return Text.assemble((f"{title:9}", "bold"), "  ", counts)
