"""Give one column of JSON records other values, and leave every other byte alone."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Context, Decimal

import msgspec

from lab.definition.proving import Change

Members = dict[str, msgspec.Raw]

# A date, and a time up to its seconds. A fraction and a zone keep their spelling.
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d:\d\d)(.*))?", re.ASCII)
_EXACT = Context(prec=200, traps=[])
_VALUE = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def members_of(value: bytes | msgspec.Raw | None) -> Members | None:
    """Return the members of a JSON object, or None for anything else."""
    try:
        return msgspec.json.decode(bytes(value or b"").decode(), type=Members)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def changed(values: Sequence[bytes | None], column: str, change: Change) -> list[bytes | None]:
    """Apply the change to each record that has the column, with a value of a kind that it fits."""
    return [_record(value, column, change, place) or value for place, value in enumerate(values)]


def reformatted(value: bytes | None, columns: Sequence[str]) -> bytes | None:
    """Give a record the white space of a changed one, so that a trial differs in one value alone."""
    for column in columns:
        value = _record(value, column, None, 0) or value
    return value


def _record(
    value: bytes | msgspec.Raw | None, column: str, change: Change | None, place: int
) -> bytes | None:
    members = members_of(value)
    if members is None:
        return None
    outer, _, inner = column.partition(".")
    if column in members:
        name, new = column, _value(members[column], change, place) if change else None
    else:
        name, new = outer, _record(members[outer], inner, change, place) if outer in members else None
    return _ENCODER.encode(members | ({name: msgspec.Raw(new)} if new else {}))


def _value(raw: msgspec.Raw, change: Change, place: int) -> bytes | None:
    try:
        old = _VALUE.decode(raw)
    except (ArithmeticError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    if change.values is not None:
        others = [each for each in map(_ENCODER.encode, change.values) if _VALUE.decode(each) != old]
        return others[place % len(others)] if others else None
    if change.append is not None and isinstance(old, str):
        return _ENCODER.encode(old + change.append)
    if change.add is not None and isinstance(old, int | Decimal) and not isinstance(old, bool):
        total = _EXACT.add(old, Decimal(str(change.add)))
        return _ENCODER.encode(total) if total.is_finite() else None
    if change.add_seconds is not None and isinstance(old, str) and (moved := _moved(old, change.add_seconds)):
        return _ENCODER.encode(moved)
    return None


def _moved(text: str, seconds: int) -> str | None:
    if not (parts := _TIME.fullmatch(text)):
        return None
    day, separator, time, rest = parts.groups()
    try:
        moved = datetime.fromisoformat(f"{day}T{time or '00:00:00'}") + timedelta(seconds=seconds)
    except (ValueError, OverflowError):
        return None
    return moved.isoformat(separator) + rest if time else moved.date().isoformat()
