"""The fold turns events into the graph that they describe."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from lab.lineage.model.aliases import Aliases, joined_names, moved
from lab.lineage.model.events import Event
from lab.lineage.model.graph import (
    Column,
    ColumnEdge,
    Dataset,
    Edge,
    Flow,
    FlowKind,
    Graph,
    Job,
    Name,
    sorted_graph,
    stand_in,
)
from lab.lineage.model.history import History, keep_latest
from lab.lineage.model.inner_queries import is_inner_query
from lab.lineage.model.lifecycle import Report, all_reports, change_order, is_undone, lifecycle_changes
from lab.lineage.model.records import JobRun, Use
from lab.lineage.model.runs import Runs
from lab.lineage.model.schemas import carry_through_renames, dataset_fields
from lab.lineage.model.silence import Silence
from lab.lineage.model.spelling import with_one_spelling
from lab.lineage.model.statements import (
    Uses,
    all_uses,
    before_job_event,
    current_sql,
    declared_uses,
    deletions_under,
    is_deleted,
    stated_uses,
    with_earlier_columns,
)


def fold(events: Iterable[Event], *, all_runs: bool = False) -> Graph:
    """Return the graph of each job's current runs, or of all runs, whatever order the events come in."""
    return graph_of(History().add(events), all_runs=all_runs)


def graph_of(history: History, *, all_runs: bool = False) -> Graph:
    return _Fold(history, all_runs).graph()


