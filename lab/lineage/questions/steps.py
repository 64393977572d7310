"""This module finds the ways across one job, from a column or from a whole dataset."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Literal

import msgspec

from lab.lineage.model.columns import overlaps
from lab.lineage.model.gaps import Gap
from lab.lineage.model.graph import Column, ColumnEdge, Name
from lab.lineage.model.index import Index

Effect = Literal["direct", "indirect", "unknown"]
EFFECTS: tuple[Effect, ...] = ("direct", "indirect", "unknown")
MOST_PAIRS = 1000


class Step(msgspec.Struct, frozen=True):
    """A step crosses one job. A place with no field is a whole dataset; with no place, the path ends."""

    job: Name
    place: Column | None
    effect: Effect
    edges: tuple[ColumnEdge, ...] = ()
    gaps: tuple[Gap, ...] = ()


def column_of(dataset: Name, field: str | None = None) -> Column:
    return Column(dataset.namespace, dataset.name, field)


class Crossings:
    """This keeps one walk from pairing every input of a wide job with every output.

    Where a job does not say which goes into which, all its datasets on one side lead to the same places.
    Only the first is followed to all of them; a later one is followed to one, which shows that it is used.
    """

    def __init__(self, index: Index, *, downstream: bool) -> None:
        self.index, self.downstream = index, downstream
        self._uncrossed: dict[Hashable, list[Name]] = {}

    def others(self, job: Name, dataset: Name, manner: Callable[[Name], Hashable]) -> list[Name]:
        """List the datasets to go on to. `manner` gives all that a step to a group's member depends on."""
        stated, groups = self.index.lineage(job).ways(dataset, downstream=self.downstream)
        if len(self.index.sources[job]) * len(self.index.targets[job]) <= MOST_PAIRS:
            return sorted(stated.union(*groups.values()))
        others = set(stated)
        for name, group in groups.items():
            if sample := next((each for each in group if each not in stated), None):
                key = (job, name, manner(sample))
                uncrossed = self._uncrossed.get(key, group)
                self._uncrossed[key] = [each for each in uncrossed if each in stated]
                others.update(uncrossed, [sample])
        return sorted(others)


def steps_from(crossings: Crossings, place: Column, so_far: Effect) -> Iterator[Step]:
    """Yield the steps from a place. A dataset leads at least where its columns lead."""
    index, downstream = crossings.index, crossings.downstream
    dataset, field = place.dataset, place.field

    def across(job: Name, other: Name) -> Iterator[Step]:
        source, target = (dataset, other) if downstream else (other, dataset)
        if field is None:
            yield _dataset_step(index, job, source, target, other)
            return
        for gap in index.lineage(job).gaps_between(source, target):
            if downstream:
                ends = (None,) if gap.any_column else gap.fields
                yield from (Step(job, column_of(other, end), "unknown", gaps=(gap,)) for end in ends)
            elif any(each and overlaps(each, field) for each in gap.fields):
                yield Step(job, column_of(other), "unknown", gaps=(gap,))

    def manner(job: Name, other: Name) -> Hashable:
        return so_far, field is None, frozenset(step.effect for step in across(job, other))

    if field is not None:
        for edge in (index.column_edges_from if downstream else index.column_edges_into)[dataset]:
            here, there = (edge.source, edge.target) if downstream else (edge.target, edge.source)
            if here != there and overlaps(here.field, field):
                yield Step(edge.job, there, "direct" if edge.direct else "indirect", (edge,))
    for job in (index.consumers if downstream else index.producers)[dataset]:
        lineage, beyond = index.lineage(job), (index.targets if downstream else index.sources)[job]
        if downstream and not beyond:
            yield Step(job, None, "unknown", gaps=tuple(lineage.gaps_from(dataset)))
        elif not downstream and (not beyond or place in lineage.sourceless):
            yield Step(job, None, "direct")
        for other in crossings.others(job, dataset, partial(manner, job)):
            yield from across(job, other)


def _dataset_step(index: Index, job: Name, source: Name, target: Name, reached: Name) -> Step:
    lineage = index.lineage(job)
    edges, gaps = tuple(lineage.edges.get((source, target), ())), tuple(lineage.gaps_between(source, target))
    effect: Effect
    if gaps:
        # With several inputs and several outputs, it is not even known which goes into which.
        is_only_way = len(index.sources[job]) == 1 or len(index.targets[job]) == 1
        effect = "direct" if is_only_way or lineage.is_stated(source, target) else "unknown"
    else:
        # An output of constants alone, such as a count of rows, still depends on what was read.
        effect = "direct" if any(edge.direct for edge in edges) else "indirect"
    return Step(job, column_of(reached), effect, edges, gaps)
