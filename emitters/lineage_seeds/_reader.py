"""Reads a file twice: first to see how each column spells its values, then to convert them."""

import functools
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lineage_seeds._columns import Columns
from lineage_seeds._csv_rows import csv_rows, has_heading
from lineage_seeds._flat import flattened, gathered
from lineage_seeds._json_rows import json_rows, looks_like_json
from lineage_seeds._nested import joined
from lineage_seeds._parquet_rows import is_parquet, parquet_rows, read_parquet
from lineage_seeds._rows import BadRow, Cells, Warn, has_value, shown
from lineage_seeds._text import read_text
from lineage_seeds._untyped import csv_headings, untyped_json_rows


class Row(NamedTuple):
    """A row has the line on which it begins, and a value for each column. A missing value is None."""

    line: int
    values: dict[str, Any]


class SeedError(Exception):
    """A file does not fit its columns. The text names file, line and cause, and below them the remedy."""

    def __init__(self, path: Path | str, line: int | None, message: str, unit: str = "line") -> None:
        super().__init__(f"{path}, {unit} {line}: {message}" if line else f"{path}: {message}")


def read_rows(
    path: Path | str,
    columns: Mapping[str, Any] | None,
    *,
    required: Collection[str] = (),
    key: Sequence[str] = (),
    warn: Callable[[str], None] = warnings.warn,
) -> Iterator[Row]:
    """Yield the file's rows in its order, and raise SeedError at one that does not fit.

    To load all of a file or nothing, collect the rows first.

    columns: each column's type, spelled as in a lab file, such as `long` or `decimal(10,2)`. A mapping is
        a struct, and `[TYPE]` a list. With None, values are as the file has them, which in CSV is text.
    required: the columns that must have a value in every row.
    key: the columns whose values must differ from row to row. They are required too.
    warn: is told of whatever was guessed or left out.
    """
    if columns is None and (required or key):
        raise ValueError("`required` and `key` need columns")
    declared = None if columns is None else Columns(columns, {*required, *key})
    read, unit = (_parquet_rows, "row") if is_parquet(Path(path)) else (_text_rows, "line")
    try:
        rows = read(Path(path), declared, lambda message: warn(f"{path}: {message}"))
        yield from _with_unique_keys(rows, key, unit) if key else rows
    except BadRow as error:
        raise SeedError(path, error.line, str(error), unit) from None


def _text_rows(path: Path, columns: Columns | None, warn: Warn) -> Iterator[Row]:
    text = read_text(path, warn)
    if looks_like_json(text):
        if columns is None:
            return (Row(*each) for each in untyped_json_rows(text))
        return _typed(functools.partial(json_rows, text), columns, warn)
    if columns is None:
        headings = csv_headings(text)
        warn(f"no columns are declared, so these are all read as text: {', '.join(headings[:12])}")
        columns = Columns(dict.fromkeys(headings, "string"), ())
    types = columns.spellings
    if (flat := flattened(types, functools.partial(has_heading, text))) == types:
        return _typed(functools.partial(csv_rows, text), columns, warn)
    rows = _typed(functools.partial(csv_rows, text), Columns(flat, columns.required & flat.keys()), warn)
    return (Row(line, dict(gathered(values, types))) for line, values in rows)


def _parquet_rows(path: Path, columns: Columns | None, warn: Warn) -> Iterator[Row]:
    table = headings, values = read_parquet(path)
    if columns is None:
        rows = (dict(zip(headings, row, strict=True)) for row in zip(*values, strict=True))
        return (Row(*each) for each in enumerate(rows, start=1))
    return _typed(functools.partial(parquet_rows, table), columns, warn)


def _typed(split: Callable[[Columns, Warn], Iterator[Cells]], columns: Columns, warn: Warn) -> Iterator[Row]:
    for line, cells in split(columns, warn):
        for name, cell in cells.items():
            try:
                if has_value(cell, required=name in columns.required):
                    columns.types[name].learn(cell)
            except ValueError as error:
                raise BadRow(line, joined(name, error)) from None
    for name, column in columns.types.items():
        if doubt := column.doubt():
            warn(joined(name, doubt))
    for line, cells in split(columns, lambda said_already: None):
        values = {}
        for name, cell in cells.items():
            try:
                values[name] = columns.types[name].read(cell) if has_value(cell) else None
            except ValueError as error:
                raise BadRow(line, joined(name, error)) from None
        yield Row(line, values)


def _with_unique_keys(rows: Iterator[Row], key: Sequence[str], unit: str) -> Iterator[Row]:
    lines: dict[tuple[Any, ...], int] = {}
    for row in rows:
        if (values := tuple(row.values[name] for name in key)) in lines:
            spelled = ", ".join(f"{name} {shown(str(row.values[name]))}" for name in key)
            raise BadRow(
                row.line,
                f"{spelled} is also the key of {unit} {lines[values]}.\nChange one, or take a row out.",
            )
        lines[values] = row.line
        yield row
