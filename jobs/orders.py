"""This is the one definition of a valid order. Both Flink jobs share it, so that they cannot disagree.

A record's value is an order when all of this holds. Anything else is malformed.

- It is present (no tombstone), at most 65,536 bytes long, and valid UTF-8 without a byte order mark.
- It is one JSON object, with optional JSON white space around it, that has exactly the six keys of
  `FIELDS`, each once.
- `order_id`, `customer_email`, `item`, `supplier` and `bid_time` are JSON strings. They may be empty, and
  hold no lone surrogate (such as the escape \\ud800 without its pair).
- `price` is a JSON number (not a boolean, a string, NaN or Infinity) of at most 64 characters, whose
  exponent, if it has one, has at most 3 digits. Its value is a whole number of cents (`1.5`, `1.500`
  and `15e-1` all are) from -99999999.99 to 99999999.99.
- `bid_time` is `YYYY-MM-DDTHH:MM:SS` in ASCII digits, then optionally `.` and 1 to 9 digits, then `Z` or
  `+00:00`. It is a real date and time (no hour 24, no second 60) in the years 1970 to 2199.
  Digits beyond the microsecond are cut off, not rounded.
"""

import json
import re
from datetime import datetime
from decimal import Context, Decimal
from typing import Any, NamedTuple

FIELDS = {
    "order_id": "string",
    "customer_email": "string",
    "item": "string",
    "price": "number",
    "supplier": "string",
    "bid_time": "string",
}
MAX_BYTES = 64 * 1024
MAX_PRICE = Decimal("99999999.99")
YEARS = range(1970, 2200)

_CENT = Decimal("0.01")
_EXACT = Context(prec=80)
_TEXT_FIELDS = [name for name, kind in FIELDS.items() if kind == "string"]
_LONG_EXPONENT = re.compile(r"[eE][+-]?\d{4}")
_SURROGATE = re.compile("[\ud800-\udfff]")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?(Z|\+00:00)", re.ASCII)


class Order(NamedTuple):
    order_id: str
    customer_email: str
    item: str
    price: Decimal
    supplier: str
    bid_time: datetime


class Malformed(ValueError):
    """A record is not an order. The reason never quotes the record, which may hold personal data."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def parse(value: bytes | None) -> Order:
    """Return the order in a record's value. Raise Malformed, and nothing else, if there is none."""
    fields = _json_object(value)
    if fields.keys() != FIELDS.keys():
        missing = [name for name in FIELDS if name not in fields]
        raise Malformed(f"missing {', '.join(missing)}" if missing else "unknown field")
    for name in _TEXT_FIELDS:
        text = fields[name]
        if not isinstance(text, str):
            raise Malformed(f"{name} is not a string")
        if not text.isascii() and _SURROGATE.search(text):
            raise Malformed(f"{name} is not valid Unicode")
    fields["price"] = _price(fields["price"])
    fields["bid_time"] = _time(fields["bid_time"])
    return Order(**fields)


def is_order(payload: bytes | None) -> bool:
    try:
        parse(payload)
    except Malformed:
        return False
    return True


def _json_object(value: bytes | None) -> dict[str, Any]:
    if value is None:
        raise Malformed("tombstone")
    if len(value) > MAX_BYTES:
        raise Malformed("larger than 64 KiB")
    try:
        document = _DECODER.decode(value.decode("utf-8"))
    except UnicodeDecodeError:
        raise Malformed("not UTF-8") from None
    except json.JSONDecodeError:
        raise Malformed("not JSON") from None
    except RecursionError:
        raise Malformed("nested too deeply") from None
    if not isinstance(document, dict):
        raise Malformed("not a JSON object")
    return document


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise Malformed("duplicate field")
    return fields


def _number(text: str) -> Decimal:
    # JSON libraries give up on huge numbers at different sizes, and Flink's reads the record again.
    if len(text) > 64 or _LONG_EXPONENT.search(text):
        raise Malformed("number too long")
    return Decimal(text)


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=_number, parse_int=_number)


def _price(number: object) -> Decimal:
    if not isinstance(number, Decimal):  # NaN and Infinity arrive as floats.
        raise Malformed("price is not a number")
    if number.copy_abs() > MAX_PRICE:
        raise Malformed("price is out of range")
    price = number.quantize(_CENT, context=_EXACT)
    if price != number:
        raise Malformed("price has more than two decimals")
    return price


def _time(text: str) -> datetime:
    if not _TIME.fullmatch(text):
        raise Malformed("bid_time is not ISO 8601 in UTC")
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise Malformed("bid_time is not a real date and time") from None
    if time.year not in YEARS:
        raise Malformed("bid_time is out of range")
    return time
