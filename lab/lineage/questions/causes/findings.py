"""This module defines a finding and its rank, and what the examinations of jobs and datasets share."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import Node
from lab.lineage.model.records import JobRun
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.causes.cycles import Cycles
from lab.lineage.wording import count, moment

Kind = Literal[
    "dropped",
    "failed_run",
    "stopped_run",
    "silent_run",
    "schema_change",
    "failed_assertion",
    "sql_change",
    "stale",
    "row_count",
    "duration",
]
# A `secondary` finding is probably the effect of another of its rank. A `warning` and a `harmless` one
# come after all others.
Weight = Literal["full", "secondary", "warning", "harmless"]

EVIDENCE_LINES = 12
# What breaks a pipeline outright comes before what may have, and symptoms come last.
_RANKS: dict[Kind | Weight, int] = {
    "dropped": 0,
    "failed_run": 1,
    "stopped_run": 1,
    "silent_run": 1,
    "schema_change": 2,
    "sql_change": 3,
    "failed_assertion": 4,
    "row_count": 5,
    "stale": 5,
    "duration": 6,
    "warning": 7,
    "harmless": 8,
}


class Finding(msgspec.Struct, frozen=True):
    """`distance` is the number of jobs between the node and the dataset in question."""

    kind: Kind
    node: Node
    summary: str
    evidence: tuple[str, ...]
    time_s: float
    distance: int = 0
    owners: tuple[str, ...] = ()
    weight: Weight = "full"
    # The run whose end it reports, if any.
    run_id: str = ""


def rank(finding: Finding) -> tuple[int, bool]:
    return _RANKS.get(finding.weight, _RANKS[finding.kind]), finding.weight == "secondary"


def node_of(kind: Literal["job", "dataset"], name: Name) -> Node:
    return Node(kind, name.namespace, name.name)


def clipped(lines: Sequence[str]) -> tuple[str, ...]:
    more = [f"and {count(len(lines) - EVIDENCE_LINES, 'more line')}"] if len(lines) > EVIDENCE_LINES else []
    return (*lines[:EVIDENCE_LINES], *more)


def completed_s(run: JobRun) -> float:
    return run.final[0] if run.final and run.state == "COMPLETED" else 0.0


class Inquiry:
    """An inquiry holds the dataset in question, those upstream of it, and the time to judge by."""

    def __init__(self, lineage: Lineage, asked: Name, datasets: frozenset[Name], cycles: Cycles) -> None:
        self.lineage = lineage
        self.index = lineage.index
        self.timeline = lineage.require_timeline("`lab why`")
        self.asked = asked
        self.datasets = datasets
        # An old file of events is judged as of its last event, or everything in it would be overdue.
        self.now_s = self.timeline.newest_s if lineage.at_s is None else lineage.at_s
        self.recent_s = self.news_since_s(asked)
        self._cycles = cycles

    def news_since_s(self, dataset: Name) -> float:
        """A change is old news once the dataset has been written twice since."""
        writes = sorted(run.written_s for run in self.timeline.writes(dataset) if run.written_s)
        return writes[-2] if len(writes) > 1 else 0.0

    def job_of(self, run: JobRun) -> Name:
        return self.timeline.job_name(run.job)

    def reporter(self, run: JobRun | None) -> str:
        return self.index.job_label(self.job_of(run)) if run else "a dataset event"

    def unread_input(self, job: Name, since_s: float) -> str | None:
        """Describe data that has come since. A heartbeat is no sign of any, so look through streams."""
        waiting, seen = list(self.index.sources[job]), {*self.index.sources[job]}
        while waiting:
            dataset = waiting.pop()
            for writer in self.index.producers[dataset]:
                runs = [run for run in self.timeline.writes(dataset) if self.job_of(run) == writer]
                arrival_s = max((completed_s(run) for run in runs if not run.streaming), default=0)
                # In a cycle, one of the jobs always ran last.
                if arrival_s > since_s and not self._cycles.feeds_back(job, writer):
                    who = self.index.job_label(writer)
                    return f"{who} wrote {self.index.label(dataset)} after that, at {moment(arrival_s)}"
                if any(run.streaming for run in runs[-1:]):
                    waiting += [name for name in self.index.sources[writer] if name not in seen]
                    seen.update(self.index.sources[writer])
        return None
