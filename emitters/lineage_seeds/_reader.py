"""Reads a file twice: first to see how each column spells its values, then to convert them."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lineage_seeds._columns import Columns
from lineage_seeds._csv_rows import csv_rows
from lineage_seeds._json_rows import json_rows, looks_like_json
from lineage_seeds._rows import BadRow, Warn, shown
from lineage_seeds._text import read_text

_NULLS = frozenset(("", "NULL", "\\N"))
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|#+)")


class Row(NamedTuple):
    """A row has the line on which it begins, and a value for each column. A missing value is None."""

    line: int
    values: dict[str, Any]


class SeedError(Exception):
    """A file does not fit its columns. The text names file, line and cause, and below them the remedy."""

    def __init__(self, path: Path | str, line: int | None, message: str) -> None:
        super().__init__(f"{path}, line {line}: {message}" if line else f"{path}: {message}")


def read_rows(
    path: Path | str,
    columns: Mapping[str, str],
    *,
    required: Collection[str] = (),
    warn: Callable[[str], None] = warnings.warn,
) -> Iterator[Row]:
    """Yield the file's rows in its order, and raise SeedError at one that does not fit.

    To load all of a file or nothing, collect the rows first.

    columns: each column's type, spelled as in a lab file, such as `long` or `decimal(10,2)`.
    required: the columns that must have a value in every row.
    warn: is told of whatever was guessed or left out.
    """
    try:
        yield from _rows(Path(path), Columns(columns, required), lambda message: warn(f"{path}: {message}"))
    except BadRow as error:
        raise SeedError(path, error.line, str(error)) from None


def _rows(path: Path, columns: Columns, warn: Warn) -> Iterator[Row]:
    text = read_text(path, warn)
    split = json_rows if looks_like_json(text) else csv_rows
    for line, cells in split(text, columns, warn):
        for name, cell in cells.items():
            try:
                if _has_value(cell, name in columns.required):
                    columns.types[name].learn(cell)
            except ValueError as error:
                raise BadRow(line, f"{name} {error}") from None
    for name, column in columns.types.items():
        if doubt := column.doubt():
            warn(f"{name} {doubt}")
    for line, cells in split(text, columns, lambda said_already: None):
        values = {}
        for name, cell in cells.items():
            try:
                values[name] = None if cell in _NULLS else columns.types[name].read(cell)
            except ValueError as error:
                raise BadRow(line, f"{name} {error}") from None
        yield Row(line, values)


def _has_value(cell: str, required: bool) -> bool:
    if cell.startswith("#") and _SPREADSHEET_ERROR.fullmatch(cell):
        raise ValueError(f"holds the spreadsheet error {shown(cell)}.\nCorrect it, or take the row out.")
    if required and cell in _NULLS:
        raise ValueError("has no value.\nFill it in, or take the row out.")
    return cell not in _NULLS
