"""Reads structs and lists, which JSON and Parquet have as such, and CSV as JSON text in one cell."""

import ast
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lineage_seeds._rows import DECODER, ColumnType, cell_of, has_value, key_of, shown


class _Nested(ColumnType):
    takes = (tuple, list)

    def _parts(self, cell: Any) -> Iterator[tuple[Any, ColumnType, object]]:
        """Yield the name or the place of each part, with its type and its value."""
        raise NotImplementedError

    def _each(self, cell: Any, action: Callable[[ColumnType, Any], object]) -> dict[Any, object]:
        results = {}
        for place, kind, value in self._parts(_decoded(cell) if isinstance(cell, str) else cell):
            try:
                part = cell_of(value, kind)
                results[place] = action(kind, part) if has_value(part) else None
            except ValueError as error:
                step = f"[{place}]" if isinstance(place, int) else f".{place}"
                raise ValueError(joined(step, error)) from None
        return results

    def learn(self, cell: Any) -> None:
        self._each(cell, lambda kind, part: kind.learn(part))


class Structs(_Nested):
    def __init__(self, members: Mapping[str, ColumnType]) -> None:
        self._members = members
        self._names = {key_of(name): name for name in members} | {name: name for name in members}

    def _parts(self, cell: Any) -> Iterator[tuple[Any, ColumnType, object]]:
        if not isinstance(cell, tuple):
            raise ValueError(f'is not an object.\nWrite it like {{"{next(iter(self._members))}": ...}}.')
        seen = set()
        for key, value in cell:
            if (name := self._names.get(key) or self._names.get(key_of(key))) is None:
                raise ValueError(
                    f"has the unknown member {shown(key)}.\nIt takes {', '.join(self._members)}."
                )
            if name in seen:
                raise ValueError(f"has {name} twice.\nRemove one of the two.")
            seen.add(name)
            yield name, self._members[name], value

    def doubt(self) -> str | None:
        return next(
            (joined(f".{name}", doubt) for name, kind in self._members.items() if (doubt := kind.doubt())),
            None,
        )

    def read(self, cell: Any) -> object:
        return dict.fromkeys(self._members) | self._each(cell, lambda kind, part: kind.read(part))


class Lists(_Nested):
    def __init__(self, element: ColumnType) -> None:
        self._element = element

    def _parts(self, cell: Any) -> Iterator[tuple[Any, ColumnType, object]]:
        if not isinstance(cell, list):
            raise ValueError('is not a list.\nWrite it like ["a", "b"].')
        return ((place, self._element, value) for place, value in enumerate(cell))

    def doubt(self) -> str | None:
        return self._element.doubt()

    def read(self, cell: Any) -> object:
        return list(self._each(cell, lambda kind, part: kind.read(part)).values())


def joined(name: str, rest: object) -> str:
    """Begin a sentence with a name. The rest may lead further into the column, as in `.city is ...`."""
    return f"{name}{'' if str(rest).startswith(('.', '[')) else ' '}{rest}"


def _decoded(text: str) -> object:
    try:
        try:
            return DECODER.decode(text)
        except json.JSONDecodeError:
            # pandas and Python's csv module write ['a', 'b'].
            return DECODER.decode(json.dumps(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        raise ValueError(f'{shown(text)} is not JSON.\nWrite it like ["a", "b"] or {{"a": 1}}.') from None
