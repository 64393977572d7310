"""This module holds what the readers of all formats and types share."""

import json
import re
from collections.abc import Callable
from typing import Any

Warn = Callable[[str], None]
# A row's line, and for each column its text, or the object or list of a nested one.
Cells = tuple[int, dict[str, Any]]

_NULLS = frozenset(("", "NULL", "\\N"))
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|#+)")


class Number(str):
    """Keeps a JSON number as it was spelled. Its point is always a decimal point."""


class Exact(str):
    """Keeps a text of a typed format, in which spaces are meant and no word stands for null."""


# An object becomes a tuple of its members, so that a key that is there twice shows.
DECODER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda name: None if name == "NaN" else float(name),  # pandas writes NaN for null.
    strict=False,
)


class BadRow(Exception):
    """The text gives the cause, and on a second line the remedy. Line 0 stands for the whole file."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class ColumnType:
    """Reads the cells of one column. A ValueError's text continues a sentence that begins with its name."""

    # What a heading may add to the column's name without changing its meaning, as a pattern.
    remark = ""
    # Which values of a typed format it takes, beside texts and numbers.
    takes: tuple[type, ...] = ()

    def spell(self, content: bytes) -> str:
        """Return the cell for the bytes of a typed format."""
        try:
            return content.decode()
        except UnicodeDecodeError:
            raise ValueError("holds bytes that are no text.\nDeclare the column as binary.") from None

    def learn(self, cell: str) -> None:
        """Take note of how a cell is spelled. Every cell is seen before the first is read."""

    def doubt(self) -> str | None:
        """Return a warning if the whole column could be read in another way."""
        return None

    def read(self, cell: str) -> object:
        raise NotImplementedError


def cell_of(value: object, kind: ColumnType) -> Any:
    """Return the cell for a value of JSON or Parquet."""
    if isinstance(value, Number | Exact):
        return value
    if isinstance(value, bytes):
        return Exact(kind.spell(value))
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, kind.takes):
        return str(value) if isinstance(value, bool) else value
    if tuple in kind.takes:
        raise ValueError("is neither an object nor a list.\nGive it one.")
    raise ValueError("is neither text nor a number.\nGive it one plain value.")


def has_value(cell: Any, *, required: bool = False) -> bool:
    if isinstance(cell, Exact) or not isinstance(cell, str):
        return True
    if cell.startswith("#") and _SPREADSHEET_ERROR.fullmatch(cell):
        raise ValueError(f"holds the spreadsheet error {shown(cell)}.\nCorrect it, or take the row out.")
    if required and cell in _NULLS:
        raise ValueError("has no value.\nFill it in, or take the row out.")
    return cell not in _NULLS


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
