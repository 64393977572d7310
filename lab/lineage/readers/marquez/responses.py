"""These models hold the parts of Marquez's responses that are read."""

from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec

from lab.lineage.model.events import mapping, text
from lab.lineage.model.graph import Name

T = TypeVar("T")


class _Response(msgspec.Struct, rename="camel"):
    pass


class Page(_Response, Generic[T]):
    def entries(self) -> list[tuple[object, T]]:
        """Return the entries, each after what tells it from all others."""
        raise NotImplementedError


class Faceted(_Response):
    facets: dict[str, Any] | None = None


class VersionId(_Response):
    namespace: str
    name: str
    version: str

    @property
    def owner(self) -> Name:
        return Name(self.namespace, self.name)


class UsedVersion(_Response):
    dataset_version_id: VersionId


class Run(_Response):
    id: str
    created_at: datetime
    updated_at: datetime
    state: str | None = None
    job_version: VersionId | None = None
    facets: dict[str, Any] | None = None
    input_dataset_versions: list[UsedVersion] | None = None
    output_dataset_versions: list[UsedVersion] | None = None

    @property
    def inputs(self) -> list[VersionId]:
        return [each.dataset_version_id for each in self.input_dataset_versions or ()]

    @property
    def outputs(self) -> list[VersionId]:
        return [each.dataset_version_id for each in self.output_dataset_versions or ()]

    @property
    def parent_facet(self) -> dict[str, Any]:
        return mapping(mapping(self.facets).get("parent"))

    @property
    def execution(self) -> str:
        """A job's runs under one parent run belong together."""
        return text(mapping(self.parent_facet.get("run")).get("runId")) or self.id


class Job(_Response):
    id: Name
    type: str
    created_at: datetime
    updated_at: datetime
    latest_runs: list[Run] | None = None
    inputs: list[Name] = []
    outputs: list[Name] = []

    @property
    def may_end_in_job_event(self) -> bool:
        """A job event puts `updated_at` back to the time of creation, and a run event moves it on."""
        return self.updated_at == self.created_at

    def replaces_edges(self, run: Run) -> bool:
        return run.state == "COMPLETED" or self.type == "STREAM"


class Jobs(Page[Job]):
    jobs: list[Job]

    def entries(self) -> list[tuple[object, Job]]:
        return [(each.id, each) for each in self.jobs]


class JobVersion(_Response):
    version: str
    inputs: list[Name] = []
    outputs: list[Name] = []
    latest_run: Faceted | None = None


class JobVersions(Page[JobVersion]):
    versions: list[JobVersion]

    def entries(self) -> list[tuple[object, JobVersion]]:
        return [(each.version, each) for each in self.versions]


class Namespace(_Response):
    name: str


class Namespaces(Page[Namespace]):
    namespaces: list[Namespace]

    def entries(self) -> list[tuple[object, Namespace]]:
        return [(each.name, each) for each in self.namespaces]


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


class Dataset(_Response):
    id: Name
    physical_name: str
    created_at: datetime
    last_modified_at: datetime | None = None
    current_version: str | None = None
    fields: list[dict[str, Any]] | None = None
    facets: dict[str, Any] | None = None

    @property
    def identity(self) -> object:
        """Return what a dataset's entry in a list has in common with those of its aliases."""
        return self.physical_name, self.created_at, self.current_version


class Datasets(Page[Dataset]):
    datasets: list[Dataset]

    def entries(self) -> list[tuple[object, Dataset]]:
        return [(each.id, each) for each in self.datasets]


class Version(_Response):
    version: str
    created_at: datetime
    created_by_run: Run | None = None
    facets: dict[str, Any] | None = None


class Versions(Page[Version]):
    versions: list[Version]

    def entries(self) -> list[tuple[object, Version]]:
        return [(each.version, each) for each in self.versions]


class ViewedColumn(_Response):
    namespace: str
    dataset: str
    field: str
    input_fields: list[InputField] = []


class ColumnLink(_Response):
    destination: str


class ColumnNode(_Response):
    id: str
    data: ViewedColumn | None = None
    # Each of these points at a source.
    in_edges: list[ColumnLink] = []


class ColumnLineage(_Response):
    graph: list[ColumnNode]


class Events(_Response):
    events: list[dict[str, Any]]
    total_count: int = 0
