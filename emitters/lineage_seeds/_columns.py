"""Matches a file's headings to the columns that it must have, and gives each column its type."""

import base64
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import time
from functools import lru_cache
from typing import Any
from uuid import UUID

from lineage_seeds._nested import Lists, Structs
from lineage_seeds._numbers import Decimals, Floats, Integers
from lineage_seeds._rows import BadRow, ColumnType, Warn, key_of, shown
from lineage_seeds._times import Dates, LocalTimes, Times

_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)


@dataclass
class _Plain(ColumnType):
    """Reads each cell by itself, with no regard to the rest of its column."""

    convert: Callable[[str], object]
    kind: str
    example: str
    takes: tuple[type, ...] = ()

    def read(self, cell: str) -> object:
        try:
            return self.convert(cell)
        except (KeyError, ValueError):
            raise ValueError(f"{shown(cell)} is not {self.kind}.\nWrite it like {self.example}.") from None


class _Uuids(_Plain):
    def spell(self, content: bytes) -> str:
        return content.hex() if len(content) == 16 else super().spell(content)


@dataclass
class _Binary(ColumnType):
    """Reads Base64, or hexadecimal digits after \\x as PostgreSQL exports them."""

    length: int | None = None

    def spell(self, content: bytes) -> str:
        return f"\\x{content.hex()}"

    def read(self, cell: str) -> bytes:
        try:
            content = bytes.fromhex(cell[2:]) if cell[:2] == "\\x" else base64.b64decode(cell, validate=True)
        except ValueError:
            raise ValueError(f"{shown(cell)} is not Base64.\nWrite it like aGk= or \\x6869.") from None
        if self.length not in (None, len(content)):
            raise ValueError(f"{shown(cell)} has {len(content)} bytes.\nGive it {self.length}.")
        return content


_TYPES: dict[str, Callable[[], ColumnType]] = {
    # Encoding finds half of a surrogate pair, which JSON can spell and no store can hold.
    "string": lambda: _Plain(lambda cell: cell.encode().decode(), "whole text", "\\ud83d\\ude00, in pairs"),
    "boolean": lambda: _Plain(lambda cell: _BOOLEANS[cell.lower()], "true or false", "true", (bool,)),
    "time": lambda: _Plain(time.fromisoformat, "a time of day", "14:05:00"),
    "uuid": lambda: _Uuids(UUID, "a UUID", str(UUID(int=1))),
    "binary": _Binary,
    "int": lambda: Integers(bits=32),
    "long": lambda: Integers(bits=64),
    "float": Floats,
    "double": Floats,
    "date": Dates,
    "timestamp": LocalTimes,
    "timestamptz": Times,
}


def _type(name: str, spelling: Any) -> ColumnType:
    if isinstance(spelling, Mapping) and spelling:
        return Structs({member: _type(f"{name}.{member}", each) for member, each in spelling.items()})
    if isinstance(spelling, list) and len(spelling) == 1:
        return Lists(_type(name, spelling[0]))
    spelling = str(spelling)
    if fixed := re.fullmatch(r"fixed\[(\d+)\]", spelling):
        return _Binary(int(fixed[1]))
    if decimal := re.fullmatch(r"decimal\(\s*(\d\d?)\s*,\s*(\d\d?)\s*\)", spelling):
        return Decimals(int(decimal[1]), int(decimal[2]))
    if spelling not in _TYPES:
        raise ValueError(f"{name} cannot be read as {spelling!r}; use decimal(P,S), {', '.join(_TYPES)}")
    return _TYPES[spelling]()


class Columns:
    def __init__(self, types: Mapping[str, Any], required: Collection[str]) -> None:
        self.spellings = types
        self.types = {name: _type(name, spelling) for name, spelling in types.items()}
        self.required = frozenset(required)
        self.needed = f"The file needs {', '.join(types)}."
        self.named = lru_cache(maxsize=1024)(self._named)
        self._names = {key_of(name): name for name in types}
        if not types or len(self._names) < len(types) or "" in self._names:
            raise ValueError("give one column or more, whose names differ in their letters or digits")
        if unknown := sorted(self.required - types.keys()):
            raise ValueError(f"{unknown[0]} is required, but is none of the columns")

    def _named(self, heading: str) -> str | None:
        """Return the column that a heading names: `Staff ID`, `staffId` and `STAFF_ID` all name staff_id."""
        key = key_of(heading)
        # Only remarks that change nothing: `price (cents)` must not pass for the plain column.
        remarked = (
            name
            for own, name in self._names.items()
            if key.startswith(own) and re.fullmatch(self.types[name].remark, key[len(own) :])
        )
        return self._names.get(key) or next(remarked, None)

    def places(self, headings: Sequence[str], line: int, needed: Collection[str]) -> dict[str, int]:
        """Return the place of each column among the headings, which must name all that are `needed`."""
        places: dict[str, int] = {}
        for place, heading in enumerate(headings):
            if name := self.named(heading):
                if name in places:
                    raise BadRow(line, f"{name} is there twice.\nRemove or rename one of the two.")
                places[name] = place
        if missing := [name for name in self.types if name in needed and name not in places]:
            found = ", ".join(shown(heading) for heading in headings[:12]) or "nothing"
            raise BadRow(line, f"there is no {', '.join(missing)} (found {found}).\n{self.needed}")
        return {name: places[name] for name in self.types if name in places}

    def warn_of_extras(self, headings: Sequence[str], warn: Warn) -> None:
        if extras := [shown(each) for each in headings if each.strip() and not self.named(each)]:
            warn(f"left out, as none of the columns: {', '.join(extras[:12])}")
