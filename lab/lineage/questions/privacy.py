"""This module finds where a column's unmasked values arrive, or may for all that the lineage says."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from lab.lineage.model.columns import overlaps
from lab.lineage.model.gaps import Gap
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.model.types import can_hold
from lab.lineage.questions.lookalikes import lookalikes, nested_paths
from lab.lineage.questions.steps import Crossings, Effect, Step, column_of
from lab.lineage.questions.walk import Visit, Walk


def exposures(
    index: Index, private: Column, is_vouched: Callable[[Name, Column | None], bool]
) -> list[Visit]:
    """List a visit for each column reached, by a certain path if any, and for each job with no output.

    A place with no field stands for the columns that no schema lists. An unknown hop is not followed where
    `is_vouched` holds for its job and its end.
    """

    twins: dict[Name, list[Name]] = defaultdict(list)
    for one, other in (*((pair.usual, pair.odd) for pair in lookalikes(index)), *nested_paths(index)):
        twins[one].append(other)
        twins[other].append(one)

    crossings = Crossings(index, downstream=True)

    def gaps(job: Name, place: Column) -> list[Gap]:
        lineage, source = index.lineage(job), place.dataset
        if not index.targets[job]:
            return lineage.gaps_from(source)
        targets = crossings.others(job, source, lambda _: index.type_of(place))
        return [gap for target in targets for gap in lineage.gaps_between(source, target)]

    def steps(place: Column, _: Effect) -> Iterator[Step]:
        for edge in index.column_edges_from[place.dataset] if place.field else ():
            is_copy = edge.direct and not edge.masked and edge.source != edge.target
            if is_copy and overlaps(edge.source.field, place.field):
                yield Step(edge.job, edge.target, "direct", (edge,))
        for job in index.consumers[place.dataset]:
            for gap in gaps(job, place):
                target = gap.target
                for end in [column_of(target, field) for field in gap.fields] if target else [None]:
                    if (end is None or fits(place, end)) and not is_vouched(job, end):
                        yield Step(job, end, "unknown", gaps=(gap,))
        # If two names share their data after all, the readers of the other name get the values too.
        for twin in twins[place.dataset]:
            end = column_of(twin, place.field)
            if readers := [job for job in index.consumers[twin] if not is_vouched(job, end)]:
                gap = Gap(readers[0], place.dataset, twin, (place.field,), "lookalike")
                yield Step(gap.job, end, "unknown", gaps=(gap,))

    def fits(place: Column, end: Column) -> bool:
        return can_hold(index.type_of(end), index.type_of(private), cast_to=index.type_of(place))

    walk = Walk(index, Node.of(private), downstream=True, steps=steps)
    found: dict[Column | Name, Visit] = {}
    for visit in walk.visits:
        if (place := visit.step.place) is None:
            found.setdefault(visit.step.job, visit)
        elif not visit.repeated:
            found[place] = visit
    return list(found.values())
