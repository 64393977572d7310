"""Rows of Python values become JSON documents, and Arrow tables for queries."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec

from lab.core.columns import DECIMAL, FIXED, Columns, ColumnType

Row = Mapping[str, Any]
# The column that holds a whole record which is no JSON object.
VALUE = "_value"
_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
_PYTHON_TYPES: dict[str, Any] = {
    **dict.fromkeys(("int", "long"), int),
    **dict.fromkeys(("float", "double"), float),
    **dict.fromkeys(("timestamp", "timestamptz"), datetime),
    **{"boolean": bool, "string": str, "uuid": UUID, "date": date, "time": time},
}


def _fraction(text: str) -> float | Decimal:
    """Keep the digits that a float would lose, for a column that is declared as a decimal."""
    number = float(text)
    is_short = len(text) < 16 or "e" in text.lower()
    return number if is_short or Decimal(repr(number)) == Decimal(text) else Decimal(text)


_DECODER = msgspec.json.Decoder(dict[str, Any], float_hook=_fraction)


def as_json(value: object) -> bytes:
    """Decimals become exact numbers, times ISO 8601, and bytes Base64."""
    return _ENCODER.encode(value)


def row_in(document: bytes | None) -> dict[str, Any]:
    """Return the members of a JSON object, or else the record's text as the column `_value`."""
    if document is None:
        return {}
    try:
        return _DECODER.decode(document.removeprefix(BOM_UTF8))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return {VALUE: document.decode(errors="backslashreplace")}


def arrow_type(kind: ColumnType, *, plain_uuids: bool = False) -> Any:
    import pyarrow as pa

    if isinstance(kind, dict):
        return pa.struct({name: arrow_type(member, plain_uuids=plain_uuids) for name, member in kind.items()})
    if isinstance(kind, list):
        return pa.list_(arrow_type(kind[0], plain_uuids=plain_uuids))
    if decimal := DECIMAL.fullmatch(kind):
        return pa.decimal128(int(decimal[1]), int(decimal[2]))
    if fixed := FIXED.fullmatch(kind):
        return pa.binary(int(fixed[1]))
    special = {"timestamptz": pa.timestamp("us", "UTC"), "uuid": pa.binary(16) if plain_uuids else pa.uuid()}
    aliases = {"int": "int32", "long": "int64", "date": "date32", "time": "time64[us]"}
    aliases |= {"boolean": "bool", "timestamp": "timestamp[us]"}
    return special[kind] if kind in special else pa.type_for_alias(aliases.get(kind, kind))


def arrow_table(rows: Iterable[Row], columns: Columns) -> Any:
    """Make a table of the declared columns, followed by any others that a row has.

    A column has its declared type if all its values fit that, else the type that they share, else text.
    """
    import pyarrow as pa

    rows = list(rows)
    names = dict.fromkeys(columns) | {name: None for row in rows for name in row}
    if not names:
        # Without a column, DuckDB takes no table and Arrow counts no rows.
        return pa.table({VALUE: pa.nulls(len(rows), pa.string())})
    return pa.table({name: _array([row.get(name) for row in rows], columns.get(name)) for name in names})


def _array(values: Sequence[Any], declared: "ColumnType | None") -> Any:
    import pyarrow as pa

    misfit = (ValueError, TypeError, OverflowError, pa.ArrowException)
    if declared:
        try:
            # Arrow builds no UUID inside a struct or a list, but casts to one.
            plain = pa.array(
                [_typed(each, declared) for each in values], arrow_type(declared, plain_uuids=True)
            )
            return plain.cast(arrow_type(declared))
        except (*misfit, msgspec.ValidationError):
            pass
    # Arrow would take true for the number 1.
    if len({isinstance(each, bool) for each in values if each is not None}) < 2:
        with suppress(*misfit):
            return pa.array(values)
        with suppress(*misfit):
            return pa.array([float(each) if isinstance(each, Decimal) else each for each in values])
    texts = [each if each is None or isinstance(each, str) else as_json(each) for each in values]
    return pa.array(texts, pa.string())


def _typed(value: Any, kind: ColumnType) -> Any:
    """Undo `as_json`. Arrow by itself would cut 1.5 down to a whole number, and drop a struct's members."""
    if value is None:
        return None
    if isinstance(kind, dict):
        if not isinstance(value, dict) or value.keys() - kind.keys():
            raise TypeError(kind)
        return {name: _typed(value.get(name), member) for name, member in kind.items()}
    if isinstance(kind, list):
        return [_typed(each, kind[0]) for each in msgspec.convert(value, list)]
    wanted = _PYTHON_TYPES.get(kind) or (Decimal if kind.startswith("decimal") else bytes)
    value = float(value) if wanted is float and isinstance(value, Decimal) else value
    # A CSV file has even its numbers as text.
    value = msgspec.convert(value, wanted, strict=not isinstance(value, str))
    return value.bytes if kind == "uuid" else value
