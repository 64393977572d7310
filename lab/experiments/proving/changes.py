"""Give one column of JSON records other values, and leave every other byte alone."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Context, Decimal
from uuid import UUID

import msgspec

from lab.core.columns import MAX_NESTING
from lab.definition.proving import Change
from lab.lineage.model.columns import enclosing

Members = dict[str, msgspec.Raw]
# It returns a value's replacement, or None to leave it.
_Alter = Callable[[msgspec.Raw], bytes | None]

# A date, and a time up to its seconds. A fraction and a zone keep their spelling.
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d:\d\d)(.*))?", re.ASCII)
_NUMERAL = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_UNREADABLE = (ArithmeticError, ValueError, RecursionError, msgspec.DecodeError)
_EXACT = Context(prec=200, traps=[])
_VALUE = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def members_of(value: bytes | msgspec.Raw | None) -> Members | None:
    """Return the members of a JSON object, or None for anything else."""
    try:
        return msgspec.json.decode(bytes(value or b"").decode(), type=Members)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None


def values_by_column(records: Sequence[bytes | None]) -> dict[str, list[object]]:
    """Collect the values but null of every column. Objects' members and lists' elements are taken singly."""
    found: dict[str, list[object]] = defaultdict(list)

    def collect(value: object, column: str, depth: int) -> None:
        if isinstance(value, dict) and depth <= MAX_NESTING:
            for name, member in value.items():
                collect(member, f"{column}.{name}" if depth else name, depth + 1)
        elif isinstance(value, list) and value and depth <= MAX_NESTING:
            for element in value:
                collect(element, column, depth + 1)
        else:
            found[column] += [] if value is None or isinstance(value, dict | list) else [value]

    for record in records:
        with suppress(*_UNREADABLE):
            if isinstance(document := _VALUE.decode(record or b""), dict):
                collect(document, "", 0)
    structs = {name for column in found for name in enclosing(column)[:-1]}
    return {column: values for column, values in found.items() if values or column not in structs}


def changed(values: Sequence[bytes | None], column: str, change: Change) -> list[bytes | None]:
    """Apply the change to each record that has the column, with a value of a kind that it fits."""
    ring = (
        sorted(set(map(_ENCODER.encode, values_by_column(values).get(column, ())))) if change.rotate else []
    )
    rotated = {old: ring[(place + (change.rotate or 0)) % len(ring)] for place, old in enumerate(ring)}
    return [
        _record(value, column, functools.partial(_value, change, place, rotated)) or value
        for place, value in enumerate(values)
    ]


def reformatted(value: bytes | None, columns: Sequence[str]) -> bytes | None:
    """Give a record the white space of a changed one, so that a trial differs in one value alone."""
    for column in columns:
        value = _record(value, column, functools.partial(_each_element, lambda raw: None)) or value
    return value


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text) is not None


def is_time(value: object) -> bool:
    return isinstance(value, str) and _moved(value, 0) is not None


def is_uuid(value: object) -> bool:
    return isinstance(value, str) and _UUID.fullmatch(value) is not None


def _record(value: bytes | msgspec.Raw | None, column: str, alter: _Alter) -> bytes | None:
    members = members_of(value)
    if members is None:
        return None
    outer, _, inner = column.partition(".")
    name, new = outer, None
    if column in members:
        name, new = column, alter(members[column])
    elif outer in members:
        new = _each_element(lambda raw: _record(raw, inner, alter), members[outer])
    return _ENCODER.encode(members | ({name: msgspec.Raw(new)} if new else {}))


def _each_element(alter: _Alter, raw: msgspec.Raw, depth: int = 0) -> bytes | None:
    if depth == MAX_NESTING or not bytes(raw).startswith(b"["):
        return alter(raw)
    elements = msgspec.json.decode(raw, type=list[msgspec.Raw])
    return b"[%b]" % b",".join(_each_element(alter, each, depth + 1) or bytes(each) for each in elements)


def _value(change: Change, place: int, rotated: Mapping[bytes, bytes], raw: msgspec.Raw) -> bytes | None:
    if change.values is None:
        return _each_element(functools.partial(_shifted, change, rotated), raw)
    try:
        old = _VALUE.decode(raw)
    except _UNREADABLE:
        return None
    others = [each for each in map(_ENCODER.encode, change.values) if _VALUE.decode(each) != old]
    return others[place % len(others)] if others else None


def _shifted(change: Change, rotated: Mapping[bytes, bytes], raw: msgspec.Raw) -> bytes | None:
    try:
        old = _VALUE.decode(raw)
    except _UNREADABLE:
        return None
    if change.rotate is not None:
        return rotated.get(_ENCODER.encode(old))
    if (change.append or change.prepend) and isinstance(old, str):
        return _ENCODER.encode(f"{change.prepend or ''}{old}{change.append or ''}")
    if isinstance(change.add, int) and is_uuid(old):
        return _ENCODER.encode(UUID(int=(UUID(old).int + change.add) % 2**128))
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
