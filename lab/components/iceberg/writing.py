"""Declared columns become a table's schema and partitions, and a seed becomes its first snapshot."""

import itertools
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from pyiceberg.partitioning import (
    PARTITION_FIELD_ID_START,
    PartitionField,
    PartitionFieldValue,
    PartitionKey,
    PartitionSpec,
)
from pyiceberg.schema import Schema
from pyiceberg.table import Table, WriteTask
from pyiceberg.transforms import parse_transform

from lab.components.iceberg.partitions import partition_of
from lab.core.columns import Columns, ColumnType
from lab.core.rows import Row, arrow_table

# With these and identifier fields, Flink's sink replaces the row that has the same key.
UPSERT_PROPERTIES = {"format-version": "2", "write.upsert.enabled": "true"}


def schema_of(columns: Columns, key: Sequence[str] = ()) -> Schema:
    fields = _fields(columns, itertools.count(1))
    for field in fields:
        field["required"] = field["name"] in key
    identifiers = [field["id"] for field in fields if field["required"]]
    return Schema.model_validate({"fields": fields, "identifier-field-ids": identifiers})


def has_columns(schema: Schema, columns: Columns) -> bool:
    def types(of: Schema) -> dict[str, object]:
        found = ((name, of.find_type(name)) for name in of.column_names)
        return {name: kind if kind.is_primitive else type(kind) for name, kind in found}

    return types(schema) == types(schema_of(columns))


def _fields(columns: Columns, ids: Iterator[int]) -> list[dict[str, Any]]:
    numbered = [(next(ids), name, kind) for name, kind in columns.items()]
    return [
        {"id": number, "name": name, "type": _type(kind, ids), "required": False}
        for number, name, kind in numbered
    ]


def _type(kind: ColumnType, ids: Iterator[int]) -> object:
    if isinstance(kind, dict):
        return {"type": "struct", "fields": _fields(kind, ids)}
    if isinstance(kind, list):
        return {
            "type": "list",
            "element-id": next(ids),
            "element": _type(kind[0], ids),
            "element-required": False,
        }
    return kind.replace(" ", "")


def partition_spec(entries: Sequence[str], columns: Columns, schema: Schema) -> PartitionSpec:
    ids, fields = {field.name: field.field_id for field in schema.fields}, []
    for number, entry in enumerate(entries, start=PARTITION_FIELD_ID_START):
        column, transform, width = partition_of(entry, columns)
        name = column if transform == "identity" else f"{column}_{transform}"
        while transform != "identity" and name in columns:
            name += "_"
        parsed = parse_transform(f"{transform}[{width}]" if width else transform)
        fields.append(PartitionField(ids[column], number, parsed, name))
    return PartitionSpec(*fields)


def append(table: Table, rows: Sequence[Row], columns: Columns) -> None:
    """Add the rows in one commit. pyiceberg's own `append` needs a native extension for most transforms."""
    # Arrow is slow to import, and creating a table needs none of it.
    from pyiceberg.io.pyarrow import write_file

    from lab.components.iceberg.nulls import keep_null_collections

    keep_null_collections()
    schema, spec = table.schema(), table.spec()
    sources = [schema.find_field(field.source_id) for field in spec.fields]
    transforms = [
        field.transform.transform(source.field_type)
        for field, source in zip(spec.fields, sources, strict=True)
    ]
    partitions: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        values = (transform(row[source.name]) for transform, source in zip(transforms, sources, strict=True))
        partitions.setdefault(tuple(values), []).append(row)
    name = uuid.uuid4()
    tasks = (
        WriteTask(
            name,
            number,
            schema,
            arrow_table(some, columns).to_batches(),
            partition_key=PartitionKey(list(map(PartitionFieldValue, spec.fields, values)), spec, schema)
            if values
            else None,
        )
        for number, (values, some) in enumerate(partitions.items())
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
        for file in write_file(table.io, table.metadata, tasks):
            snapshot.append_data_file(file)
