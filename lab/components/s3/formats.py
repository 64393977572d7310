"""This module reads the rows of the files that jobs leave in an object store."""

import csv
import gzip
import io
import itertools
from collections.abc import Iterable, Iterator
from typing import IO, Any

from lab.core.store import BATCH_ROWS, COMPRESSED, DOCUMENT, Batch, batched

FORMATS = "text, gzipped text or Parquet"
_SNIFFED_BYTES = 4096
# Formats that need not begin with a mark of their own.
_OTHER_ENDINGS = (".br", ".deflate", ".lzo", ".orc", ".snappy", ".zz")


class UnknownFormatError(Exception):
    pass


def batches_in(file: IO[bytes], name: str) -> Iterator[Batch]:
    start = file.read(_SNIFFED_BYTES)
    file.seek(0)
    if start.startswith(b"PAR1"):
        import pyarrow.parquet

        parquet = pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        yield from arrow_batches(parquet.iter_batches(BATCH_ROWS, use_threads=False))
    elif start.startswith(b"\x1f\x8b"):
        with gzip.open(file) as plain:
            yield from batches_in(plain, name.removesuffix(".gz"))  # type: ignore[arg-type]
    elif b"\0" in start or COMPRESSED.match(start) or name.endswith(_OTHER_ENDINGS):
        raise UnknownFormatError
    elif name.lower().endswith((".csv", ".tsv")):
        yield from _csv_batches(file)
    else:
        yield from ({DOCUMENT: lines} for lines in batched(file))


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
    lines = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape", newline="")
    first = lines.readline()
    yield {"(first row)": [first]}
    rows = csv.reader(itertools.chain([first], lines), delimiter=max(",;\t|", key=first.count))
    header = next(rows, [])
    for some in batched(rows):
        columns = itertools.zip_longest(*some)
        batch: dict[str, list[object]] = {}
        for name, cells in zip(
            itertools.chain(header, itertools.repeat("(further cells)")), columns, strict=False
        ):
            batch.setdefault(name, []).extend(cells)
        yield batch
