"""The parts of Marquez's responses that are read."""

from datetime import datetime
from typing import Any

import msgspec

from lab.lineage.model.graph import Name


class _Response(msgspec.Struct, rename="camel"):
    pass


class Run(_Response):
    id: str
    created_at: datetime
    state: str | None = None


class Job(_Response):
    id: Name
    latest_runs: list[Run] | None = None
    inputs: list[Name] = []
    outputs: list[Name] = []


class Jobs(_Response):
    jobs: list[Job]
    total_count: int = 0


class NodeData(_Response):
    namespace: str
    name: str
    inputs: list[Name] = []
    outputs: list[Name] = []
    fields: list[dict[str, Any]] | None = None


class Node(_Response):
    type: str
    data: NodeData


class Lineage(_Response):
    graph: list[Node]


class InputField(_Response):
    namespace: str
    dataset: str
    field: str


class StoredColumn(_Response):
    name: str
    input_fields: list[InputField]


class Dataset(_Response):
    fields: list[dict[str, Any]] | None = None
    facets: dict[str, Any] | None = None
    column_lineage: list[StoredColumn] | None = None


class Version(_Response):
    created_by_run: Run | None = None
    facets: dict[str, Any] | None = None


class Versions(_Response):
    versions: list[Version]


class ViewedColumn(_Response):
    namespace: str
    dataset: str
    field: str
    input_fields: list[InputField] = []


class ColumnNode(_Response):
    data: ViewedColumn | None = None


class ColumnLineage(_Response):
    graph: list[ColumnNode]


class Events(_Response):
    events: list[dict[str, Any]]
