"""This module takes from the events what the graph does not hold: each run's SQL, and the order of columns.

Marquez's graph is read beside its events, so every store gives the same evidence. A saved graph has less.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lab.lineage.model.gaps import columns_to_explain
from lab.lineage.model.graph import Job, Name
from lab.lineage.model.history import History, keep_latest
from lab.lineage.model.index import Index
from lab.lineage.model.records import JobRun
from lab.lineage.model.renames import Rename, renamed
from lab.lineage.model.runs import Runs
from lab.lineage.model.spelling import unquoted
from lab.lineage.model.sql import sql_gist
from lab.lineage.model.statements import is_deleted

_SYNONYMS = {
    "postgresql": "postgres",
    "databricks": "spark",
    "sqlserver": "tsql",
    "mssql": "tsql",
    "awsathena": "athena",
}
_FILE_STORES = {"file", "s3", "s3a", "gs", "hdfs", "abfss", "wasbs", "dbfs"}


class Script(NamedTuple):
    """In a `program`, code around the SQL can define temporary views, and change a query's result."""

    text: str
    dialect: str
    program: bool


class Work(NamedTuple):
    """This is the SQL of one run, with the datasets that the run says it filled from others."""

    scripts: frozenset[Script]
    outputs: frozenset[Name]


class Evidence:
    def __init__(self, index: Index, history: History, renames: Sequence[Rename], *, all_runs: bool) -> None:
        self._index, self._history, self._renames, self._all_runs = index, history, renames, all_runs
        self._runs = Runs(history, lambda name: renamed(name, renames))
        self._scripts: dict[Script, Script] = {}
        latest: dict[tuple[Name, Name | None, str], tuple[float, tuple[str, ...]]] = {}
        said = [(None, use, time_s) for time_s, use in history.declarations]
        runs = (run for runs in self._runs.by_job.values() for run in runs)
        for job, use, time_s in (
            *said,
            *((run.job, use, run.uses[use][1]) for run in runs for use in run.uses),
        ):
            if use.order:
                keep_latest(latest, (use.dataset, job, use.role), (time_s, use.order))
        self._orders: dict[Name, set[tuple[str, ...]]] = defaultdict(set)
        for (dataset, _, _), (_, order) in latest.items():
            self._orders[self._main(dataset)].add(tuple(columns_to_explain(map(unquoted, order), ())))

    def order(self, dataset: Name) -> tuple[str, ...]:
        """Return the fields in their order, if all the jobs that report the whole schema agree on it."""
        fields = sorted(columns_to_explain(self._index.types(dataset), ()))
        orders = [order for order in self._orders[dataset] if sorted(order) == fields]
        return orders[0] if len(orders) == 1 else ()

    def work(self, job: Job) -> set[Work]:
        """Return what the job's runs that count have done."""
        name = next((each for each in job.names_in_events if each in self._runs.by_job), None)
        if name is None:
            return {self._saved(job, job.sql or ())}
        groups = self._runs.executions(name) if self._all_runs else self._runs.current(name)
        works = {self._work(job, run) for group in groups for run in group}
        # A saved graph that is read beside the events may hold other SQL for the same job.
        known = {_gist(script.text) for work in works for script in work.scripts}
        return works | {self._saved(job, [text for text in job.sql or () if _gist(text) not in known])}

    def _saved(self, job: Job, texts: Iterable[str]) -> Work:
        # A graph that was saved with --sql has been through this, with more evidence than is left.
        is_program = self._store(job) in _FILE_STORES
        unread = () if job.derived else texts
        scripts = frozenset(Script(text, self._dialect(job, text, "", ""), is_program) for text in unread)
        return Work(scripts, frozenset(self._index.targets[job.id] if scripts else ()))

    def _work(self, job: Job, run: JobRun) -> Work:
        is_void = run.sql and is_deleted(self._history.job_deletions, run.job, "sql", run.sql[0])
        queries = set() if is_void else set(run.queries)
        if not run.id and not queries:
            queries = {(text, "") for text in job.sql or ()}
        scripts = (
            Script(text, self._dialect(job, text, dialect, run.integration), run.integration == "SPARK")
            for text, dialect in sorted(queries)
        )
        moves_data = run.inputs or queries or any(use.derivations for use in run.uses)
        outputs = frozenset(map(self._main, run.outputs if moves_data else ()))
        # A scheduler fills each run's dates into the same statement, which is then read once.
        alike = (self._scripts.setdefault(each._replace(text=_gist(each.text)), each) for each in scripts)
        return Work(frozenset(alike), outputs)

    def _dialect(self, job: Job, text: str, stated: str, integration: str) -> str:
        name = stated or (integration.lower() if integration in ("SPARK", "FLINK") else self._store(job))
        # What Spark takes for a text in double quotes is a column to the other engines that write files.
        if name in _FILE_STORES and not integration and '"' not in text:
            return "spark"
        return _SYNONYMS.get(name, name)

    def _store(self, job: Job) -> str:
        return self._index.targets[job.id][0].namespace.partition(":")[0].lower()

    def _main(self, name: Name) -> Name:
        return self._index.main(renamed(name, self._renames))


def _gist(text: str) -> str:
    """A line's end closes a comment, so lines stay apart."""
    return "\n".join(map(sql_gist, text.splitlines()))
