"""Reads Parquet through pyarrow, and spells its values as cells, so that they meet the same checks."""

import math
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from lineage_seeds._columns import Columns
from lineage_seeds._rows import BadRow, Cells, Exact, Number, Warn, cell_of
from lineage_seeds._text import MAX_BYTES

_REMEDY = "Export the file again."


def is_parquet(path: Path) -> bool:
    try:
        # A pipe can be read only once.
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return stream.read(4) == b"PAR1"
    except OSError:
        return False


def read_parquet(path: Path) -> tuple[list[str], list[list[Any]]]:
    """Return the names of the columns, and the values of each."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise BadRow(
            0, "it is a Parquet file, and pyarrow is missing.\nInstall it, or save as CSV."
        ) from None

    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            groups = (file.metadata.row_group(each) for each in range(file.num_row_groups))
            if max(sum(each.total_byte_size for each in groups), _cells(file.metadata)) > MAX_BYTES:
                raise BadRow(0, f"unpacked, it is larger than {MAX_BYTES >> 20} MiB.\nSplit it.")
            table = file.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise BadRow(0, f"it is a Parquet file that cannot be read: {error}\n{_REMEDY}") from None
    values = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            values.append(column.to_pylist(maps_as_pydicts="strict"))
        except (ValueError, OverflowError, KeyError):
            raise BadRow(
                0,
                f"{name} has a time that is finer than a microsecond or beyond the year 9999, or a map "
                f"that repeats a key.\nCorrect it. {_REMEDY}",
            ) from None
    return table.column_names, values


def _cells(metadata: Any) -> int:
    """Repeated values take next to no room in the file, but a pointer each in memory."""
    return int(metadata.num_rows * metadata.num_columns * 8)


def parquet_rows(table: tuple[list[str], list[list[Any]]], columns: Columns, warn: Warn) -> Iterator[Cells]:
    headings, values = table
    places = columns.places(headings, 0, needed=columns.types)
    columns.warn_of_extras(headings, warn)
    for number, row in enumerate(zip(*values, strict=True), start=1):
        cells = {}
        for name, place in places.items():
            try:
                cells[name] = cell_of(_as_in_json(row[place]), columns.types[name])
            except ValueError as error:
                raise BadRow(number, f"{name} {error}") from None
        yield number, cells


def _as_in_json(value: Any) -> object:
    if value is None or isinstance(value, bool | bytes):
        return value
    if isinstance(value, dict):
        return tuple((str(name), _as_in_json(member)) for name, member in value.items())
    if isinstance(value, list):
        return [_as_in_json(each) for each in value]
    if isinstance(value, float):
        return None if math.isnan(value) else Number(value)
    if isinstance(value, int | Decimal):
        return Number(value)
    return Exact(value.isoformat() if isinstance(value, date | time) else value)
