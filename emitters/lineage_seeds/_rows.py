"""This module holds what the readers of all formats and types share."""

from collections.abc import Callable

Warn = Callable[[str], None]
Cells = tuple[int, dict[str, str]]  # A row's line, and its text for each column.


class Number(str):
    """Keeps a JSON number as it was spelled. Its point is always a decimal point."""


class BadRow(Exception):
    """The text gives the cause, and on a second line the remedy. Line 0 stands for the whole file."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class ColumnType:
    """Reads the cells of one column. A ValueError's text continues a sentence that begins with its name."""

    # What a heading may add to the column's name without changing its meaning, as a pattern.
    remark = ""

    def learn(self, cell: str) -> None:
        """Take note of how a cell is spelled. Every cell is seen before the first is read."""

    def doubt(self) -> str | None:
        """Return a warning if the whole column could be read in another way."""
        return None

    def read(self, cell: str) -> object:
        raise NotImplementedError


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
