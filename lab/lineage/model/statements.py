"""This module finds what each job states now, without superseded runs, snapshots and deleted facets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec

from lab.lineage.model.graph import Name
from lab.lineage.model.history import keep_latest
from lab.lineage.model.records import JobRun, Use
from lab.lineage.model.runs import Execution, current_executions
from lab.lineage.model.spelling import column_key
from lab.lineage.model.sql import sql_gist

Deletions = Mapping[tuple[Name, str], float]
# When each use was last said.
Uses = dict[Use, float]


def deletions_under(deletions: Deletions, resolve: Callable[[Name], Name]) -> Deletions:
    """Return the same deletions under the names that the graph uses."""
    in_order = sorted(deletions.items(), key=lambda item: item[1])
    return {(resolve(holder), facet): time_s for (holder, facet), time_s in in_order}


def is_deleted(deletions: Deletions, holder: Name, facet: str, said_s: float) -> bool:
    return bool(deletions) and said_s <= deletions.get((holder, facet), -1)


def all_uses(runs: Iterable[JobRun]) -> Uses:
    uses: Uses = {}
    for run in runs:
        for use, (_, last_s) in run.uses.items():
            if last_s > uses.get(use, -1):
                uses[use] = last_s
    return uses


def stated_uses(executions: Iterable[Execution], *, all_runs: bool = False) -> Uses:
    uses: Uses = {}
    runs = [run for execution in executions for run in execution]
    for run in runs:
        since_s = {} if all_runs else run.snapshots_s or {}
        own = {use: last_s for use, (_, last_s) in run.uses.items() if last_s >= since_s.get(use.role, 0)}
        for use, last_s in _with_explicit_first(own):
            keep_latest(uses, use, last_s)
    # One run's `lineage` facet says nothing of what another run put into the same dataset.
    if paired := {use.dataset for use in uses if use.role == "explicit"}:
        for run in runs:
            for target in (run.outputs & paired) - {
                use.dataset for use in run.uses if use.role == "explicit"
            }:
                uses[Use(target, "explicit", sources=tuple(run.inputs))] = run.last_s
    return uses


def _with_explicit_first(uses: Uses) -> Iterator[tuple[Use, float]]:
    """Where one event describes a column in both facets, `lineage` counts and `columnLineage` does not."""
    explicit = {
        (use.dataset, time_s, column_key(each.field))
        for use, time_s in uses.items()
        if use.role == "explicit"
        for each in use.derivations
        if each.field
    }
    for use, time_s in uses.items():
        if explicit and use.role == "output":
            rest = (
                each
                for each in use.derivations
                if (use.dataset, time_s, column_key(each.field or "")) not in explicit
            )
            use = msgspec.structs.replace(use, derivations=frozenset(rest))
        yield use, time_s


def before_job_event(executions: list[Execution], current: list[Execution]) -> list[Execution]:
    """If a job event gave the job its edges, return the executions that stood before it, newest last."""
    declared = current[0][0]
    if declared.id:
        return []
    earlier = executions[: next(place for place, group in enumerate(executions) if group[0] is declared)]
    ran = current_executions([group for group in earlier if group[0].id])
    since_s = ran[0][0].first_s if ran else 0
    return sorted(
        (*ran, *(group for group in earlier if not group[0].id and group[0].first_s >= since_s)),
        key=lambda group: group[0].first_s,
    )


def with_earlier_columns(uses: Uses, declared: JobRun, earlier: list[Execution]) -> Uses:
    """Keep the column lineage of outputs for which a job event gives none, unless its SQL is another."""
    ran = {sql_gist(query) for query in current_sql(declared.job, earlier, {})}
    if declared.sql and ran and sql_gist(declared.sql[1]) not in ran:
        return uses
    silent = declared.outputs - {use.dataset for use in uses if use.derivations and use.role != "input"}
    kept = dict(uses)
    for execution in reversed(earlier):
        before = stated_uses([execution])
        gone = {use.dataset for use in before if use.role == "input"} - declared.inputs
        found = [use for use in before if use.role != "input" and use.dataset in silent and use.derivations]
        for use in found:
            entries = (each for each in use.derivations if not each.source or each.source.dataset not in gone)
            kept[Use(use.dataset, "output", derivations=frozenset(entries))] = before[use]
        if not execution[0].id:
            silent -= {use.dataset for use in found}
    return kept


def current_sql(job: Name, executions: list[Execution], deletions: Deletions) -> tuple[str, ...]:
    """Return the statements of the newest of these executions that has any."""
    for execution in reversed(executions):
        if said := [run.sql for run in execution if run.sql]:
            return tuple(query for time_s, query in said if not is_deleted(deletions, job, "sql", time_s))
    return ()


def declared_uses(declarations: Iterable[tuple[float, Use]]) -> Iterator[tuple[Use, float]]:
    """Yield what dataset events say now: each dataset's newest lineage, rename and warnings."""
    newest: dict[tuple[Name, str], float] = defaultdict(float)
    parts = [(time_s, *part) for time_s, use in declarations for part in _parts(use)]
    for time_s, kind, use in parts:
        newest[use.dataset, kind] = max(time_s, newest[use.dataset, kind])
    return _with_explicit_first(
        {use: time_s for time_s, kind, use in parts if time_s == newest[use.dataset, kind]}
    )


def _parts(use: Use) -> Iterator[tuple[str, Use]]:
    """Split a use by facet, since a dataset event replaces only the facets that it has."""
    if use.role == "explicit" or use.derivations:
        yield "lineage", msgspec.structs.replace(use, previous=None)
    if use.previous:
        yield "rename", Use(use.dataset, "output", previous=use.previous)
    if use.warnings or use.derivations or use.previous:
        yield "warnings", Use(use.dataset, "output", warnings=use.warnings)
