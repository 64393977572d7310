"""Every drawing of a graph shares its nodes in flow order, their titles, and the order of columns."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from lab.lineage.model.graph import DERIVED, Column, ColumnEdge, Direction, Edge, Graph, Name
from lab.lineage.model.index import Index
from lab.report.text import role

ALL_ROWS = "(all rows)"


class Node(NamedTuple):
    kind: Literal["job", "dataset"]
    name: Name


def how(edges: Iterable[ColumnEdge]) -> str:
    """Say what the edges do, as in `aggregation, masked`. Where values travel, only that counts."""
    edges = list(edges)
    direct = [edge for edge in edges if edge.direct]
    words = {
        role(each.subtype or each.type)
        for edge in direct or edges
        for each in edge.transformations
        if (each.type == "DIRECT") == bool(direct)
    }
    masked = ["masked"] if direct and all(edge.masked for edge in direct) else []
    if masked:
        words -= {"direct", "transformation"}
    derived = [DERIVED] if any(edge.derived for edge in direct or edges) else []
    return ", ".join(sorted(words) + masked + derived) or ("direct" if direct else "indirect")


class Picture:
    """A job with no datasets, such as Spark's parent job, is not among `nodes`.

    The jobs in `unknown` are marked as unknown hops. With `never_empty`, a graph of jobs alone shows them.
    """

    def __init__(self, graph: Graph, unknown: Collection[Name] = (), *, never_empty: bool = False) -> None:
        self.unknown = unknown
        self.index = Index(graph)
        self.links = [
            (Node("dataset", edge.dataset), Node("job", edge.job))[:: 1 if edge.direction == "input" else -1]
            for edge in sorted(
                Edge(job, dataset, direction)
                for direction, side in zip(
                    get_args(Direction), (self.index.sources, self.index.targets), strict=True
                )
                for job, datasets in side.items()
                for dataset in datasets
            )
        ]
        # A saved graph may have been edited, and name in an edge what it does not list.
        nodes = {Node("dataset", name) for name in self.index.datasets}
        nodes.update(node for link in self.links for node in link)
        if never_empty and not nodes:
            nodes = {Node("job", job.id) for job in graph.jobs}
        self.nodes = _in_flow_order(sorted(nodes), self.links)

    def title(self, node: Node) -> str:
        """Title a table by its name, and by its location only if it has none."""
        if node.kind == "job":
            return node.name.name
        return min((each.name for each in self.index.names(node.name)), key=lambda name: "/" in name)

    def subtitle(self, node: Node) -> str:
        if node.kind == "dataset":
            return node.name.namespace
        job = self.index.jobs.get(node.name)
        state = (job.state if job else "UNKNOWN") + ", unknown hop" * (node.name in self.unknown)
        state += f", edges {DERIVED}" * any(edge.derived for edge in self.index.column_edges_of[node.name])
        return (
            state
            if self.index.job_label(node.name) == node.name.name
            else f"{state}, in {node.name.namespace}"
        )

    def types(self, dataset: Name) -> dict[str, str]:
        known = self.index.datasets.get(dataset)
        return {field.name: field.type or "" for field in known.fields} if known else {}

    @cached_property
    def columns(self) -> dict[Name, list[Column]]:
        """Order each dataset's columns as their sources are, so that few edges cross."""
        ordered: dict[Name, list[Column]] = {}
        places: dict[Column, int] = {}
        for kind, dataset in self.nodes:
            if kind == "dataset":
                ordered[dataset] = self._ordered(dataset, places)
                places.update({column: len(places) + at for at, column in enumerate(ordered[dataset])})
        return ordered

    def _ordered(self, dataset: Name, places: dict[Column, int]) -> list[Column]:
        sources = defaultdict(list)
        into = self.index.column_edges_into[dataset]
        for edge in into:
            if edge.direct and edge.source in places:
                sources[edge.target.field].append(places[edge.source])
        fields = sorted(self.index.columns(dataset), key=lambda name: fmean(sources[name] or [len(places)]))
        ends = [edge.target for edge in into] + [
            edge.source for edge in self.index.column_edges_from[dataset]
        ]
        rest = dict.fromkeys(end.field for end in ends if not end.field)
        return [Column(dataset.namespace, dataset.name, field) for field in (*fields, *rest)]


def _in_flow_order(nodes: list[Node], links: list[tuple[Node, ...]]) -> list[Node]:
    """Put each node after all that lead to it, except where they form a cycle."""
    before = defaultdict(list)
    for source, target in links:
        before[target].append(source)
    ordered: list[Node] = []
    seen: set[Node] = set()
    # Depth first without recursion, since a chain of jobs may be longer than Python's stack.
    stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(nodes))]
    while stack:
        node, sources = stack[-1]
        if source_node := next((each for each in sources if each not in seen), None):
            seen.add(source_node)
            stack.append((source_node, iter(before[source_node])))
        else:
            stack.pop()
            ordered += [node] if node else []
    return ordered
