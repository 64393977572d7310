"""`lab history` tells what happened to one job, dataset or column over time."""

from typing import Literal

import msgspec

from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Name, RunState
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.model.sql import sql_difference
from lab.lineage.model.timeline import SchemaChange


class PastRun(msgspec.Struct, frozen=True):
    job: Name
    run_id: str
    state: RunState
    started_s: float
    ended_s: float | None
    duration_s: float | None
    rows: int | None
    error: str | None


class PastChange(msgspec.Struct, frozen=True):
    time_s: float
    kind: Literal["schema", "sql", "lifecycle"]
    summary: str
    details: tuple[str, ...] = ()


class NodeHistory(msgspec.Struct, frozen=True):
    """`measures` are the row counts of quality reports, where `runs` hold the rows that each wrote."""

    node: Node
    owners: tuple[str, ...]
    runs: tuple[PastRun, ...]
    changes: tuple[PastChange, ...]
    measures: tuple[tuple[float, int], ...]
    # How many earlier runs, changes and measures are left out.
    omitted: int = 0

    def latest(self, limit: int) -> "NodeHistory":
        """Keep the last `limit` entries of each list."""
        omitted = sum(max(len(each) - limit, 0) for each in (self.runs, self.changes, self.measures))
        runs, changes, measures = self.runs[-limit:], self.changes[-limit:], self.measures[-limit:]
        return NodeHistory(self.node, self.owners, runs, changes, measures, omitted)


def history_of(lineage: Lineage, node: Node) -> NodeHistory:
    timeline, index = lineage.require_timeline("`lab history`"), lineage.index
    is_job = node.kind == "job"
    runs = timeline.runs(node.id) if is_job else timeline.writes(node.id)
    datasets = sorted({name for run in runs for name in timeline.outputs(run)}) if is_job else [node.id]
    own_runs = set(runs)
    changes = [
        PastChange(change.time_s, "schema", f"schema of {index.label(dataset)}: {change.description}")
        for dataset in datasets
        for change in timeline.schema_changes(dataset)
        if (change.run in own_runs if is_job else _touches(change, node.field))
    ]
    lifecycle = {change: None for dataset in datasets for change in timeline.lifecycle(dataset)}
    for change in (each for each in lifecycle if each.run in own_runs or not is_job):
        what = change.description(index.label)
        by = f" by {index.job_label(timeline.job_name(change.run.job))}" if change.run and not is_job else ""
        changes.append(PastChange(change.time_s, "lifecycle", f"{index.label(change.dataset)} {what}{by}"))
    for job in [node.id] if is_job else sorted({timeline.job_name(run.job) for run in runs}):
        changes += [
            PastChange(
                each.run.first_s,
                "sql",
                f"SQL of {index.job_label(job)}",
                tuple(sql_difference(each.before, each.after)),
            )
            for each in timeline.sql_changes(job)
        ]
    past_runs = tuple(
        PastRun(
            timeline.job_name(run.job),
            run.id,
            run.state,
            run.first_s,
            run.final[0] if run.final else None,
            run.duration_s,
            timeline.rows(run, None if is_job else node.id),
            timeline.error(run) or None,
        )
        for run in runs
    )
    return NodeHistory(
        node,
        lineage.job_owners(node.id) if is_job else lineage.dataset_owners(node.id),
        past_runs,
        tuple(sorted(changes, key=lambda change: change.time_s)),
        () if is_job else tuple(timeline.measured_rows(node.id)),
    )


def _touches(change: SchemaChange, field: str | None) -> bool:
    changed = (*change.removed, *change.added, *(new for _, new in change.retyped))
    return any(overlaps(each.name, field) for each in changed)
