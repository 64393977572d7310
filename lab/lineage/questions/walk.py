"""A walk finds what lies downstream or upstream of a node."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import partial

import msgspec
from msgspec.structs import replace

from lab.lineage.model.gaps import Gap
from lab.lineage.model.graph import Column, Direction, Edge, Graph, Job, Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.questions.steps import EFFECTS, Crossings, Effect, Step, column_of, steps_from


class Visit(msgspec.Struct, eq=False):
    """`effect` is the weakest on the path so far. A place already reached as strongly is `repeated`."""

    step: Step
    depth: int
    effect: Effect
    previous: "Visit | None"
    repeated: bool = False
    children: "list[Visit]" = []

    def path(self) -> "list[Visit]":
        """List the visits from the start to this one."""
        visits = [self]
        while previous := visits[-1].previous:
            visits.append(previous)
        return visits[::-1]


class Walk:
    """A walk is a tree of shortest paths. Depth counts jobs, and `steps` replaces the usual ways onward."""

    def __init__(
        self,
        index: Index,
        start: Node,
        *,
        downstream: bool,
        depth: int | None = None,
        steps: Callable[[Column, Effect], Iterable[Step]] | None = None,
    ) -> None:
        self.index = index
        self.start = start
        self.downstream = downstream
        self.visits: list[Visit] = []
        self.effects: dict[Column, Effect] = {} if start.kind == "job" else {start.column: "direct"}
        self._waiting: deque[tuple[Column, Visit]] = deque()
        steps = steps or partial(steps_from, Crossings(index, downstream=downstream))
        first = self._job_steps() if start.kind == "job" else steps(start.column, "direct")
        self.roots = self._follow(first, None)
        while self._waiting:
            place, visit = self._waiting.popleft()
            if depth is None or visit.depth < depth:
                visit.children = self._follow(steps(place, visit.effect), visit)

    @property
    def jobs(self) -> list[Name]:
        return sorted({visit.step.job for visit in self.visits})

    @property
    def places(self) -> list[Column]:
        """List the places reached, nearest first."""
        return list(
            dict.fromkeys(each.step.place for each in self.visits if each.step.place and not each.repeated)
        )

    @property
    def gaps(self) -> list[Gap]:
        """List the unknown hops crossed, nearest first."""
        return list(dict.fromkeys(gap for visit in self.visits for gap in visit.step.gaps))

    def graph(self) -> Graph:
        """Cut the graph down to the answer."""
        jobs = {*self.jobs, *([self.start.id] if self.start.kind == "job" else ())}
        near: Direction = "input" if self.downstream else "output"
        far: Direction = "output" if self.downstream else "input"
        origin = None if self.start.kind == "job" else self.start.column
        edges = {
            Edge(visit.step.job, place.dataset, side)
            for visit in self.visits
            for place, side in (
                (visit.previous.step.place if visit.previous else origin, near),
                (visit.step.place, far),
            )
            if place
        }
        names = {place.dataset for place in self.effects}
        column_edges = {edge for visit in self.visits for edge in visit.step.edges}
        columns = {*self.effects, *(end for edge in column_edges for end in (edge.source, edge.target))}
        graph = self.index.graph
        datasets = tuple(
            dataset
            if column_of(dataset.id) in self.effects
            else replace(
                dataset,
                fields=tuple(each for each in dataset.fields if column_of(dataset.id, each.name) in columns),
            )
            for dataset in graph.datasets
            if dataset.id in names
        )
        return Graph(
            tuple(_within(job, names) for job in graph.jobs if job.id in jobs),
            datasets,
            tuple(edge for edge in graph.edges if edge in edges),
            tuple(edge for edge in graph.column_edges if edge in column_edges),
        )

    def _follow(self, steps: Iterable[Step], previous: Visit | None) -> list[Visit]:
        depth, effect = (previous.depth + 1, previous.effect) if previous else (1, EFFECTS[0])
        visits = []
        for step in sorted(steps, key=lambda step: EFFECTS.index(step.effect)):
            visit = Visit(step, depth, max(effect, step.effect, key=EFFECTS.index), previous)
            if step.place:
                known = self.effects.get(step.place)
                visit.repeated = known is not None and EFFECTS.index(known) <= EFFECTS.index(visit.effect)
                if not visit.repeated:
                    self.effects[step.place] = visit.effect
                    self._waiting.append((step.place, visit))
            visits.append(visit)
        self.visits += visits
        return visits

    def _job_steps(self) -> list[Step]:
        """A parent job leads where its children lead."""
        beyond = self.index.targets if self.downstream else self.index.sources
        family = self.index.family(self.start.id)
        return [Step(job, column_of(name), "direct") for job in family for name in beyond[job]]


def _within(job: Job, datasets: set[Name]) -> Job:
    """Take from the job what it says of other datasets."""
    flows = job.flows and tuple(
        replace(flow, sources=tuple(name for name in flow.sources if name in datasets))
        for flow in job.flows
        if flow.target in datasets
    )
    sourceless = job.sourceless and tuple(each for each in job.sourceless if each.dataset in datasets)
    unexplained = tuple(each for each in job.unexplained if each.dataset in datasets)
    if job.derived:
        derived = replace(
            job.derived,
            explained=tuple(each for each in job.derived.explained if each.dataset in datasets),
            unresolved=tuple(each for each in job.derived.unresolved if each.dataset in datasets),
            reads=tuple(name for name in job.derived.reads if name in datasets),
        )
        job = replace(job, derived=derived)
    return replace(job, flows=flows, sourceless=sourceless, unexplained=unexplained)
