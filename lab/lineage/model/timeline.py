"""A history seen through a graph's names: what happened to each job and dataset, and when."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

import msgspec

from lab.lineage.model.events import Assertion
from lab.lineage.model.fold import executions, latest_run, run_order, schema_order
from lab.lineage.model.graph import Field, Name
from lab.lineage.model.history import History, Run
from lab.lineage.model.types import same_type

# A scheduler fills each run's dates into the same statement.
_DATES = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|'20\d{6}'")


class SchemaChange(msgspec.Struct, frozen=True):
    time_s: float
    dataset: Name
    run: Run | None
    removed: tuple[Field, ...]
    added: tuple[Field, ...]
    retyped: tuple[tuple[Field, Field], ...]

    @property
    def description(self) -> str:
        parts = [f"{field.name} removed" for field in self.removed]
        parts += [f"{new.name} changed from {old.type} to {new.type}" for old, new in self.retyped]
        return ", ".join(parts + [f"{field.name} added" for field in self.added])


class SqlChange(msgspec.Struct, frozen=True):
    run: Run
    before: str
    after: str


class Timeline:
    def __init__(
        self, history: History, job_name: Callable[[Name], Name], dataset_name: Callable[[Name], Name]
    ) -> None:
        self.newest_s = history.newest_s
        self._dataset_name = dataset_name
        self._runs: dict[Name, list[Run]] = defaultdict(list)
        self._touching: dict[Name, dict[Run, None]] = defaultdict(dict)
        for run in sorted((run for runs in history.runs.values() for run in runs.values()), key=_full_order):
            self._runs[job_name(run.job)].append(run)
            for use in run.uses:
                self._touching[dataset_name(use.dataset)][run] = None
        self._declared: dict[Name, list[tuple[float, tuple[Field, ...]]]] = defaultdict(list)
        for time_s, use in history.declarations:
            self._declared[dataset_name(use.dataset)].append((time_s, use.fields))
        self._assertions: dict[Name, dict[tuple[str, str], tuple[float, Assertion]]] = defaultdict(dict)
        for (name, _), (time_s, results) in sorted(history.assertions.items(), key=lambda item: item[1]):
            for result in sorted(results, key=lambda each: not each.success):
                self._assertions[dataset_name(name)][result.name, result.column] = (time_s, result)
        self._measured: dict[Name, list[tuple[float, int]]] = defaultdict(list)
        for name, time_s, rows in sorted(history.measured_rows):
            self._measured[dataset_name(name)].append((time_s, rows))
        self.job_owners = _latest(history.job_owners, job_name)
        self.dataset_owners = _latest(history.dataset_owners, dataset_name)
        self.producers = {job_name(job): producer for job, (_, producer) in history.producers.items()}

    def runs(self, job: Name) -> list[Run]:
        return [run for run in self._runs[job] if run.id]

    def error(self, run: Run) -> str:
        """Its own or, if it failed without one as Spark's actions do, its parent run's."""
        if run.error is None and run.parent and run.state == "FAILED":
            run = next((each for runs in self._runs.values() for each in runs if each.id == run.parent), run)
        return run.error[1] if run.error else ""

    def executions(self, job: Name) -> list[list[Run]]:
        return executions(self.runs(job))

    def latest_run(self, job: Name) -> Run | None:
        return latest_run(self.executions(job))

    def writes(self, dataset: Name) -> list[Run]:
        """The runs that had it as an output, whether or not they succeeded."""
        return [run for run in self._touching[dataset] if run.id and dataset in self.outputs(run)]

    def outputs(self, run: Run) -> set[Name]:
        return {self._dataset_name(use.dataset) for use in run.uses if use.direction == "output"}

    def rows(self, run: Run, dataset: Name | None = None) -> int | None:
        counts = [
            rows
            for name, (_, rows) in (run.rows or {}).items()
            if dataset in (None, self._dataset_name(name))
        ]
        return sum(counts) if counts else None

    def measured_rows(self, dataset: Name) -> list[tuple[float, int]]:
        return sorted(self._measured[dataset])

    def assertions(self, dataset: Name) -> list[tuple[float, Assertion]]:
        """The latest result of each."""
        return sorted(self._assertions[dataset].values())

    def last_written_s(self, dataset: Name) -> float | None:
        return max(filter(None, map(written_s, self.writes(dataset))), default=None)

    def schema_changes(self, dataset: Name) -> list[SchemaChange]:
        """Each reporter is compared with itself, since two engines seldom describe a dataset alike."""
        written: dict[Name | None, list[tuple[float, tuple[Field, ...], Run | None]]] = defaultdict(list)
        read: dict[Name | None, list[tuple[float, tuple[Field, ...], Run | None]]] = defaultdict(list)
        for run in self._touching[dataset]:
            for use, (first_s, _) in run.uses.items():
                if use.fields and self._dataset_name(use.dataset) == dataset:
                    (written if use.direction == "output" else read)[run.job].append(
                        (first_s, use.fields, run)
                    )
        for time_s, fields in self._declared[dataset]:
            if fields:
                written[None].append((time_s, fields, None))
        changes = []
        for reports in (written or read).values():
            reports.sort(key=lambda report: (report[0], schema_order(report[1])))
            for (_, before, _), (time_s, after, reporter) in pairwise(reports):
                if before is not after and any(difference := compare_fields(before, after)):
                    changes.append(SchemaChange(time_s, dataset, reporter, *difference))
        changes.sort(key=lambda change: (change.time_s, change.description, change.run is None))
        # Several reporters may each tell of the same change.
        return [next(same) for _, same in groupby(changes, key=lambda change: change.description)]

    def sql_changes(self, job: Name) -> Iterator[SqlChange]:
        """Between one execution and the next; an execution may hold several statements."""
        groups = ([(run.sql[1], run) for run in group if run.sql] for group in executions(self._runs[job]))
        for before, after in pairwise(filter(None, groups)):
            known = {_gist(query) for query, _ in before}
            if changed := next(((query, run) for query, run in after if _gist(query) not in known), None):
                kept = {_gist(query) for query, _ in after}
                replaced = next((query for query, _ in before if _gist(query) not in kept), "")
                yield SqlChange(changed[1], replaced, changed[0])


def written_s(run: Run) -> float | None:
    """When the run last delivered data: as it completed or, if it streams, at its last heartbeat."""
    if run.final and run.state == "COMPLETED":
        return run.final[0]
    if run.heartbeats_s and (run.streaming or (not run.processing and run.state == "RUNNING")):
        return min(run.heartbeats_s[-1], run.final[0]) if run.final else run.heartbeats_s[-1]
    return None


def compare_fields(
    before: tuple[Field, ...], after: tuple[Field, ...]
) -> tuple[tuple[Field, ...], tuple[Field, ...], tuple[tuple[Field, Field], ...]]:
    """The fields removed, added and given another type."""
    old, new = {field.name: field for field in before}, {field.name: field for field in after}
    kept = [(old[name], new[name]) for name in old if name in new]
    return (
        tuple(field for field in before if field.name not in new),
        tuple(field for field in after if field.name not in old),
        tuple((was, now) for was, now in kept if was.type and now.type and not same_type(was.type, now.type)),
    )


def _full_order(run: Run) -> tuple[tuple[float, str], Name]:
    return run_order(run), run.job


def _gist(query: str) -> str:
    return " ".join(_DATES.sub("?", query).split())


def _latest(
    owners: dict[Name, tuple[float, tuple[str, ...]]], resolve: Callable[[Name], Name]
) -> dict[Name, tuple[str, ...]]:
    return {resolve(name): names for name, (_, names) in sorted(owners.items(), key=lambda item: item[1])}
