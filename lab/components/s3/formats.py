"""This module reads the rows of the files that jobs leave in an object store."""

import csv
import gzip
import io
import itertools
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import IO, Any, Literal

import msgspec

from lab.core.columns import Columns
from lab.core.rows import Row, row_in
from lab.core.store import BATCH_ROWS, COMPRESSED, DOCUMENT, Batch, batched

FORMATS = "text, gzipped text or Parquet"
_SNIFFED_BYTES = 4096
# Formats that need not begin with a mark of their own.
_OTHER_ENDINGS = (".br", ".deflate", ".lzo", ".orc", ".snappy", ".zz")
# No leading zero, which a number would lose.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?", re.ASCII)


class UnknownFormatError(Exception):
    pass


def batches_in(file: IO[bytes], name: str) -> Iterator[Batch]:
    with _opened(file, name) as (form, plain):
        if form == "parquet":
            yield from arrow_batches(_parquet_batches(plain))
        elif form == "csv":
            yield from _csv_batches(plain)
        else:
            yield from ({DOCUMENT: lines} for lines in batched(plain))


def rows_in(file: IO[bytes], name: str, columns: Columns) -> Iterator[Row]:
    """Yield a file's rows for a query. A CSV file's first row names its columns."""
    from pyarrow import ArrowException

    try:
        with _opened(file, name) as (form, plain):
            if form == "parquet":
                yield from (row for batch in _parquet_batches(plain) for row in batch.to_pylist())
            elif form == "csv":
                yield from _csv_rows(plain, columns)
            else:
                yield from _json_rows(plain.read())
    except (ArrowException, ValueError, OSError, EOFError, zlib.error, csv.Error):
        raise UnknownFormatError from None


@contextmanager
def _opened(file: IO[bytes], name: str) -> Iterator[tuple[Literal["parquet", "csv", "lines"], IO[bytes]]]:
    start = file.read(_SNIFFED_BYTES)
    file.seek(0)
    if start.startswith(b"PAR1"):
        yield "parquet", file
    elif start.startswith(b"\x1f\x8b"):
        with gzip.open(file) as plain, _opened(plain, name.removesuffix(".gz")) as found:  # type: ignore[arg-type]
            yield found
    elif b"\0" in start or COMPRESSED.match(start) or name.endswith(_OTHER_ENDINGS):
        raise UnknownFormatError
    else:
        yield "csv" if name.lower().endswith((".csv", ".tsv")) else "lines", file


def _parquet_batches(file: IO[bytes]) -> Iterable[Any]:
    import pyarrow.parquet

    parquet = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
    batches: Iterable[Any] = parquet.iter_batches(BATCH_ROWS, use_threads=False)
    return batches


def _json_rows(content: bytes) -> Iterable[Row]:
    try:
        whole = msgspec.json.decode(
            content.removeprefix(BOM_UTF8), type=list[dict[str, Any]] | dict[str, Any]
        )
    except (ValueError, RecursionError):
        return (row_in(line) for line in content.splitlines() if line.strip())
    return whole if isinstance(whole, list) else [whole]


def _csv_rows(file: IO[bytes], columns: Columns) -> Iterator[Row]:
    def value(name: str, cell: str) -> object:
        number = name not in columns and _NUMBER.fullmatch(cell)
        return (Decimal(cell) if number[2] else int(cell)) if number else cell or None

    _, rows = _split(file, "backslashreplace")
    header = next(rows, [])
    if len(set(header)) < len(header):
        raise UnknownFormatError
    for cells in filter(None, rows):
        yield {name: value(name, cell) for name, cell in zip(header, cells, strict=True)}


def _split(file: IO[bytes], errors: str) -> tuple[str, Iterator[list[str]]]:
    """Return a CSV file's first line, and all its rows."""
    lines = io.TextIOWrapper(file, "utf-8-sig", errors, newline="")
    first = lines.readline()
    return first, csv.reader(itertools.chain([first], lines), delimiter=max(",;\t|", key=first.count))


def arrow_batches(batches: Iterable[Any]) -> Iterator[Batch]:
    """Leave out the columns whose type cannot hold a text, which are also the slowest to convert."""
    from pyarrow import types

    def matters(kind: Any) -> bool:
        fraction = types.is_floating(kind) or (types.is_decimal(kind) and kind.scale > 0)
        return not (fraction or types.is_boolean(kind) or types.is_timestamp(kind) or types.is_time(kind))

    for whole in batches:
        for start in range(0, whole.num_rows, BATCH_ROWS):
            batch = whole.slice(start, BATCH_ROWS)
            yield {
                name: cells.to_pylist() if matters(cells.type) else [None] * len(cells)
                for name, cells in zip(batch.schema.names, batch.columns, strict=True)
            }


def _csv_batches(file: IO[bytes]) -> Iterator[Batch]:
    """Name the columns after the first row, which is yielded too, since the file may have no header."""
    first, rows = _split(file, "surrogateescape")
    yield {"(first row)": [first]}
    header = next(rows, [])
    for some in batched(rows):
        columns = itertools.zip_longest(*some)
        batch: dict[str, list[object]] = {}
        for name, cells in zip(
            itertools.chain(header, itertools.repeat("(further cells)")), columns, strict=False
        ):
            batch.setdefault(name, []).extend(cells)
        yield batch
