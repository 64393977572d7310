"""Reads a user's orders, whole, before anything is sent. docs/own-data.md lists what is accepted."""

import re
from pathlib import Path

from orders import FIELDS, Malformed, Order, milliseconds, parse

from producer.json_rows import json_rows, looks_like_json
from producer.prices import Prices
from producer.records import BadInput, Record, encode
from producer.rows import Ambiguous, BadRow, Row, Warn, shown
from producer.table_rows import table_rows
from producer.text import read_text
from producer.times import Times

_NO_VALUE = re.compile(r"|NULL|\\N|#(N/A|REF!|VALUE!|NAME\?|DIV/0!|#+)")


def read_orders(path: Path, warn: Warn) -> list[Record]:
    """At least one record, by time and then id, so that the order of the rows does not matter."""

    def warn_of_file(message: str) -> None:
        warn(f"{path}: {message}")

    try:
        text = read_text(path, warn_of_file)
        book = _OrderBook()
        for row in (json_rows if looks_like_json(text) else table_rows)(text, warn_of_file):
            book.add(row)
        return book.records()
    except BadRow as error:
        raise BadInput(f"{path}{f', line {error.line}' if error.line else ''}: {error}") from None
    except OSError as error:
        raise BadInput(
            f"{path}: {error.strerror}.\nGive --input a CSV, TSV or JSON file of orders."
        ) from None


class _OrderBook:
    def __init__(self) -> None:
        self._prices, self._times = Prices(), Times()
        self._lines: dict[str, int] = {}
        self._records: list[Record] = []
        self._undecided: list[Row] = []

    def add(self, row: Row) -> None:
        for name in FIELDS:
            if _NO_VALUE.fullmatch(row.cells[name]):
                raise BadRow(row.line, f"{name} has no value.\nFill it in, or take the order out.")
        order_id = row.cells["order_id"]
        if order_id in self._lines:
            raise BadRow(
                row.line,
                f"order_id {shown(order_id)} is on line {self._lines[order_id]} too.\n"
                "Give each order an id of its own.",
            )
        self._lines[order_id] = row.line
        try:
            self._prices.learn(row.cells["price"])
            self._times.learn(row.cells["bid_time"])
            self._records.append(self._record(row))
        except Ambiguous:
            self._undecided.append(row)  # A later row may show how this file spells things.
        except ValueError as error:
            raise BadRow(row.line, str(error)) from None

    def records(self) -> list[Record]:
        for row in self._undecided:
            try:
                self._records.append(self._record(row))
            except ValueError as error:
                raise BadRow(row.line, str(error)) from None
        if not self._records:
            raise BadRow(0, "it holds no orders.\nAdd at least one.")
        return sorted(self._records)

    def _record(self, row: Row) -> Record:
        cells = row.cells
        price, time = self._prices.read(cells["price"]), self._times.read(cells["bid_time"])
        order = Order(
            cells["order_id"], cells["customer_email"], cells["item"], price, cells["supplier"], time
        )
        try:
            value = encode(order)
            parse(value)  # The jobs have the last word on what an order is.
        except Malformed as error:
            raise ValueError(f"not an order: {error.reason}.\nCorrect it, or take it out.") from None
        except UnicodeEncodeError:
            raise ValueError("half of a \\u escape pair is missing.\nCorrect that text.") from None
        return Record(milliseconds(time), order.order_id.encode(), value)
