"""Every kind of dataset declares its columns, its key and its seed in this one way."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeAlias

import msgspec

# The name of a plain type; a struct, as its members' types by name; or a list, as [its elements' type].
ColumnType: TypeAlias = "str | dict[str, ColumnType] | list[ColumnType]"
Columns: TypeAlias = Mapping[str, ColumnType]
# The keys below the dataset's own, a cause and a remedy.
Mistake = tuple[tuple[str, ...], str, str]
# How many structs and lists may lie within each other in one column.
MAX_NESTING = 8

DECIMAL = re.compile(r"decimal\(\s*([1-9]|[12]\d|3[0-8])\s*,\s*(\d+)\s*\)")
FIXED = re.compile(r"fixed\[(\d+)\]")
_PLAIN = re.compile(
    r"boolean|int|long|float|double|date|time|timestamp|timestamptz|string|uuid|binary"
    rf"|{DECIMAL.pattern}|{FIXED.pattern}"
)
_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Tabular(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A store's model that derives from this has the keys `columns`, `key` and `seed`."""

    # msgspec cannot describe a type that holds itself, so `column_mistakes` checks the inner levels.
    columns: dict[str, _Text | dict[str, Any] | list[Any]] = {}
    key: tuple[_Text, ...] = ()
    seed: _Text | None = None


def tabular_mistakes(spec: Tabular) -> Iterator[Mistake]:
    for keys, cause, remedy in column_mistakes(spec.columns):
        yield ("columns", *keys), cause, remedy
    if spec.key and not spec.columns:
        yield ("key",), "a `key` needs `columns`", "Add them, or take `key` out."
    for name in spec.key:
        if name not in spec.columns:
            yield ("key",), f"{name!r} is none of the columns", f"Choose from: {', '.join(spec.columns)}."
        elif spec.key.count(name) > 1:
            yield ("key",), f"{name} is in the key twice", "Take one out."
        elif not isinstance(kind := spec.columns[name], str) or kind in ("float", "double"):
            remedy = "A key's columns are neither nested nor floating-point numbers."
            yield ("key",), f"{name} cannot be in a key", remedy


def column_mistakes(columns: Mapping[str, object]) -> Iterator[Mistake]:
    for name, kind in columns.items():
        yield from _type_mistakes(kind, (name,), 0)


def _type_mistakes(kind: object, keys: tuple[str, ...], depth: int) -> Iterator[Mistake]:
    if isinstance(kind, dict | list) and depth == MAX_NESTING:
        yield keys, f"{keys[0]} is nested deeper than {MAX_NESTING} levels", "Flatten it."
    elif isinstance(kind, dict):
        if not kind:
            yield keys, f"{'.'.join(keys)} has no members", "Give it some, as in {city: string}."
        for name, member in kind.items():
            yield from _type_mistakes(member, (*keys, name), depth + 1)
    elif isinstance(kind, list):
        if len(kind) != 1:
            remedy = 'Write it like [string] or ["decimal(10,2)"] (quoted).'
            yield keys, f"the list {'.'.join(keys)} must name one type, that of its elements", remedy
        for element in kind:
            yield from _type_mistakes(element, keys, depth + 1)
    elif not (isinstance(kind, str) and _PLAIN.fullmatch(kind)):
        remedy = 'Use string, long, int, double, boolean, date, timestamptz or "decimal(10,2)" (quoted).'
        yield keys, f"{kind!r} is no column type", remedy
