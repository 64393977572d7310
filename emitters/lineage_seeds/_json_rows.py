"""Finds the rows in JSON: objects one after another, in an array, or in an array inside a wrapping object."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from lineage_seeds._columns import Columns
from lineage_seeds._rows import DECODER, BadRow, Cells, Warn, cell_of, line_at

MAX_WRAPPERS = 4

Members = tuple[tuple[str, Any], ...]  # An object, with any duplicate keys.
Found = Generator[tuple[int, Any], None, int]  # Yields positions and values, returns where it stopped.

_COMMENTS = r"(?:\s|(?://|#)[^\n]*)*+"
_START = re.compile(_COMMENTS + r'(\{\s*["\'}]|\[\s*[{\["\]])')
_GAP = re.compile(rf"{_COMMENTS},?{_COMMENTS}")
_COLON = re.compile(r"\s*:\s*")


def looks_like_json(text: str) -> bool:
    return bool(_START.match(text))


def json_objects(text: str, columns: Columns | None = None) -> Iterator[tuple[int, Members]]:
    """Yield each row with its line. Only the names of `columns` tell a row from an object around rows."""
    line, counted = 1, 0
    for position, members in _values(text, columns):
        line, counted = line + text.count("\n", counted, position), position
        if not isinstance(members, tuple):
            remedy = columns.needed if columns else "Make each row an object."
            raise BadRow(line, f"this value is not a JSON object.\n{remedy}")
        yield line, members


def json_rows(text: str, columns: Columns, warn: Warn) -> Iterator[Cells]:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for line, members in json_objects(text, columns):
        keys = tuple(key for key, _ in members)
        if keys not in layouts:
            layouts[keys] = columns.places(
                keys, line, columns.required if _is_row(members, columns) else columns.types
            )
        cells = {name: _cell(members[at][1], name, line, columns) for name, at in layouts[keys].items()}
        yield line, dict.fromkeys(columns.types, "") | cells
    all_keys = list(dict.fromkeys(key for keys in layouts for key in keys))
    # A row may leave out a key, but a column that no row has is more likely misspelled.
    if layouts and (absent := [name for name in columns.types if name not in map(columns.named, all_keys)]):
        raise BadRow(0, f"no row has {', '.join(absent)}.\n{columns.needed}")
    columns.warn_of_extras(all_keys, warn)


def _cell(value: object, name: str, line: int, columns: Columns) -> Any:
    try:
        return cell_of(value, columns.types[name])
    except ValueError as error:
        raise BadRow(line, f"{name} {error}") from None


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _decode(text: str, position: int) -> tuple[Any, int]:
    try:
        return DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        # The parser notices a row that was cut off only on a later line.
        start = line_at(text, position)
        where = f" in the value that begins on line {start}" if start != error.lineno else ""
        cause = f"not JSON at column {error.colno}{where}: {error.msg.removesuffix(' at')}"
        raise BadRow(error.lineno, f"{cause}.\nCorrect it, or export the file again.") from None
    except RecursionError:
        raise BadRow(
            line_at(text, position), "nested too deeply.\nGive each column one plain value."
        ) from None


def _values(text: str, columns: Columns | None) -> Iterator[tuple[int, Any]]:
    position = _skip(_GAP, text, 0)
    while position < len(text):
        end = yield from (
            _elements(text, position) if text[position] == "[" else _unwrapped(text, position, columns)
        )
        position = _skip(_GAP, text, end)


def _elements(text: str, start: int) -> Found:
    position = _skip(_GAP, text, start + 1)
    while not text.startswith("]", position):
        value, end = _decode(text, position)
        yield position, value
        position = _skip(_GAP, text, end)
    return position + 1


def _unwrapped(text: str, start: int, columns: Columns | None) -> Found:
    value, end = _decode(text, start)
    if columns is None:
        yield start, value
    elif _is_by_column(value, columns):
        yield from ((start, row) for row in _transposed(value))
    elif not _is_row(value, columns) and (paths := list(_paths_to_rows(value, columns, MAX_WRAPPERS))):
        if len(paths) > 1:
            raise BadRow(line_at(text, start), "it has several lists of rows.\nKeep one list to a file.")
        yield from _elements(text, _position_of(text, start, paths[0]))
    else:
        yield start, value
    return end


def _is_row(value: Any, columns: Columns) -> bool:
    return isinstance(value, tuple) and any(columns.named(key) for key, _ in value)


def _is_by_column(value: Any, columns: Columns) -> bool:
    """Tell whether this is a table as pandas writes one: {"price": {"0": 1.5, "1": 2}, ...}."""
    return (
        _is_row(value, columns)
        and all(isinstance(column, tuple | list) for _, column in value)
        # A row of nested columns alone looks the same.
        and any(tuple not in columns.types[name].takes for key, _ in value if (name := columns.named(key)))
    )


def _transposed(table: Members) -> list[Members]:
    rows: dict[object, list[tuple[str, Any]]] = {}
    for name, column in table:
        for label, cell in column if isinstance(column, tuple) else enumerate(column):
            rows.setdefault(label, []).append((name, cell))
    return [tuple(row) for row in rows.values()]


def _paths_to_rows(value: Any, columns: Columns, depth: int) -> Iterator[tuple[int, ...]]:
    """Yield the paths to the lists of rows in a value. A path counts members, from the outside in."""
    if isinstance(value, list) and any(_is_row(each, columns) for each in value):
        yield ()
    elif isinstance(value, tuple) and depth:
        for place, (_, member) in enumerate(value):
            yield from ((place, *path) for path in _paths_to_rows(member, columns, depth - 1))


def _position_of(text: str, position: int, path: tuple[int, ...]) -> int:
    for place in path:
        end = position + 1
        for passed in range(place + 1):
            position = _skip(_COLON, text, _decode(text, _skip(_GAP, text, end))[1])
            if passed < place:
                end = _decode(text, position)[1]
    return position
