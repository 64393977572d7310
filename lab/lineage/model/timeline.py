"""A timeline tells what happened to each job and dataset, and when, under the names of a graph."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import groupby, pairwise

import msgspec

from lab.lineage.model.facets import Assertion
from lab.lineage.model.graph import Field, Name
from lab.lineage.model.history import History
from lab.lineage.model.lifecycle import (
    LifecycleChange,
    Report,
    all_reports,
    change_order,
    is_undone,
    is_write,
    lifecycle_changes,
)
from lab.lineage.model.records import JobRun, run_order
from lab.lineage.model.runs import Execution, Runs, not_retried
from lab.lineage.model.schemas import schema_order
from lab.lineage.model.spelling import column_key, unquoted_fields
from lab.lineage.model.sql import sql_gist
from lab.lineage.model.statements import Deletions, deletions_under, is_deleted
from lab.lineage.model.types import same_type


class SchemaChange(msgspec.Struct, frozen=True):
    time_s: float
    dataset: Name
    run: JobRun | None
    removed: tuple[Field, ...]
    added: tuple[Field, ...]
    retyped: tuple[tuple[Field, Field], ...]

    @property
    def description(self) -> str:
        parts = [f"{field.name} removed" for field in self.removed]
        parts += [f"{new.name} changed from {old.type} to {new.type}" for old, new in self.retyped]
        return ", ".join(parts + [f"{field.name} added" for field in self.added])


class SqlChange(msgspec.Struct, frozen=True):
    run: JobRun
    before: str
    after: str


class AssertionResult(msgspec.Struct, frozen=True):
    """A result with no run was reported by a dataset event."""

    time_s: float
    assertion: Assertion
    run: JobRun | None


class Timeline:
    def __init__(
        self, history: History, job_name: Callable[[Name], Name], dataset_name: Callable[[Name], Name]
    ) -> None:
        self.newest_s = history.newest_s
        self.relations = Runs(history, job_name)
        self.job_name = job_name
        self._dataset_name = dataset_name
        self._reports: dict[Name, list[Report]] = defaultdict(list)
        self._changes: dict[Name, list[LifecycleChange]] = defaultdict(list)
        self._renamed_from: dict[Name, list[LifecycleChange]] = defaultdict(list)
        self._writes: dict[Name, list[JobRun]] = {}
        # The page asks for every node's history, and a table may have thousands of writers.
        self.schema_changes, self.sql_changes = cache(self._schema_changes), cache(self._sql_changes)
        reports = list(all_reports(history, self.relations))
        for report in reports:
            self._reports[dataset_name(report.use.dataset)].append(report)
        for change in sorted(lifecycle_changes(reports), key=change_order):
            name, successor = (
                dataset_name(change.dataset),
                change.successor and dataset_name(change.successor),
            )
            if name != successor:
                change = msgspec.structs.replace(change, dataset=name, successor=successor)
                self._changes[name].append(change)
                if successor:
                    self._renamed_from[successor].append(change)
        self._declared: dict[Name, list[AssertionResult]] = defaultdict(list)
        for name, (time_s, results) in history.declared_assertions.items():
            self._declared[dataset_name(name)] += [AssertionResult(time_s, each, None) for each in results]
        runs = (run for each in self.relations.by_job.values() for run in each)
        self._tested = {dataset_name(name) for run in runs for name in run.assertions or ()}
        self._measured: dict[Name, list[tuple[float, int]]] = defaultdict(list)
        for name, time_s, rows in sorted(history.measured_rows):
            self._measured[dataset_name(name)].append((time_s, rows))
        self._deletions = deletions_under(history.dataset_deletions, dataset_name)
        self.job_owners = _owners(
            history.job_owners, job_name, deletions_under(history.job_deletions, job_name)
        )
        self.dataset_owners = _owners(history.dataset_owners, dataset_name, self._deletions)
        self.producers = {job_name(job): producer for job, (_, producer) in history.producers.items()}

    def runs(self, job: Name) -> list[JobRun]:
        return [run for run in self.relations.by_job.get(job, ()) if run.id]

    def error(self, run: JobRun) -> str:
        """Return the run's error or, if it failed without one as Spark's actions do, an ancestor's."""
        failed = (each for each in self.relations.ancestors(run) if each.state == run.state == "FAILED")
        error = run.error or next((each.error for each in failed if each.error), None)
        return error[1] if error else ""

    def executions(self, job: Name) -> list[Execution]:
        return [group for group in self.relations.executions(job) if group[0].id]

    def latest_run(self, job: Name) -> JobRun | None:
        return self.relations.latest(job)

    def writes(self, dataset: Name) -> list[JobRun]:
        """Return the runs that set out to write it, whether or not they succeeded. A drop is no write."""
        if dataset not in self._writes:
            runs = {each.run for each in self._reports[dataset] if each.run and is_write(each.use, each.run)}
            self._writes[dataset] = sorted((run for run in runs if run.id), key=run_order)
        return self._writes[dataset]

    def outputs(self, run: JobRun) -> set[Name]:
        return set(map(self._dataset_name, run.outputs))

    def rows(self, run: JobRun, dataset: Name | None = None) -> int | None:
        counts = [
            rows
            for name, (_, rows) in (run.rows or {}).items()
            if dataset in (None, self._dataset_name(name))
        ]
        return sum(counts) if counts else None

    def measured_rows(self, dataset: Name) -> list[tuple[float, int]]:
        return [
            (time_s, rows)
            for time_s, rows in self._measured[dataset]
            if not is_deleted(self._deletions, dataset, "dataQualityMetrics", time_s)
        ]

    def assertions(self, dataset: Name) -> list[AssertionResult]:
        """Return each job's last results, and the newest dataset event's. No job speaks for another."""
        results = list(self._declared[dataset])
        reports = self._reports[dataset] if dataset in self._tested else ()
        for job in {self.job_name(each.run.job) for each in reports if each.run}:
            for execution in reversed(self.relations.executions(job)):
                if any(dataset in map(self._dataset_name, run.assertions or ()) for run in execution):
                    results += self._assertions_in(execution, dataset)
                    break
        results.sort(key=lambda each: (each.time_s, each.assertion, run_order(each.run) if each.run else ()))
        return [
            each
            for each in results
            if not is_deleted(self._deletions, dataset, "dataQualityAssertions", each.time_s)
        ]

    def _assertions_in(self, execution: Execution, dataset: Name) -> list[AssertionResult]:
        by_test: dict[tuple[str, str], list[tuple[float, Assertion, JobRun]]] = defaultdict(list)
        for run in execution:
            for name, (time_s, results) in (run.assertions or {}).items():
                for each in results if self._dataset_name(name) == dataset else ():
                    by_test[each.name, each.column].append((time_s, each, run))
        found = []
        for tries in by_test.values():
            runs = [run for _, _, run in tries]
            standing = set(not_retried(runs, runs))
            found += [AssertionResult(*each) for each in tries if each[2] in standing]
        return found

    def lifecycle(self, dataset: Name) -> list[LifecycleChange]:
        """Return the dataset's drops and truncations, and renames from it or to it, oldest first."""
        changes = sorted((*self._changes[dataset], *self._renamed_from[dataset]), key=change_order)
        # A run may tell of one change in several events.
        last = {
            (each.change, each.run or each.time_s, each.dataset, each.successor): each for each in changes
        }
        return sorted(last.values(), key=change_order)

    def removal(self, dataset: Name) -> LifecycleChange | None:
        """Find the drop, rename or truncation that took its data, unless it was made or filled again."""
        changes = self._changes[dataset]
        newest = {change.change: change for change in changes}
        found = (newest[kind] for kind in ("DROP", "RENAME", "TRUNCATE") if kind in newest)
        return next((each for each in found if not is_undone(each, self._reports[dataset])), None)

    def last_written_s(self, dataset: Name) -> float | None:
        """Return when data last arrived. Data that came by a rename keeps its age, if that is known."""
        until_s, renamed_s = float("inf"), None
        while True:
            renames = [each for each in self._renamed_from[dataset] if each.time_s < until_s]
            renamers = {each.run for each in self._renamed_from[dataset]}
            times_s = (run.written_s for run in self.writes(dataset) if run not in renamers)
            written_s = max((each for each in times_s if each and each <= until_s), default=None)
            if not renames or (written_s and written_s >= renames[-1].time_s):
                return written_s or renamed_s
            dataset, until_s = renames[-1].dataset, renames[-1].time_s
            renamed_s = until_s

    def _schema_changes(self, dataset: Name) -> list[SchemaChange]:
        """Each reporter is compared with itself, since two engines seldom describe a dataset alike."""
        written: dict[Name | None, list[tuple[float, tuple[Field, ...], JobRun | None]]] = defaultdict(list)
        read: dict[Name | None, list[tuple[float, tuple[Field, ...], JobRun | None]]] = defaultdict(list)
        for report in self._reports[dataset]:
            if (use := report.use).fields:
                run = report.run
                first_s = run.uses[use][0] if run else report.time_s
                (read if use.role == "input" else written)[run.job if run else None].append(
                    (first_s, use.fields, run)
                )
        changes = []
        for reports in (written or read).values():
            reports.sort(key=lambda each: (each[0], schema_order(each[1]), each[2].id if each[2] else ""))
            for (_, before, _), (time_s, after, reporter) in pairwise(reports):
                if before is not after and any(difference := compare_fields(before, after)):
                    changes.append(SchemaChange(time_s, dataset, reporter, *difference))
        changes.sort(
            key=lambda each: (each.time_s, each.description, not each.run, each.run and run_order(each.run))
        )
        # Several reporters may each tell of the same change.
        return [next(same) for _, same in groupby(changes, key=lambda change: change.description)]

    def _sql_changes(self, job: Name) -> list[SqlChange]:
        """Compare each execution with the next. An execution may hold several statements."""
        groups = ([(run.sql[1], run) for run in group if run.sql] for group in self.relations.executions(job))
        changes = []
        for before, after in pairwise(filter(None, groups)):
            known = {sql_gist(query) for query, _ in before}
            if changed := next(((query, run) for query, run in after if sql_gist(query) not in known), None):
                kept = {sql_gist(query) for query, _ in after}
                replaced = next((query for query, _ in before if sql_gist(query) not in kept), "")
                changes.append(SqlChange(changed[1], replaced, changed[0]))
        return changes


def compare_fields(
    before: tuple[Field, ...], after: tuple[Field, ...]
) -> tuple[tuple[Field, ...], tuple[Field, ...], tuple[tuple[Field, Field], ...]]:
    """Return the fields removed, added and given another type. Quotes and letter case are no change."""
    old, new = ({field.name: field for field in unquoted_fields(fields)} for fields in (before, after))
    respelled = {column_key(name): name for name in new if name not in old}
    heirs = {name: name if name in new else respelled.pop(column_key(name), "") for name in old}
    kept = [(old[name], new[heir]) for name, heir in heirs.items() if heir]
    inherited = set(heirs.values())
    return (
        tuple(old[name] for name, heir in heirs.items() if not heir),
        tuple(field for name, field in new.items() if name not in inherited),
        tuple((was, now) for was, now in kept if was.type and now.type and not same_type(was.type, now.type)),
    )


def _owners(
    owners: dict[Name, tuple[float, tuple[str, ...]]], resolve: Callable[[Name], Name], deletions: Deletions
) -> dict[Name, tuple[str, ...]]:
    return {
        resolve(name): names
        for name, (time_s, names) in sorted(owners.items(), key=lambda item: item[1])
        if not is_deleted(deletions, resolve(name), "ownership", time_s)
    }
