"""Rows of a JSON file: objects one after another, in an array, or in an array inside a wrapping object."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from producer.rows import NEEDED, BadRow, Number, Row, Warn, field_named, find_fields, line_at, warn_of_extras

MAX_WRAPPERS = 4

Members = tuple[tuple[str, Any], ...]  # An object, with any duplicate keys.
Found = Generator[tuple[int, Any], None, int]  # Yields positions and values, returns where it stopped.

_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda name: None,
    strict=False,
)
_COMMENTS = r"(?:\s|(?://|#)[^\n]*)*+"
_START = re.compile(_COMMENTS + r'(\{\s*["\'}]|\[\s*[{\["\]])')
_GAP = re.compile(rf"{_COMMENTS},?{_COMMENTS}")
_COLON = re.compile(r"\s*:\s*")


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def json_rows(text: str, warn: Warn) -> Iterator[Row]:
    line, counted = 1, 0
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for position, members in _values(text):
        line, counted = line + text.count("\n", counted, position), position
        if not isinstance(members, tuple):
            raise BadRow(line, f"this value is not a JSON object.\n{NEEDED}")
        keys = tuple(key for key, _ in members)
        if keys not in layouts:
            layouts[keys] = find_fields(keys, line)
        yield Row(line, {name: _cell(members[at][1], name, line) for name, at in layouts[keys].items()})
    warn_of_extras(list(dict.fromkeys(key for keys in layouts for key in keys)), warn)


def _cell(value: object, name: str, line: int) -> str:
    if isinstance(value, Number):
        return value
    if value is None or isinstance(value, str):
        return (value or "").strip()
    raise BadRow(line, f"{name} is neither text nor a number.\nGive it one plain value.")


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _decode(text: str, position: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        # The parser notices a row that was cut off only on a later line.
        start = line_at(text, position)
        where = f" in the value that begins on line {start}" if start != error.lineno else ""
        cause = f"not JSON at column {error.colno}{where}: {error.msg.removesuffix(' at')}"
        raise BadRow(error.lineno, f"{cause}.\nCorrect it, or export the file again.") from None
    except RecursionError:
        raise BadRow(line_at(text, position), f"nested too deeply.\n{NEEDED}") from None


def _values(text: str) -> Iterator[tuple[int, Any]]:
    position = _skip(_GAP, text, 0)
    while position < len(text):
        end = yield from (_elements if text[position] == "[" else _unwrapped)(text, position)
        position = _skip(_GAP, text, end)


def _elements(text: str, start: int) -> Found:
    position = _skip(_GAP, text, start + 1)
    while not text.startswith("]", position):
        value, end = _decode(text, position)
        yield position, value
        position = _skip(_GAP, text, end)
    return position + 1


def _unwrapped(text: str, start: int) -> Found:
    value, end = _decode(text, start)
    if _is_by_column(value):
        yield from ((start, row) for row in _transposed(value))
    elif not _is_order(value) and (paths := list(_paths_to_orders(value, MAX_WRAPPERS))):
        if len(paths) > 1:
            raise BadRow(line_at(text, start), "it has several lists of orders.\nKeep one list to a file.")
        yield from _elements(text, _position_of(text, start, paths[0]))
    else:
        yield start, value
    return end


def _is_order(value: Any) -> bool:
    return isinstance(value, tuple) and any(field_named(key) for key, _ in value)


def _is_by_column(value: Any) -> bool:
    """What pandas writes unless told otherwise: {"price": {"0": 1.5, "1": 2}, ...}."""
    return _is_order(value) and all(isinstance(column, tuple | list) for _, column in value)


def _transposed(table: Members) -> list[Members]:
    rows: dict[object, list[tuple[str, Any]]] = {}
    for name, column in table:
        for label, cell in column if isinstance(column, tuple) else enumerate(column):
            rows.setdefault(label, []).append((name, cell))
    return [tuple(row) for row in rows.values()]


def _paths_to_orders(value: Any, depth: int) -> Iterator[tuple[int, ...]]:
    """A path counts members, from the outside in."""
    if isinstance(value, list) and any(map(_is_order, value)):
        yield ()
    elif isinstance(value, tuple) and depth:
        for place, (_, member) in enumerate(value):
            yield from ((place, *path) for path in _paths_to_orders(member, depth - 1))


def _position_of(text: str, position: int, path: tuple[int, ...]) -> int:
    for place in path:
        end = position + 1
        for passed in range(place + 1):
            position = _skip(_COLON, text, _decode(text, _skip(_GAP, text, end))[1])
            if passed < place:
                end = _decode(text, position)[1]
    return position
