"""What lies downstream or upstream of a node."""

from collections import deque
from collections.abc import Iterator
from typing import Literal

import msgspec

from lab.lineage.model.graph import Column, ColumnEdge, Edge, Graph, Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.questions.privacy import overlaps

Effect = Literal["direct", "indirect", "unknown"]
EFFECTS: tuple[Effect, ...] = ("direct", "indirect", "unknown")


class Step(msgspec.Struct, frozen=True):
    """One job crossed. A place with no field is a whole dataset; with no place, the path ends here."""

    job: Name
    place: Column | None
    effect: Effect
    edges: tuple[ColumnEdge, ...] = ()


class Visit(msgspec.Struct, eq=False):
    """`effect` is the weakest on the path so far. A place already reached as strongly is `repeated`."""

    step: Step
    depth: int
    effect: Effect
    repeated: bool = False
    children: "list[Visit]" = []


class Walk:
    """A tree of shortest paths. Depth counts the jobs crossed."""

    def __init__(self, index: Index, start: Node, *, downstream: bool, depth: int | None = None) -> None:
        self.index = index
        self.start = start
        self.downstream = downstream
        self.roots: list[Visit] = []
        self.visits: list[Visit] = []
        self.effects: dict[Column, Effect] = {} if start.kind == "job" else {start.column: "direct"}
        self._jobs_of = index.readers if downstream else index.writers
        self._beyond = index.outputs if downstream else index.inputs
        self._edges_of = index.column_edges_from if downstream else index.column_edges_into
        self._explore(depth)

    @property
    def jobs(self) -> list[Name]:
        return sorted({visit.step.job for visit in self.visits})

    @property
    def places(self) -> list[Column]:
        """Those reached, nearest first."""
        return list(
            dict.fromkeys(each.step.place for each in self.visits if each.step.place and not each.repeated)
        )

    def graph(self) -> Graph:
        """The graph cut down to the answer."""
        jobs = {*self.jobs, *([self.start.id] if self.start.kind == "job" else ())}
        near: Literal["input", "output"] = "input" if self.downstream else "output"
        far: Literal["input", "output"] = "output" if self.downstream else "input"
        origin = None if self.start.kind == "job" else self.start.column
        crossings = [(origin, visit) for visit in self.roots]
        crossings += [(visit.step.place, child) for visit in self.visits for child in visit.children]
        edges = {Edge(visit.step.job, place.dataset, near) for place, visit in crossings if place}
        edges |= {
            Edge(each.step.job, each.step.place.dataset, far) for each in self.visits if each.step.place
        }
        names = {place.dataset for place in self.effects}
        column_edges = {edge for visit in self.visits for edge in visit.step.edges}
        columns = {*self.effects, *(end for edge in column_edges for end in (edge.source, edge.target))}
        whole = {place.dataset for place in self.effects if place.field is None}
        graph = self.index.graph
        datasets = tuple(
            msgspec.structs.replace(
                dataset,
                fields=tuple(
                    field
                    for field in dataset.fields
                    if dataset.id in whole or Column(dataset.namespace, dataset.name, field.name) in columns
                ),
            )
            for dataset in graph.datasets
            if dataset.id in names
        )
        return Graph(
            tuple(job for job in graph.jobs if job.id in jobs),
            datasets,
            tuple(edge for edge in graph.edges if edge in edges),
            tuple(edge for edge in graph.column_edges if edge in column_edges),
        )

    def _explore(self, limit: int | None) -> None:
        waiting: deque[Visit] = deque()

        def follow(steps: Iterator[Step], depth: int, effect: Effect) -> list[Visit]:
            visits = []
            for step in sorted(steps, key=lambda step: EFFECTS.index(step.effect)):
                visit = Visit(step, depth, max(effect, step.effect, key=EFFECTS.index))
                if step.place:
                    known = self.effects.get(step.place)
                    visit.repeated = known is not None and EFFECTS.index(known) <= EFFECTS.index(visit.effect)
                    if not visit.repeated:
                        self.effects[step.place] = visit.effect
                        waiting.append(visit)
                visits.append(visit)
            self.visits += visits
            return visits

        first = self._job_steps() if self.start.kind == "job" else self._steps(self.start.column)
        self.roots = follow(first, 1, "direct")
        while waiting:
            visit = waiting.popleft()
            if visit.step.place and (limit is None or visit.depth < limit):
                visit.children = follow(self._steps(visit.step.place), visit.depth + 1, visit.effect)

    def _job_steps(self) -> Iterator[Step]:
        return (Step(self.start.id, _whole(name), "direct") for name in self._beyond[self.start.id])

    def _steps(self, place: Column) -> Iterator[Step]:
        dataset, edges = place.dataset, self._edges_of[place.dataset]
        for edge in edges if place.field is not None else ():
            here, there = (edge.source, edge.target) if self.downstream else (edge.target, edge.source)
            if overlaps(here.field, place.field):
                yield Step(edge.job, there, "direct" if edge.direct else "indirect", (edge,))
        for job in self._jobs_of[dataset]:
            if not self._beyond[job]:
                yield Step(job, None, "direct")
            for other in self._beyond[job]:
                source, target = (dataset, other) if self.downstream else (other, dataset)
                if place.field is None:
                    yield self._dataset_step(source, job, target, other)
                elif self.index.is_opaque(source, job, target):
                    yield Step(job, _whole(other), "unknown")

    def _dataset_step(self, source: Name, job: Name, target: Name, reached: Name) -> Step:
        edges = tuple(
            edge
            for edge in self.index.column_edges_of[job]
            if edge.source.dataset == source and edge.target.dataset == target
        )
        only_steers = bool(edges) and not any(edge.direct for edge in edges)
        indirect = only_steers and not self.index.is_opaque(source, job, target)
        return Step(job, _whole(reached), "indirect" if indirect else "direct", edges)


def _whole(dataset: Name) -> Column:
    return Column(dataset.namespace, dataset.name, None)
