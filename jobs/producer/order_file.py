"""Reads a user's orders, whole, before anything is sent. docs/seeds.md lists what is accepted."""

import sys
from collections.abc import Callable
from pathlib import Path

from lineage_seeds import SeedError, read_rows
from orders import FIELDS, YEARS, Malformed, Order, parse

from producer.records import Record, encode, milliseconds

COLUMNS = FIELDS | {"price": "decimal(10,2)", "bid_time": "timestamptz"}


def _print_warning(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def read_orders(path: Path, warn: Callable[[str], None] = _print_warning) -> list[Record]:
    """Return at least one record, by time and then id, so that the order of the rows does not matter."""
    records = []
    lines: dict[str, int] = {}
    for line, values in read_rows(path, COLUMNS, required=COLUMNS, warn=warn):
        order = Order(**values)
        if order.order_id in lines:
            cause = f"order_id {order.order_id[:60]!r} is on line {lines[order.order_id]} too."
            raise SeedError(path, line, f"{cause}\nGive each order an id of its own.")
        if order.bid_time.year not in YEARS:
            cause = f"bid_time {order.bid_time.date()} is not in the years {YEARS[0]} to {YEARS[-1]}."
            raise SeedError(path, line, f"{cause}\nCorrect it, or take it out.")
        lines[order.order_id] = line
        value = encode(order)
        try:
            parse(value)  # The jobs have the last word on what an order is.
        except Malformed as error:
            raise SeedError(path, line, f"not an order: {error}.\nCorrect it, or take it out.") from None
        records.append(Record(milliseconds(order.bid_time), order.order_id.encode(), value))
    if not records:
        raise SeedError(path, None, "it holds no orders.\nAdd at least one.")
    return sorted(records)
