"""This module joins a dataset's names by symlinks and by spelling, and merges and renames graphs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

from msgspec import UNSET, UnsetType

from lab.lineage.model.graph import (
    Column,
    ColumnEdge,
    Dataset,
    Edge,
    Field,
    Flow,
    Graph,
    Job,
    Name,
    Witness,
    sorted_graph,
    stand_in,
)
from lab.lineage.model.renames import Rename, renamed
from lab.lineage.model.spelling import column_key, is_same_table, joined_fields, unquoted, with_one_spelling

T = TypeVar("T")


class Aliases:
    """Each link is (the name that carried the facet, the name that it pointed to)."""

    def __init__(self, links: Collection[tuple[Name, Name]], in_use: Container[Name] = ()) -> None:
        links = [(carrier, target) for carrier, target in links if carrier != target]
        carriers, targets = {link[0] for link in links}, {link[1] for link in links}
        neighbours = defaultdict(list)
        for carrier, target in links:
            neighbours[carrier].append(target)
            neighbours[target].append(carrier)
        self._main: dict[Name, Name] = {}
        self._others: dict[Name, list[Name]] = defaultdict(list)
        # A table that has moved has two carriers: the one that jobs use now names it.
        for main in sorted(carriers, key=lambda name: (name in targets, name not in in_use, name)):
            waiting = [main]
            while waiting:
                name = waiting.pop()
                if name not in self._main:
                    self._main[name] = main
                    waiting += neighbours[name]
                    if name != main:
                        self._others[main].append(name)

    def main(self, name: Name) -> Name:
        return self._main.get(name, name)

    def others(self, main: Name) -> tuple[Name, ...]:
        return tuple(self._others.get(main, ()))


def joined_names(
    symlinks: set[tuple[Name, Name]],
    names: set[Name],
    edges: Collection[Edge],
    sources: Iterable[tuple[Name, Name]],
) -> Aliases:
    """Join names by symlinks and by spelling. `sources` pair each job with what its column lineage names."""
    in_use = {edge.dataset for edge in edges}
    aliases = Aliases(symlinks, in_use)
    linked = {name for link in symlinks for name in link}
    alike: dict[tuple[str, str], list[Name]] = defaultdict(list)
    for name in names | linked:
        alike[name.namespace, column_key(name.name)].append(name)
    groups = [group for group in alike.values() if len(group) > 1]
    if not groups:
        return aliases
    listing: dict[Name, set[Name]] = defaultdict(set)
    drawing: dict[Name, set[Name]] = defaultdict(set)
    for edge in edges:
        listing[aliases.main(edge.dataset)].add(edge.job)
    for job, source in sources:
        drawing[aliases.main(source)].add(job)
    written = {edge.dataset for edge in edges if edge.direction == "output"}

    def is_same(one: Name, other: Name) -> bool:
        jobs, others = listing[aliases.main(one)], listing[aliases.main(other)]
        # A job that lists both means two tables. One whose column lineage respells its input means that.
        return not jobs & others and (
            is_same_table(one, other) or bool(not others and jobs & drawing[aliases.main(other)])
        )

    def preference(name: Name) -> tuple[bool, bool, bool, bool, Name]:
        return (
            name not in linked,
            name not in in_use,
            unquoted(name.name) != name.name,
            name not in written,
            name,
        )

    links = set(symlinks)
    for group in groups:
        group.sort(key=preference)
        kept = {name: name for name in group}
        for one, other in combinations(group, 2):
            if kept[one] != kept[other] and is_same(one, other):
                first, second = sorted((kept[one], kept[other]), key=preference)
                links.add((first, second))
                kept |= {name: first for name in group if kept[name] == second}
                jobs = listing[aliases.main(first)] | listing[aliases.main(second)]
                listing |= {aliases.main(name): jobs for name in group if kept[name] == first}
    return Aliases(links, in_use)


def moved(column: Column, to: Callable[[Name], Name]) -> Column:
    dataset = to(column.dataset)
    return Column(dataset.namespace, dataset.name, column.field)


def merge_graphs(graphs: Sequence[Graph], renames: Sequence[Rename] = ()) -> Graph:
    """Return the union of the graphs. On a state, a type or a drop, the later graph wins."""

    def rename(name: Name) -> Name:
        return renamed(name, renames)

    def dataset_name(name: Name) -> Name:
        return aliases.main(rename(name))

    def job_name(name: Name) -> Name:
        flow = declared.get(name)
        return stand_in(dataset_name(flow.target), flow.kind) if flow else rename(name)

    datasets = [dataset for graph in graphs for dataset in graph.datasets]
    aliases = _aliases_of(graphs, rename)
    declared = {job.id: job.flows[0] for graph in graphs for job in graph.jobs if job.flows and job.view}
    jobs: dict[Name, Job] = {}
    for job in (job for graph in graphs for job in graph.jobs):
        name = job_name(job.id)
        known = jobs.get(name) or Job(name.namespace, name.name)
        jobs[name] = Job(
            name.namespace,
            name.name,
            known.state if job.state == "UNKNOWN" else job.state,
            _joined(known.parents, job.parents, rename),
            _joined(known.sql, job.sql, str),
            _joined(known.sourceless, job.sourceless, lambda column: moved(column, dataset_name)),
            _joined(known.flows, job.flows, lambda flow: moved_flow(flow, dataset_name)),
            (*known.unexplained, *(moved(column, dataset_name) for column in job.unexplained)),
            _joined_witness(jobs.get(name), job, dataset_name),
            known.inner_query and job.inner_query if name in jobs else job.inner_query,
        )
    fields: dict[Name, list[tuple[Field, ...]]] = defaultdict(list)
    for dataset in datasets:
        fields[dataset_name(dataset.id)].append(dataset.fields)
    dropped: dict[Name, bool] = {}
    for graph in graphs:
        # Dated tables that a rule makes one are dropped only if all of them are.
        dropped |= {dataset_name(each.id): True for each in graph.datasets if each.dropped}
        dropped |= {dataset_name(each.id): False for each in graph.datasets if each.dropped is False}
    edges = tuple(
        Edge(job_name(edge.job), dataset_name(edge.dataset), edge.direction)
        for graph in graphs
        for edge in graph.edges
    )
    column_edges = tuple(
        ColumnEdge(
            moved(edge.source, dataset_name),
            moved(edge.target, dataset_name),
            job_name(edge.job),
            edge.transformations,
        )
        for graph in graphs
        for edge in graph.column_edges
    )
    merged = tuple(
        Dataset(name.namespace, name.name, joined_fields(known), aliases.others(name), dropped.get(name))
        for name, known in fields.items()
    )
    warnings = tuple(warning for graph in graphs for warning in graph.warnings)
    return sorted_graph(with_one_spelling(Graph(tuple(jobs.values()), merged, edges, column_edges, warnings)))


def _joined_witness(known: Job | None, job: Job, to: Callable[[Name], Name]) -> Witness | UnsetType:
    if not (job.derived or (known and known.derived)):
        return UNSET
    earlier, more = (known and known.derived) or Witness(), job.derived or Witness()
    explained = {moved(column, to) for column in more.explained}
    return Witness(
        # One job's SQL does not explain what another job of the same name wrote.
        tuple(explained.intersection(earlier.explained) if known else explained),
        (*earlier.unresolved, *(moved(column, to) for column in more.unresolved)),
        (*earlier.reads, *map(to, more.reads)),
        earlier.disagreements + more.disagreements,
    )


def _aliases_of(graphs: Sequence[Graph], rename: Callable[[Name], Name]) -> Aliases:
    datasets = [dataset for graph in graphs for dataset in graph.datasets]
    links = {(rename(each.id), rename(alias)) for each in datasets for alias in each.aliases}
    edges = [
        Edge(rename(edge.job), rename(edge.dataset), edge.direction)
        for graph in graphs
        for edge in graph.edges
    ]
    sources = (
        (rename(edge.job), rename(edge.source.dataset)) for graph in graphs for edge in graph.column_edges
    )
    return joined_names(links, {rename(each.id) for each in datasets}, edges, sources)


def moved_flow(flow: Flow, to: Callable[[Name], Name]) -> Flow:
    return Flow(to(flow.target), flow.kind, tuple(map(to, flow.sources)))


def _joined(
    known: tuple[T, ...] | None, more: tuple[T, ...] | None, rename: Callable[[T], T]
) -> tuple[T, ...] | None:
    return known if more is None else (*(known or ()), *map(rename, more))
