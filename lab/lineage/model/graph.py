"""The lineage graph is made of immutable values, whose JSON form is the saved-graph format."""

from functools import lru_cache
from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType

GRAPH_VERSION = 1
# Every output marks a derived edge with these words.
DERIVED = "derived from SQL"

RunState = Literal["RUNNING", "COMPLETED", "FAILED", "ABORTED", "UNKNOWN"]
Direction = Literal["input", "output"]
FlowKind = Literal["explicit", "rename", "view"]


class Name(msgspec.Struct, frozen=True, order=True, gc=False):
    """A name identifies a job or a dataset."""

    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}::{self.name}"


class Column(msgspec.Struct, frozen=True, gc=False):
    """A column is a field of a dataset. With no field it stands for all rows, as at the end of a filter."""

    namespace: str
    name: str
    field: str | None

    @property
    def dataset(self) -> Name:
        return Name(self.namespace, self.name)


class Field(msgspec.Struct, frozen=True, gc=False):
    name: str
    type: str | None = None


class Flow(msgspec.Struct, frozen=True, order=True):
    """A flow names the datasets from which a job fills `target`, apart from its inputs and outputs.

    `explicit` is an entry of a `lineage` facet: it names all the sources, which may be none.
    `rename` leads from a table's previous name, and `view` from the tables under a view.
    """

    target: Name
    kind: FlowKind
    sources: tuple[Name, ...] = ()


class Witness(msgspec.Struct, frozen=True):
    """This is what a job's SQL adds to the graph, apart from column edges.

    All sources of the `explained` columns are known; with no field, that is any column that no schema lists.
    The `unresolved` ones are unknown, whatever edges they have. `reads` are tables that only the SQL names.
    """

    explained: tuple[Column, ...] = ()
    unresolved: tuple[Column, ...] = ()
    reads: tuple[Name, ...] = ()
    disagreements: tuple[str, ...] = ()


class Job(msgspec.Struct, frozen=True):
    """In a job, None means "not recorded", as in a graph that an earlier release saved."""

    namespace: str
    name: str
    state: RunState = "UNKNOWN"
    parents: tuple[Name, ...] | None = None
    sql: tuple[str, ...] | None = None
    # The output columns that the emitter lists with no inputs.
    sourceless: tuple[Column, ...] | None = None
    flows: tuple[Flow, ...] | None = None
    # The columns that a run wrote and did not explain, where the rest of the graph would hide that.
    unexplained: tuple[Column, ...] = ()
    derived: Witness | UnsetType = UNSET
    # Whether its runs only read rows for another job's write.
    inner_query: bool | UnsetType = UNSET

    @property
    def id(self) -> Name:
        return Name(self.namespace, self.name)

    @property
    def names_in_events(self) -> list[Name]:
        """List what the job's events may call it, since Marquez calls a child `parent.child`."""
        parts = self.name.split(".")
        starts = range(len(parts) if self.parents else 1)
        return [Name(self.namespace, ".".join(parts[start:])) for start in starts]

    @property
    def view(self) -> Name | None:
        """Return the view or renamed table that the job stands for, if it comes from a dataset event."""
        flows = self.flows or ()
        return next((flow.target for flow in flows if stand_in(flow.target, flow.kind) == self.id), None)


def stand_in(dataset: Name, kind: FlowKind) -> Name:
    """Name the job that holds the lineage which a dataset event declares."""
    return Name(dataset.namespace, f"{dataset.name} ({kind})")


class Dataset(msgspec.Struct, frozen=True):
    """In a dataset, `dropped` is None where it was not recorded."""

    namespace: str
    name: str
    fields: tuple[Field, ...] = ()
    aliases: tuple[Name, ...] = ()
    dropped: bool | None = None

    @property
    def id(self) -> Name:
        return Name(self.namespace, self.name)


class Edge(msgspec.Struct, frozen=True, order=True, gc=False):
    job: Name
    dataset: Name
    direction: Direction


class Transformation(msgspec.Struct, frozen=True, gc=False):
    type: Literal["DIRECT", "INDIRECT"]
    subtype: str | None = None
    masking: bool = False
    # True where the job's SQL says so, and its emitter does not.
    derived: bool | UnsetType = UNSET


