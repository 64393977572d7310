"""From events to the graph that they describe."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec

from lab.lineage.model.aliases import Aliases, moved
from lab.lineage.model.events import Event
from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Edge, Field, Graph, Job, Name, sorted_graph
from lab.lineage.model.history import History, Run, Use


def fold(events: Iterable[Event], *, all_runs: bool = False) -> Graph:
    """The graph of each job's latest run, or of all runs, whatever order the events come in."""
    return graph_of(History().add(events), all_runs=all_runs)


def run_order(run: Run) -> tuple[float, str]:
    return run.first_s, run.id


def executions(runs: Iterable[Run]) -> list[list[Run]]:
    """One job's runs, oldest first, with those under one parent run taken together."""
    groups: dict[str | float, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=run_order):
        groups[run.parent or run.id or run.first_s].append(run)
    return list(groups.values())


def latest_run(groups: list[list[Run]]) -> Run | None:
    """The run whose state is the job's: of several tries under one parent, the last."""
    return next((run for group in reversed(groups) for run in reversed(group) if run.id), None)


def graph_of(history: History, *, all_runs: bool = False) -> Graph:
    jobs = []
    current: dict[Name, set[Use]] = {}
    for job, runs in history.runs.items():
        groups = executions(runs.values())
        latest = latest_run(groups)
        telling = [group for group in groups if any(run.uses for run in group)]
        current[job] = {
            use for group in (telling if all_runs else telling[-1:]) for run in group for use in run.uses
        }
        newest = (telling or groups)[-1]
        parents = tuple(run.parent_job for run in groups[-1] if run.parent_job)
        sql = tuple(run.sql[1] for run in newest if run.sql)
        jobs.append(Job(job.namespace, job.name, latest.state if latest else "UNKNOWN", parents, sql, (), ()))

    in_use = {use.dataset for uses in current.values() for use in uses}
    aliases = Aliases(history.symlinks, in_use)
    edges = {Edge(job, aliases.main(use.dataset), use.direction) for job in current for use in current[job]}
    column_edges = [
        edge for job in current for use in current[job] for edge in _column_edges(job, use, aliases)
    ]
    names = {edge.dataset for edge in edges} | {edge.source.dataset for edge in column_edges}
    names |= {aliases.main(use.dataset) for _, use in history.declarations}
    for place, each in enumerate(jobs):
        listed = {
            moved(Column(use.dataset.namespace, use.dataset.name, entry.field), aliases.main)
            for use in current[each.id]
            for entry in use.derivations
            if entry.source is None
        }
        jobs[place] = msgspec.structs.replace(each, sourceless=tuple(listed))
    fields = _fields(history, aliases)
    datasets = [
        Dataset(name.namespace, name.name, fields.get(name, ()), aliases.others(name), False)
        for name in names
    ]
    return sorted_graph(Graph(tuple(jobs), tuple(datasets), tuple(edges), tuple(column_edges)))


def _column_edges(job: Name, use: Use, aliases: Aliases) -> list[ColumnEdge]:
    output = aliases.main(use.dataset)
    return [
        ColumnEdge(
            moved(each.source, aliases.main),
            Column(output.namespace, output.name, each.field),
            job,
            each.transformations,
        )
        for each in use.derivations
        if each.source
    ]


def _fields(history: History, aliases: Aliases) -> dict[Name, tuple[Field, ...]]:
    """A dataset's fields are those last written or declared; failing that, all that its readers last saw.

    A reader's word counts for less because it may report only the columns that it asked for.
    """
    said_s: dict[tuple[Name | None, Use], float] = {}
    for time_s, use in history.declarations:
        said_s[None, use] = max(time_s, said_s.get((None, use), time_s))
    for job, runs in history.runs.items():
        for run in runs.values():
            for use, (_, last_s) in run.uses.items():
                said_s[job, use] = max(last_s, said_s.get((job, use), last_s))

    written: dict[Name, tuple[Field, ...]] = {}
    read: dict[tuple[Name, Name | None], tuple[Field, ...]] = {}
    for reporter, use in sorted(said_s, key=lambda key: (said_s[key], schema_order(key[1].fields))):
        name = aliases.main(use.dataset)
        if use.fields and use.direction == "output":
            written[name] = use.fields
        elif use.fields:
            read[name, reporter] = use.fields
    seen: dict[Name, dict[str, Field]] = defaultdict(dict)
    for name, reporter in sorted(read, key=lambda key: key[1] or key[0]):
        seen[name].update({field.name: field for field in read[name, reporter]})
    return {name: tuple(known.values()) for name, known in seen.items()} | written


def schema_order(fields: tuple[Field, ...]) -> tuple[int, list[tuple[str, str]]]:
    """Breaks ties between schemas that were reported at the same instant."""
    return len(fields), [(field.name, field.type or "") for field in fields]
