"""Encodes orders as records in one spelling, so that equal orders are equal bytes."""

import json
import os
import sys
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from json.encoder import encode_basestring as quoted
from typing import NamedTuple

from orders import Order

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class BadInput(Exception):
    """Nothing was sent. The message names the cause and the remedy."""


class Record(NamedTuple):
    timestamp_ms: int
    key: bytes
    value: bytes | None


def milliseconds(time: datetime) -> int:
    return (time - _UNIX_EPOCH) // _MILLISECOND


def encode(order: Order) -> bytes:
    time = order.bid_time
    precision = "microseconds" if time.microsecond % 1000 else "milliseconds"
    return (
        f'{{"order_id":{quoted(order.order_id)},"customer_email":{quoted(order.customer_email)},'
        f'"item":{quoted(order.item)},"price":{order.price:.2f},"supplier":{quoted(order.supplier)},'
        f'"bid_time":"{time.isoformat(timespec=precision).removesuffix("+00:00")}Z"}}'
    ).encode()


def _json_line(value: bytes | None) -> bytes:
    """A value that is no JSON is shown as a JSON string, so that every line can be parsed."""
    if value is None:
        return b"null\n"
    try:
        json.loads(value.decode())
    except ValueError:
        value = quoted(value.decode(errors="backslashreplace")).encode()
    return value + b"\n"


def print_values(records: Iterable[Record]) -> None:
    try:
        sys.stdout.buffer.writelines(_json_line(record.value) for record in records)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # `| head` has seen enough. Python flushes once more at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