class ColumnEdge(msgspec.Struct, frozen=True, gc=False, rename={"source": "from", "target": "to"}):
    source: Column
    target: Column
    job: Name
    transformations: tuple[Transformation, ...] = ()

    @property
    def direct(self) -> bool:
        """Values travel along a direct edge. Older emitters name no transformation, and mean the same."""
        if self.target.field is None:
            return False
        return not self.transformations or any(each.type == "DIRECT" for each in self.transformations)

    @property
    def indirect(self) -> bool:
        """The source of an indirect edge filters, joins, groups or sorts. An edge can be direct as well."""
        return self.target.field is None or any(each.type == "INDIRECT" for each in self.transformations)

    @property
    def masked(self) -> bool:
        direct = [each for each in self.transformations if each.type == "DIRECT"]
        return bool(direct) and all(each.masking for each in direct)

    @property
    def derived(self) -> bool:
        """Tell whether the edge, or what it does to the values, is known only from the job's SQL."""
        return any(each.derived for each in self.transformations)


class Graph(msgspec.Struct, frozen=True):
    jobs: tuple[Job, ...] = ()
    datasets: tuple[Dataset, ...] = ()
    edges: tuple[Edge, ...] = ()
    column_edges: tuple[ColumnEdge, ...] = ()
    # What the events said of lineage that could not be followed.
    warnings: tuple[str, ...] = ()


def column_order(column: Column) -> tuple[str, str, bool, str]:
    return column.namespace, column.name, column.field is None, column.field or ""


@lru_cache(maxsize=1024)
def sorted_transformations(transformations: tuple[Transformation, ...]) -> tuple[Transformation, ...]:
    def order(each: Transformation) -> tuple[str, str, bool, bool]:
        return each.type, each.subtype or "", each.masking, bool(each.derived)

    return tuple(sorted(set(transformations), key=order))


def _sorted_witness(witness: Witness) -> Witness:
    return Witness(
        tuple(sorted(set(witness.explained) - set(witness.unresolved), key=column_order)),
        tuple(sorted(set(witness.unresolved), key=column_order)),
        tuple(sorted(set(witness.reads))),
        tuple(sorted(set(witness.disagreements))),
    )


def _sorted_job(job: Job) -> Job:
    sources: dict[tuple[Name, FlowKind], set[Name]] = {}
    for flow in job.flows or ():
        sources.setdefault((flow.target, flow.kind), set()).update(flow.sources)
    return msgspec.structs.replace(
        job,
        parents=job.parents and tuple(sorted(set(job.parents) - {job.id})),
        sql=job.sql and tuple(sorted(set(job.sql))),
        sourceless=job.sourceless and tuple(sorted(set(job.sourceless), key=column_order)),
        unexplained=tuple(sorted(set(job.unexplained), key=column_order)),
        derived=_sorted_witness(job.derived) if job.derived else UNSET,
        flows=job.flows and tuple(Flow(*key, tuple(sorted(sources[key]))) for key in sorted(sources)),
    )


def sorted_graph(graph: Graph) -> Graph:
    """Put every list in order and drop repeats, so that equal graphs are equal values and equal files."""
    datasets = {
        Dataset(
            each.namespace,
            each.name,
            tuple(sorted(set(each.fields), key=lambda field: (field.name, field.type or ""))),
            tuple(sorted(set(each.aliases))),
            each.dropped,
        )
        for each in graph.datasets
    }
    transformations: dict[tuple[Column, Column, Name], tuple[Transformation, ...]] = {}
    for edge in graph.column_edges:
        ends = (edge.source, edge.target, edge.job)
        transformations[ends] = transformations.get(ends, ()) + edge.transformations
    in_order = sorted(
        transformations, key=lambda ends: (*column_order(ends[0]), *column_order(ends[1]), ends[2])
    )
    return Graph(
        jobs=tuple(sorted(set(map(_sorted_job, graph.jobs)), key=lambda job: (job.id, job.state))),
        datasets=tuple(sorted(datasets, key=lambda dataset: dataset.id)),
        edges=tuple(sorted(set(graph.edges))),
        column_edges=tuple(
            ColumnEdge(*ends, sorted_transformations(transformations[ends])) for ends in in_order
        ),
        warnings=tuple(sorted(set(graph.warnings))),
    )


def graph_document(graph: Graph) -> dict[str, object]:
    """Return the saved-graph format, ready for a JSON encoder."""
    return {"version": GRAPH_VERSION, **msgspec.to_builtins(graph)}


def graph_json(graph: Graph) -> str:
    """Return the saved graph as indented text. `json` takes ten times as long to indent a large one."""
    return msgspec.json.format(msgspec.json.encode(graph_document(graph))).decode()
