"""Of the events, a record is kept for each run, and for what it said of each dataset."""

from typing import Literal

import msgspec

from lab.lineage.model.events import UNKNOWN_TIME
from lab.lineage.model.facets import Assertion, Derivation
from lab.lineage.model.graph import Field, Name, RunState

# `explicit` is the target of an entry in a `lineage` facet, which the event need not list as an output.
Role = Literal["input", "output", "explicit"]
Final = tuple[float, RunState]
MOST_QUERIES = 100


class Use(msgspec.Struct, frozen=True, eq=False, gc=False):
    """A use is what one event said of one dataset. Runs share equal ones, which compare by identity."""

    dataset: Name
    role: Role
    fields: tuple[Field, ...] = ()
    derivations: frozenset[Derivation] = frozenset()
    symlinks: tuple[Name, ...] = ()
    # The value of the lifecycle facet and, for RENAME, the name before it.
    change: str = ""
    previous: Name | None = None
    is_view: bool = False
    # Of an explicit entry: the datasets that feed it, and whether the job's other inputs may as well.
    sources: tuple[Name, ...] = ()
    open_ended: bool = False
    warnings: tuple[str, ...] = ()
    # The names of the fields in the schema's own order, on which SQL's `*` and INSERT depend.
    order: tuple[str, ...] = ()


class JobRun(msgspec.Struct, eq=False, gc=False):
    """This is one run of a job. A job event, which has no run, is kept as one with an empty id."""

    job: Name
    id: str
    first_s: float
    last_s: float
    parent: str = ""
    parent_job: Name | None = None
    root: str = ""
    sent_start: bool = False
    final: Final | None = None
    # The ancestor whose end settled it, if it sent no final event of its own.
    ended_by: "JobRun | None" = None
    processing: str = ""
    integration: str = ""
    heartbeats_s: tuple[float, ...] = ()
    error: tuple[float, str] | None = None
    sql: tuple[float, str] | None = None
    # Each text of SQL that it sent, with its dialect. One more than the most that are read is kept.
    queries: frozenset[tuple[str, str]] = frozenset()
    # When each was first and last said.
    uses: dict[Use, tuple[float, float]] = {}
    # When a complete snapshot last stated the datasets of each role.
    snapshots_s: dict[Role, float] | None = None
    rows: dict[Name, tuple[float, int]] | None = None
    assertions: dict[Name, tuple[float, tuple[Assertion, ...]]] | None = None
    warnings: frozenset[str] = frozenset()

    @property
    def started(self) -> bool:
        return self.sent_start or bool(self.heartbeats_s)

    @property
    def state(self) -> RunState:
        return self.final[1] if self.final else "RUNNING" if self.started else "UNKNOWN"

    @property
    def streaming(self) -> bool:
        return self.processing in ("STREAMING", "SERVICE")

    @property
    def ended_s(self) -> float:
        """Return when it sent its final event or, without one, when it was last heard from."""
        return min(self.final[0], self.last_s) if self.final else self.last_s

    @property
    def duration_s(self) -> float | None:
        if self.final and self.started and self.first_s != UNKNOWN_TIME:
            return self.final[0] - self.first_s
        return None

    @property
    def written_s(self) -> float | None:
        """Return when it last delivered data: as it completed or, if it streams, at its last heartbeat."""
        if self.final and self.state == "COMPLETED":
            return self.final[0]
        if self.heartbeats_s and (self.streaming or (not self.processing and self.state == "RUNNING")):
            return min(self.heartbeats_s[-1], self.final[0]) if self.final else self.heartbeats_s[-1]
        return None

    @property
    def inputs(self) -> frozenset[Name]:
        return frozenset(use.dataset for use in self.uses if use.role == "input")

    @property
    def outputs(self) -> frozenset[Name]:
        return frozenset(use.dataset for use in self.uses if use.role != "input")


def run_order(run: JobRun) -> tuple[float, str, Name]:
    return run.first_s, run.id, run.job
