"""These functions make safe lines and tables for a terminal or a log."""

import re
from collections.abc import Iterable

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
WIDEST_PADDING = 44


def printable(line: str) -> str:
    """Escape control characters, so that a name from an event cannot move the cursor or forge a line."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], line)


def joined(lines: Iterable[str]) -> str:
    return "\n".join(printable(line).rstrip(" ") for line in lines)


def aligned(rows: list[tuple[str, ...]]) -> list[str]:
    """Pad the cells into columns. A very long cell does not widen its column."""
    widths = [
        max((len(cell) for cell in cells if len(cell) <= WIDEST_PADDING), default=0)
        for cells in zip(*rows, strict=True)
    ]
    return [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width or cell)
        for row in rows
    ]
