"""Remember what earlier events have said, as far as later ones need it. No value changes once made."""

from collections.abc import Container
from datetime import datetime

import msgspec

from lab.journal.documents import SIDES, Document, name_of, objects_at, parent_facet, text_at, type_of
from lab.lineage.model.graph import Name, RunState

FINAL_STATES: dict[str, RunState] = {"COMPLETE": "COMPLETED", "FAIL": "FAILED", "ABORT": "ABORTED"}

# Pairs of "inputs" or "outputs" and a dataset.
Edges = frozenset[tuple[str, Name]]


def edges_of(event: Document) -> Edges:
    return frozenset((side, name_of(dataset)) for side in SIDES for dataset in objects_at(event, side))


class SeenRun(msgspec.Struct, frozen=True):
    """`event` holds all that the run has said; once it has ended, under its final type and time."""

    event: Document
    first_time: datetime
    first_sequence: int
    flink_job_id: str | None
    event_count: int

    @property
    def id(self) -> str:
        return str(self.event["run"]["runId"])

    @property
    def job(self) -> Name:
        return name_of(self.event["job"])

    @property
    def key(self) -> tuple[Name, str]:
        return self.job, self.id

    @property
    def parent_id(self) -> str | None:
        return text_at(parent_facet(self.event), "run", "runId")

    @property
    def execution(self) -> str:
        """A job's runs under one parent run count as one."""
        return self.parent_id or self.id

    @property
    def ended(self) -> bool:
        return type_of(self.event) in FINAL_STATES

    @property
    def state(self) -> RunState:
        return FINAL_STATES.get(type_of(self.event), "RUNNING")

    @property
    def streaming(self) -> bool:
        kind = text_at(self.event, "job", "facets", "jobType", "processingType")
        return (kind or "").upper() == "STREAMING"


class Execution(msgspec.Struct, frozen=True):
    """A run, the runs of one job under one parent run, or a job event, whose ids are empty."""

    id: str
    # The start and the id of its latest run.
    latest: tuple[datetime, str]
    edges: Edges

    @property
    def run_id(self) -> str:
        return self.latest[1]


class CurrentEdges(msgspec.Struct, frozen=True):
    """This holds a job as the backend names it, and the executions that give it its edges, oldest first."""

    job: Document
    executions: tuple[Execution, ...] = ()
    # The latest run that has replaced the edges of those before it.
    since: tuple[datetime, str] | None = None

    @property
    def edges(self) -> Edges:
        return frozenset().union(*(each.edges for each in self.executions))


class Described(msgspec.Struct, frozen=True):
    """This holds a dataset's facets, its last writer, and the runs whose column edges await its fields."""

    facets: Document = {}
    schema_is_written: bool = False
    writer: tuple[Name, str] | None = None
    awaited_by: tuple[tuple[Name, str], ...] = ()


class Memory(msgspec.Struct):
    runs: dict[tuple[Name, str], SeenRun] = {}
    flink_jobs: dict[str, tuple[Name, str]] = {}
    # The rest is kept by the backend, about what it has been told.
    jobs: dict[Name, CurrentEdges] = {}
    # Per job, the facets that hold its job events since its last run event.
    job_events: dict[Name, Document] = {}
    datasets: dict[Name, Described] = {}
    # Per run id and output, the forms in which the backend was told it: each is a version there.
    versions: dict[tuple[str, Name], frozenset[bytes]] = {}

    def update(self, learned: "Memory") -> None:
        for table in self.__struct_fields__:
            getattr(self, table).update(getattr(learned, table))

    def forget_runs(self, kept: Container[int]) -> None:
        """Forget each run whose first event is not among `kept`, unless a job or dataset refers to it."""
        used = {(job, each.run_id) for job, edges in self.jobs.items() for each in edges.executions}
        used.update(key for dataset in self.datasets.values() for key in dataset.awaited_by)
        self.runs = {key: run for key, run in self.runs.items() if run.first_sequence in kept or key in used}
        self.flink_jobs = {job_id: key for job_id, key in self.flink_jobs.items() if key in self.runs}
        ids = {run_id for _, run_id in self.runs}
        self.versions = {key: forms for key, forms in self.versions.items() if key[0] in ids}