class _Fold:
    def __init__(self, history: History, all_runs: bool) -> None:
        self._history = history
        self._all_runs = all_runs
        self._runs = Runs(history)
        self._warnings: set[str] = set()
        self._counted: dict[Name, list[JobRun]] = {}
        self._stated = dict(map(self._job, self._runs.by_job))
        # When each job, or a dataset event, last said each thing, in any run.
        self._said: dict[Name | None, Uses] = {job: all_uses(runs) for job, runs in self._runs.by_job.items()}
        self._said[None] = {}
        for time_s, use in history.declarations:
            keep_latest(self._said[None], use, time_s)
        self._aliases = self._find_aliases()
        self._main = self._aliases.main
        self._deletions = deletions_under(history.dataset_deletions, self._main)
        self._column_edges: list[ColumnEdge] = []

    def graph(self) -> Graph:
        main = self._main
        edges = {Edge(edge.job, main(edge.dataset), edge.direction) for edge in self._edges()}
        jobs = [self._with_lineage(job, uses, "explicit") for job, uses in self._stated.items()]
        jobs += self._stand_ins()
        fields = dataset_fields(self._said, main, self._deletions)
        silence = Silence(main, fields)
        jobs = [self._with_silence(job, silence) for job in jobs]
        self._column_edges += carry_through_renames(jobs, self._column_edges, fields)
        flows = [flow for job in jobs for flow in job.flows or ()]
        filled = {edge.dataset for edge in edges if edge.direction == "output"} | {
            each.target for each in flows
        }
        names = filled | {edge.dataset for edge in edges} | {main(use.dataset) for use in self._said[None]}
        names |= {source for flow in flows for source in flow.sources}
        names |= {edge.source.dataset for edge in self._column_edges}
        self._warn_of_unfollowed(names - filled)
        dropped = self._dropped()
        datasets = tuple(
            Dataset(
                name.namespace, name.name, fields.get(name, ()), self._aliases.others(name), name in dropped
            )
            for name in names
        )
        graph = Graph(tuple(jobs), datasets, tuple(edges), tuple(self._column_edges), tuple(self._warnings))
        return sorted_graph(with_one_spelling(graph))

    def _job(self, name: Name) -> tuple[Job, Uses]:
        executions, current = self._runs.executions(name), self._runs.current(name)
        counted = executions if self._all_runs else current
        self._counted[name] = [run for group in counted for run in group]
        uses = stated_uses(counted, all_runs=self._all_runs)
        if earlier := before_job_event(executions, current):
            uses = with_earlier_columns(uses, current[0][0], earlier)
        self._warnings.update(
            f"{name}: {each}" for group in counted for run in group for each in run.warnings
        )
        # A job event has no run facets, so it says nothing of a parent.
        latest = self._runs.latest(name)
        parent = latest and self._runs.parent_job(latest)
        sql = current_sql(name, earlier + current, self._history.job_deletions)
        return Job(name.namespace, name.name, self._runs.state(name), (parent,) if parent else (), sql), uses

    def _edges(self) -> Iterator[Edge]:
        for job, uses in self._stated.items():
            name = job.id
            yield from (Edge(name, use.dataset, use.role) for use in uses if use.role != "explicit")

    def _find_aliases(self) -> Aliases:
        said = [(use, time_s) for uses in self._said.values() for use, time_s in uses.items()]
        links = {
            (use.dataset, target)
            for use, time_s in said
            if not is_deleted(self._history.dataset_deletions, use.dataset, "symlinks", time_s)
            for target in use.symlinks
        }
        sources = {
            (reporter or use.dataset, source)
            for reporter, uses in (
                *((job.id, each) for job, each in self._stated.items()),
                (None, self._said[None]),
            )
            for use in uses
            for source in _sources(use)
        }
        names = {use.dataset for use, _ in said} | {source for _, source in sources}
        return joined_names(links, names, list(self._edges()), sources)

    def _stand_ins(self) -> Iterator[Job]:
        """Make a job for each view and rename that dataset events declare, since a column edge needs one."""
        declared: dict[tuple[Name, FlowKind], Uses] = defaultdict(dict)
        said = [
            (time_s, msgspec.structs.replace(use, dataset=self._main(use.dataset)))
            for use, time_s in self._said[None].items()
        ]
        for use, time_s in ((use, time_s) for time_s, use in said) if self._all_runs else declared_uses(said):
            self._warnings.update(use.warnings)
            if use.previous:
                declared[use.dataset, "rename"][Use(use.dataset, "output", previous=use.previous)] = time_s
            if use.role == "explicit" or use.derivations:
                view = msgspec.structs.replace(use, previous=None, warnings=())
                declared[use.dataset, "view"][view] = time_s
        for (dataset, kind), uses in declared.items():
            name = stand_in(dataset, kind)
            job = self._with_lineage(Job(name.namespace, name.name, "UNKNOWN", (), ()), uses, kind)
            if job.flows:
                yield job

    def _with_lineage(self, job: Job, uses: Uses, kind: FlowKind) -> Job:
        """Give the job its flows and its sourceless columns, and note its column edges."""
        name, main = job.id, self._main
        self._warnings.update(f"{name}: {each}" for use in uses for each in use.warnings)
        outputs = [use for use in uses if use.role != "input"]
        flows = [
            Flow(main(use.dataset), "rename", (main(use.previous),))
            for use in outputs
            if use.previous and main(use.previous) != main(use.dataset)
        ]
        outputs = [use for use in outputs if not self._is_lineage_deleted(name, use, uses[use])]
        sourceless = []
        for use in outputs:
            target = main(use.dataset)
            if use.role == "explicit" or kind == "view":
                inputs = [each.dataset for each in uses if each.role == "input"] if use.open_ended else []
                flows.append(Flow(target, kind, tuple(map(main, (*_sources(use), *inputs)))))
            for each in use.derivations:
                column = Column(target.namespace, target.name, each.field)
                if each.source:
                    self._column_edges.append(
                        ColumnEdge(moved(each.source, main), column, name, each.transformations)
                    )
                else:
                    sourceless.append(column)
        return msgspec.structs.replace(job, sourceless=tuple(sourceless), flows=tuple(flows))

    def _with_silence(self, job: Job, silence: Silence) -> Job:
        """Keep what each of the job's runs left unexplained or unmasked."""
        runs = self._counted.get(job.id, [])
        self._column_edges += silence.plain_copies(runs)
        if runs and all(is_inner_query(run, self._runs) for run in runs):
            return msgspec.structs.replace(job, inner_query=True)
        return msgspec.structs.replace(job, unexplained=tuple(silence.unexplained(runs)))

    def _is_lineage_deleted(self, job: Name, use: Use, said_s: float) -> bool:
        dataset = self._main(use.dataset)
        if use.role == "output":
            return is_deleted(self._deletions, dataset, "columnLineage", said_s)
        on_job = is_deleted(self._history.job_deletions, job, "lineage", said_s)
        return on_job or is_deleted(self._deletions, dataset, "lineage", said_s)

    def _dropped(self) -> set[Name]:
        main = self._main
        doubtful = {main(use.dataset) for uses in self._said.values() for use in uses if use.change == "DROP"}
        if not doubtful:
            return doubtful
        reports: dict[Name, list[Report]] = defaultdict(list)
        for report in all_reports(self._history, self._runs):
            if (name := main(report.use.dataset)) in doubtful:
                reports[name].append(report)
        drops = {
            name: max(
                (each for each in lifecycle_changes(said) if each.change == "DROP"),
                key=change_order,
                default=None,
            )
            for name, said in reports.items()
        }
        return {name for name, drop in drops.items() if drop and not is_undone(drop, reports[name])}

    def _warn_of_unfollowed(self, unfilled: set[Name]) -> None:
        """Warn of a dataset that is known to have sources, where no event says which."""
        for use in (use for uses in (*self._stated.values(), self._said[None]) for use in uses):
            has_sources = use.is_view or (use.derivations and use.role == "input")
            if has_sources and (name := self._main(use.dataset)) in unfilled:
                sign = "is a view" if use.is_view else "has column lineage as an input"
                self._warnings.add(f"{name} {sign}, but no job or dataset event says what fills it")


def _sources(use: Use) -> set[Name]:
    if use.role == "input":
        return set()
    named = {(each.source.namespace, each.source.name) for each in use.derivations if each.source}
    return {*use.sources, *(Name(*each) for each in named), *([use.previous] if use.previous else ())}
