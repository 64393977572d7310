"""Names that symlinks join into one dataset, and graphs joined or renamed accordingly."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Sequence

from lab.lineage.model.graph import (
    Column,
    ColumnEdge,
    Dataset,
    Edge,
    Field,
    Graph,
    Job,
    Name,
    RunState,
    sorted_graph,
)
from lab.lineage.model.renames import Rename, renamed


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


def moved(column: Column, to: Callable[[Name], Name]) -> Column:
    dataset = to(column.dataset)
    return Column(dataset.namespace, dataset.name, column.field)


def merge_graphs(graphs: Sequence[Graph], renames: Sequence[Rename] = ()) -> Graph:
    """The union of the graphs. Where they disagree on a state or a type, the later one wins."""

    def rename(name: Name) -> Name:
        return renamed(name, renames)

    def dataset_name(name: Name) -> Name:
        return aliases.main(rename(name))

    datasets = [dataset for graph in graphs for dataset in graph.datasets]
    aliases = Aliases({(rename(each.id), rename(alias)) for each in datasets for alias in each.aliases})
    states: dict[Name, RunState] = {}
    for job in (job for graph in graphs for job in graph.jobs):
        if job.state != "UNKNOWN" or rename(job.id) not in states:
            states[rename(job.id)] = job.state
    fields: dict[Name, dict[str, Field]] = {}
    for dataset in datasets:
        fields.setdefault(dataset_name(dataset.id), {}).update({each.name: each for each in dataset.fields})
    edges = tuple(
        Edge(rename(edge.job), dataset_name(edge.dataset), edge.direction)
        for graph in graphs
        for edge in graph.edges
    )
    column_edges = tuple(
        ColumnEdge(
            moved(edge.source, dataset_name),
            moved(edge.target, dataset_name),
            rename(edge.job),
            edge.transformations,
        )
        for graph in graphs
        for edge in graph.column_edges
    )
    return sorted_graph(
        Graph(
            tuple(Job(name.namespace, name.name, state) for name, state in states.items()),
            tuple(
                Dataset(name.namespace, name.name, tuple(known.values()), aliases.others(name))
                for name, known in fields.items()
            ),
            edges,
            column_edges,
        )
    )
