"""What the readers of all formats share: a row of text cells, its errors, and the columns' names."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from orders import FIELDS

Warn = Callable[[str], None]
NEEDED = f"An order needs {', '.join(FIELDS)}."

_NAMES = {name.replace("_", ""): name for name in FIELDS}
# Only remarks that change nothing: `price (cents)` and `bid_time (CET)` must not pass for the plain column.
_REMARK = re.compile(r"(?<=price)[ _]*[(\[]?(usd|eur|gbp|chf|[$€£¥])[)\]]?$|(?<=time)[ _]*[(\[]?utc[)\]]?$")


class Row(NamedTuple):
    line: int
    cells: dict[str, str]


class Number(str):
    """A JSON number as it was spelled: its point is always a decimal point."""


class BadRow(Exception):
    """The cause, and on a second line the remedy. Line 0 stands for the whole file."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Ambiguous(ValueError):
    """A cell with two readings, between which the rest of its column has not decided."""


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


@lru_cache(maxsize=1024)
def field_named(heading: str) -> str | None:
    """`Order ID`, `orderId` and `ORDER_ID` all name order_id."""
    return _NAMES.get(re.sub(r"[\W_]", "", _REMARK.sub("", heading.strip().casefold())))


def find_fields(headings: Sequence[str], line: int) -> dict[str, int]:
    """The place of each of an order's fields among the headings."""
    places: dict[str, int] = {}
    for place, heading in enumerate(headings):
        if name := field_named(heading):
            if name in places:
                raise BadRow(line, f"{name} is there twice.\nRemove or rename one of the two.")
            places[name] = place
    if missing := [name for name in FIELDS if name not in places]:
        found = ", ".join(shown(heading) for heading in headings[:12]) or "nothing"
        raise BadRow(line, f"there is no {', '.join(missing)} (found {found}).\n{NEEDED}")
    return places


def warn_of_extras(headings: Sequence[str], warn: Warn) -> None:
    if extras := [shown(each) for each in headings if each.strip() and not field_named(each)]:
        warn(f"left out, as no part of an order: {', '.join(extras[:12])}")
