"""The lineage graph: immutable values whose JSON form is the saved-graph format."""

from typing import Literal

import msgspec

RunState = Literal["RUNNING", "COMPLETED", "FAILED", "ABORTED", "UNKNOWN"]
Direction = Literal["input", "output"]


class Name(msgspec.Struct, frozen=True, order=True):
    """The identity of a job or a dataset."""

    namespace: str
    name: str


class Column(msgspec.Struct, frozen=True):
    """A field of a dataset. With no field it stands for all rows: the end of a filter or a grouping."""

    namespace: str
    name: str
    field: str | None

    @property
    def dataset(self) -> Name:
        return Name(self.namespace, self.name)


class Field(msgspec.Struct, frozen=True):
    name: str
    type: str | None = None


class Job(msgspec.Struct, frozen=True):
    namespace: str
    name: str
    state: RunState = "UNKNOWN"

    @property
    def id(self) -> Name:
        return Name(self.namespace, self.name)


class Dataset(msgspec.Struct, frozen=True):
    namespace: str
    name: str
    fields: tuple[Field, ...] = ()
    aliases: tuple[Name, ...] = ()

    @property
    def id(self) -> Name:
        return Name(self.namespace, self.name)


class Edge(msgspec.Struct, frozen=True, order=True):
    job: Name
    dataset: Name
    direction: Direction


class Transformation(msgspec.Struct, frozen=True):
    type: Literal["DIRECT", "INDIRECT"]
    subtype: str | None = None
    masking: bool = False


class ColumnEdge(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    source: Column
    target: Column
    job: Name
    transformations: tuple[Transformation, ...] = ()

    @property
    def direct(self) -> bool:
        """Whether values travel along it. Older emitters name no transformation, and mean that they do."""
        if self.target.field is None:
            return False
        return not self.transformations or any(each.type == "DIRECT" for each in self.transformations)

    @property
    def masked(self) -> bool:
        direct = [each for each in self.transformations if each.type == "DIRECT"]
        return bool(direct) and all(each.masking for each in direct)


class Graph(msgspec.Struct, frozen=True):
    jobs: tuple[Job, ...] = ()
    datasets: tuple[Dataset, ...] = ()
    edges: tuple[Edge, ...] = ()
    column_edges: tuple[ColumnEdge, ...] = ()
