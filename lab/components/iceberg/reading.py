"""A table's present rows are those of its data files, less what its three kinds of delete file remove."""

import itertools
from collections.abc import Iterator
from typing import Any

from pyarrow.parquet import ParquetFile
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io import FileIO
from pyiceberg.io.pyarrow import ArrowScan, pyarrow_to_schema
from pyiceberg.manifest import DataFileContent, ManifestEntry
from pyiceberg.schema import Schema, index_name_by_id
from pyiceberg.table import FileScanTask, ManifestGroupPlanner
from pyiceberg.table.delete_file_index import DeleteFileIndex
from pyiceberg.table.metadata import TableMetadata

from lab.components.iceberg.deletes import EqualityDeletes, sequence_number
from lab.components.iceberg.nulls import keep_null_collections
from lab.core.store import BATCH_ROWS

_SMALL_FILE_BYTES = 2**20


def present_rows(metadata: TableMetadata, io: FileIO, *, as_stored: bool = False) -> Iterator[Any]:
    """Yield Arrow record batches, in the order of their commits.

    pyiceberg holds a whole file in memory. With `as_stored`, a file that needs no deletes or changes of
    schema applied is streamed, with the types that Arrow gives its columns.
    """
    keep_null_collections()
    entries = _entries(metadata, io)
    by_position = DeleteFileIndex()
    # Deletion vectors are among these.
    for entry in entries[DataFileContent.POSITION_DELETES]:
        by_position.add_delete_file(entry, entry.data_file.partition)
    by_equality = EqualityDeletes(metadata, io, entries[DataFileContent.EQUALITY_DELETES])
    reader = ArrowScan(metadata, io, by_equality.schema, AlwaysTrue())
    # File by file: given them all, it reads ahead without limit, and soon holds the whole table.
    for entry in entries[DataFileContent.DATA]:
        file = entry.data_file
        positions = by_position.for_data_file(sequence_number(entry), file, file.partition)
        is_whole = not positions and not by_equality.may_reach(entry)
        if as_stored and is_whole and file.file_size_in_bytes > _SMALL_FILE_BYTES:
            with io.new_input(file.file_path).open() as opened:
                if stream := _stream(opened, metadata.schema()):
                    yield from stream
                    continue
        for batch in reader.to_record_batches([FileScanTask(file, positions)]):
            yield by_equality.apply(batch, entry)


def _entries(metadata: TableMetadata, io: FileIO) -> dict[DataFileContent, list[ManifestEntry]]:
    snapshot = metadata.current_snapshot()
    manifests = ManifestGroupPlanner(metadata, io).plan_manifest_entries(
        snapshot.manifests(io) if snapshot else []
    )
    entries: dict[DataFileContent, list[ManifestEntry]] = {content: [] for content in DataFileContent}
    for entry in sorted(itertools.chain.from_iterable(manifests), key=sequence_number):
        entries[entry.data_file.content].append(entry)
    return entries


def _stream(file: Any, schema: Schema) -> Iterator[Any] | None:
    """Stream a Parquet file, if its columns have the ids and names that the table's have now."""
    parquet = ParquetFile(file, buffer_size=_SMALL_FILE_BYTES, pre_buffer=False)
    try:
        same = index_name_by_id(pyarrow_to_schema(parquet.schema_arrow)) == index_name_by_id(schema)
    except (ValueError, TypeError):
        # Another tool wrote it, without ids or with types that Iceberg converts.
        return None
    return parquet.iter_batches(BATCH_ROWS, use_threads=False) if same else None
