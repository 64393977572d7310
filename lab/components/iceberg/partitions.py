"""An entry of `partition_by` is a column, or one of Iceberg's transforms of a column, as Spark spells it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lab.core.columns import Columns, Mistake

_BY_TIME = re.compile(r"(year|month|day|hour)s?\(\s*(.+?)\s*\)")
_BY_WIDTH = re.compile(r"(bucket|truncate)\(\s*([1-9]\d{0,8})\s*,\s*(.+?)\s*\)")
# The types that each transform takes.
_TYPES = {
    **dict.fromkeys(("year", "month", "day"), ("date", "timestamp", "timestamptz")),
    "hour": ("timestamp", "timestamptz"),
    "bucket": ("int", "long", "decimal", "date", "timestamp", "timestamptz", "string", "uuid", "binary"),
    "truncate": ("int", "long", "decimal", "string", "binary"),
}


class Partition(NamedTuple):
    column: str
    transform: str = "identity"
    width: int | None = None


def partition_of(entry: str, columns: Columns) -> Partition:
    if entry not in columns:
        if found := _BY_TIME.fullmatch(entry):
            return Partition(found[2], found[1])
        if found := _BY_WIDTH.fullmatch(entry):
            return Partition(found[3], found[1], int(found[2]))
    return Partition(entry)


def partition_mistakes(entries: Sequence[str], columns: Columns) -> Iterator[Mistake]:
    keys, seen = ("partition_by",), set()
    for column, transform, _ in (partition_of(entry, columns) for entry in entries):
        if column not in columns:
            remedy = 'Name one of `columns`, or write day(COLUMN) or "bucket(16, COLUMN)" (quoted).'
            yield keys, f"{column!r} is none of the columns", remedy
        elif column in seen:
            yield keys, f"the table is partitioned by {column} twice", "Take one out."
        elif not isinstance(kind := columns[column], str):
            yield keys, f"{column} is nested", "Partition by a column of a plain type."
        elif transform in _TYPES and kind.partition("(")[0] not in _TYPES[transform]:
            yield (
                keys,
                f"{transform} cannot take {column}, a {kind}",
                f"It takes {', '.join(_TYPES[transform])}.",
            )
        seen.add(column)
