"""This module maps a table's columns to those of a plan's scan or sink."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce

from lineage_emitters._plan.expressions import Column, Relation, struct, used
from lineage_emitters._plan.model import Json, Table, UnsupportedPlan
from lineage_emitters._plan.naming import spark_type
from lineage_emitters._plan.structs import FlinkType, members_of, nested_fields
from lineage_emitters.datasets import Dataset, Output, Source, Use


@dataclass(frozen=True)
class Endpoint:
    table: Table
    named: list[Dataset]
    documents: Mapping[str, Mapping[str, str]]
    """The columns that hold a JSON object, with its fields. The dataset has those in their place."""

    def datasets(self, metadata_used: set[str]) -> list[Dataset]:
        fields: dict[str, str] = {}
        for name, kind in self.table.columns.items():
            # Members are listed beside their struct, since Marquez does not look into one.
            own = {field: spark_type(str(each)) for field, each in nested_fields(name, kind)}
            fields.update(self.documents.get(name, own))
        # Metadata is no part of the data, but Marquez drops an edge whose field the schema lacks.
        fields.update({n: spark_type(kind) for n, kind in self.table.metadata.values() if n in metadata_used})
        return [replace(dataset, fields=fields) for dataset in self.named]

    def read(self, source: Json) -> Relation:
        """Give the rows of a scan, after the work that the planner pushed into the connector."""
        physical = [self._column(name) for name in self.table.columns]
        metadata: list[Column] = []
        row = Relation(physical)
        for ability in source.get("abilities", []):
            match ability["type"]:
                case "ProjectPushDown":
                    physical = [
                        reduce(Column.member, nested, physical[index])
                        for index, *nested in ability["projectedFields"]
                    ]
                case "ReadingMetadata":
                    metadata = [self._column(self.table.metadata[key][0]) for key in ability["metadataKeys"]]
                case "FilterPushDown":
                    row = row.where(Use.FILTER, *ability["predicates"])
                case "PartitionPushDown":
                    row = row.decided_by(Use.FILTER, map(self._column, self.table.partition_keys))
                case "WatermarkPushDown" | "SourceWatermark" | "LimitPushDown":
                    pass
                case unknown:
                    raise UnsupportedPlan(f"unknown source ability {unknown}")
            row = row.with_columns(physical + metadata)
        return row

    def write(self, sink: Json, row: Relation) -> list[Output]:
        """A sink takes its columns by position: the physical ones, then the metadata."""
        names = list(self.table.columns)
        for ability in sink.get("abilities", []):
            if ability["type"] == "WritingMetadata":
                names += [self.table.metadata[key][0] for key in ability["metadataKeys"]]
        columns: dict[str, list[Source]] = {}
        for name, column in zip(names, row.columns, strict=True):
            if name in self.documents:
                sources = used(Use.TRANSFORMATION, [column]).sources
                columns.update({field: list(sources) for field in self.documents[name]})
            else:
                columns.update(_written(name, self.table.columns.get(name, ""), column))
        return [Output(dataset, columns, list(row.rows)) for dataset in self.datasets(set(names))]

    def _column(self, name: str, kind: FlinkType | None = None) -> Column:
        members = members_of(kind or self.table.columns.get(name, ""))
        if members and name not in self.documents:
            return struct(self._column(f"{name}.{member}", each) for member, each in members.items())
        fields = self.documents.get(name, [name])
        sources = (Source(d.namespace, d.name, field, Use.IDENTITY) for d in self.named for field in fields)
        return Column(frozenset(sources), is_document=name in self.documents)


def _written(name: str, kind: FlinkType, column: Column) -> Iterator[tuple[str, list[Source]]]:
    """Yield the sources of a column or, if it is a struct, of each member."""
    members = members_of(kind)
    for index, (member, each) in enumerate(members.items()):
        yield from _written(f"{name}.{member}", each, column.member(index))
    if not members:
        yield name, list((used(Use.TRANSFORMATION, [column]) if column.is_document else column).sources)
