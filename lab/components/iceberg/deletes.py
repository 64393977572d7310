"""Equality deletes, which Flink's upserts leave and pyiceberg cannot read, are applied by Iceberg's rules.

A delete removes the rows with its values in its columns, where null equals null. It reaches only the data
files with a lower sequence number, and only those of its own partition, unless it was written unpartitioned.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io import FileIO
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.manifest import DataFile, ManifestEntry
from pyiceberg.schema import Schema, prune_columns
from pyiceberg.table import FileScanTask
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import VoidTransform
from pyiceberg.types import StructType

from lab.core.store import UnreadableError

FieldIds = tuple[int, ...]
# A partition with the id of its spec, or None for the whole table.
Scope = tuple[int, Any] | None


class EqualityDeletes:
    """This holds the deleted keys of one snapshot in memory, each with the last time that it was deleted."""

    def __init__(self, metadata: TableMetadata, io: FileIO, entries: Sequence[ManifestEntry]) -> None:
        self._metadata = metadata
        self._deleted: dict[Scope, dict[FieldIds, dict[tuple[Any, ...], int]]] = {}
        # What to read of a data file. A column that has been dropped still counts for earlier deletes.
        self.schema = _with_dropped(metadata, {each for entry in entries for each in _ids(entry.data_file)})
        for entry in sorted(entries, key=sequence_number):
            file, ids = entry.data_file, _ids(entry.data_file)
            deleted = self._deleted.setdefault(self._scope(file), {}).setdefault(ids, {})
            scan = ArrowScan(metadata, io, prune_columns(self.schema, set(ids)), AlwaysTrue())
            for batch in scan.to_record_batches([FileScanTask(file)]):
                deleted.update(dict.fromkeys(self._keys(batch, ids), sequence_number(entry)))

    def may_reach(self, data: ManifestEntry) -> bool:
        return not self._deleted.keys().isdisjoint({None, self._scope(data.data_file)})

    def apply(self, batch: Any, data: ManifestEntry) -> Any:
        """Take the deleted rows out of a batch of that data file, which was read with `schema`."""
        written = sequence_number(data)
        for scope in {None, self._scope(data.data_file)}:
            for ids, deleted in self._deleted.get(scope, {}).items():
                kept = [deleted.get(key, written) <= written for key in self._keys(batch, ids)]
                batch = batch.filter(pa.array(kept, pa.bool_()))
        return batch.select(range(len(self._metadata.schema().fields)))

    def _scope(self, file: DataFile) -> Scope:
        fields = self._metadata.specs()[file.spec_id].fields
        partitioned = any(not isinstance(field.transform, VoidTransform) for field in fields)
        return (file.spec_id, file.partition) if partitioned else None

    def _keys(self, batch: Any, ids: FieldIds) -> Iterable[tuple[Any, ...]]:
        paths = dict(_paths(self.schema.as_struct()))
        columns = []
        for first, *inner in (paths[each] for each in ids):
            column = batch.column(first)
            for name in inner:
                column = pyarrow.compute.struct_field(column, [name])
            columns.append(column.to_pylist())
        return zip(*columns, strict=True)


def sequence_number(entry: ManifestEntry) -> int:
    return entry.sequence_number or 0


def _ids(file: DataFile) -> FieldIds:
    if not file.equality_ids:
        raise UnreadableError("One of the table's equality deletes names no columns.")
    return tuple(sorted(file.equality_ids))


def _paths(struct: StructType) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield the id of each field that is in no list or map, with the names that lead to it."""
    for field in struct.fields:
        yield field.field_id, (field.name,)
        if isinstance(field.field_type, StructType):
            yield from ((inner, (field.name, *path)) for inner, path in _paths(field.field_type))


def _with_dropped(metadata: TableMetadata, ids: set[int]) -> Schema:
    schema = metadata.schema()
    dropped = sorted(ids - dict(_paths(schema.as_struct())).keys())
    if not dropped:
        return schema
    by_age = sorted(metadata.schemas, key=lambda each: each.schema_id)
    earlier = {field.field_id: field for each in by_age for field in each.fields}
    if not earlier.keys() >= set(dropped):
        remedy = "Rewrite the table's data files, for example with Spark's rewrite_data_files."
        raise UnreadableError(
            "The table's equality deletes use a nested column that has been dropped.", remedy
        )
    # Files written since then lack the column, and another may have its name by now.
    changes = ({"name": f"(dropped {each})", "required": False} for each in dropped)
    further = (earlier[each].model_copy(update=change) for each, change in zip(dropped, changes, strict=True))
    return Schema(*schema.fields, *further)
