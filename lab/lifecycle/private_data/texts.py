"""This module finds the texts in a cell, which may be a struct, a list, JSON, or JSON that is cut short."""

import functools
import json
import re
from collections.abc import Iterator
from urllib.parse import unquote
from uuid import UUID

from lab.core.store import Batch
from lab.lineage.model.spelling import column_key

ColumnPath = tuple[str, ...]

_DEEPEST_ESCAPE = 8
# Only for naming the column in which a value was found. The search has no such limit.
_DEEPEST_NAME = 8
_ESCAPE = re.compile(
    r'(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])'
)
_SEPARATOR = "\0"
# Spelled in place, a union would be built anew for each cell.
_SEQUENCE = (list, tuple)
_TEXT = (str, bytes, UUID)


def text_of(cell: object) -> str:
    """Spell out all that a cell holds, with the keys of its mappings."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    if cell is None:
        return ""
    if isinstance(cell, dict):
        cell = [*cell, *cell.values()]
    if isinstance(cell, _SEQUENCE):
        return _SEPARATOR.join(map(text_of, cell))
    return "" if isinstance(cell, bool | float) else str(cell)


def searchable(text: str) -> str:
    """Append what the text says without its JSON and URL escapes. It need not be valid as either."""
    if "\\" not in text and "%" not in text:
        return text
    forms = [text]
    while len(forms) <= _DEEPEST_ESCAPE and (plain := _unescaped(forms[-1])) != forms[-1]:
        forms.append(plain)
    if (decoded := unquote(forms[-1])) != forms[-1]:
        forms.append(decoded)
    return _SEPARATOR.join(forms)


def members(cell: object, path: ColumnPath) -> Iterator[tuple[ColumnPath, str]]:
    """Yield the innermost parts of a cell, each with the names that lead to it."""
    inner = _parsed(cell) if isinstance(cell, str | bytes) else cell
    if isinstance(inner, dict) and len(path) < _DEEPEST_NAME:
        for name, value in inner.items():
            yield from members(value, (*path, str(name)))
    elif isinstance(inner, list) and all(isinstance(each, dict) for each in inner):
        for value in inner:
            yield from members(value, path)
    else:
        yield path, text_of(cell)


def column_texts(batch: Batch, column: str) -> Iterator[str]:
    """Yield the texts of one column, which may be a member of a struct or of JSON: `address.city`."""
    wanted = column_key(column)
    for name, cells in batch.items():
        # A name in parentheses is a part of a record, such as its key, and holds columns of any name.
        rest = wanted if name.startswith("(") else _below(name, wanted)
        if rest is not None:
            for cell in filter(None, cells):
                yield from _texts_at(cell, rest)


@functools.lru_cache(4096)
def _below(name: str, wanted: str) -> str | None:
    """Return what is left of the wanted path inside this member, or None if it does not lead there."""
    key = column_key(name)
    if wanted.startswith(f"{key}."):
        return wanted[len(key) + 1 :]
    return "" if not wanted or key == wanted or key.startswith(f"{wanted}.") else None


def _texts_at(cell: object, wanted: str) -> Iterator[str]:
    if isinstance(cell, dict):
        for name, value in cell.items():
            if (rest := _below(name, wanted)) is not None:
                yield from _texts_at(value, rest)
    elif isinstance(cell, _SEQUENCE):
        for value in cell:
            yield from _texts_at(value, wanted)
    elif isinstance(cell, _TEXT):
        text = text_of(cell)
        if not wanted:
            yield text
        elif '"' not in text:
            # JSON without a quote has no members. Most keys and headers end here.
            return
        elif (document := _parsed(text)) is not None:
            yield from _texts_at(document, wanted)
        else:
            # A malformed record is the likeliest to be copied somewhere whole.
            yield from map(_unescaped, _member_pattern(wanted).findall(text))


@functools.lru_cache(64)
def _member_pattern(path: str) -> re.Pattern[str]:
    *outer, name = map(re.escape, path.split("."))
    inside = "".join(rf'{each}(?:\.|"\s*:\s*\{{[^{{}}]*?")' for each in outer)
    return re.compile(rf'"{inside}{name}"\s*:\s*"((?:[^"\\]|\\.)*+)"', re.IGNORECASE)


def _parsed(cell: str | bytes) -> object:
    """Return the JSON object or array that the cell holds, or None."""
    text = text_of(cell).lstrip("\ufeff \t\r\n")
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _unescaped(text: str) -> str:
    parts = _ESCAPE.split(text)
    parts[1::2] = map(_character, parts[1::2])
    return "".join(parts)


@functools.lru_cache(4096)
def _character(escape: str) -> str:
    return str(json.loads(f'"{escape}"'))
