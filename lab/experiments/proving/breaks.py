"""Find the job at which a missing path breaks off, from what the same change did to the job's inputs."""

from collections.abc import Collection, Iterator

from lab.experiments.proving.claims import claimed_places
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, Name, column_order
from lab.lineage.model.index import Index
from lab.lineage.questions.proof import Break, Pair


class Breaks:
    """`pairs` are the verdicts on one source column, and `compared` the datasets whose rows were seen."""

    def __init__(
        self, index: Index, source: Column, pairs: Collection[Pair], compared: Collection[Name]
    ) -> None:
        self._index, self._source, self._seen = index, source, {*compared, source.dataset}
        self._missing = {each.target for each in pairs if each.verdict == "missing" and not each.unmasked}
        # Of a dataset that was not compared, only the graph can say what has changed.
        self._changed = {
            source,
            *(each.target for each in pairs if each.verdict != "unconfirmed"),
            *(each for each in claimed_places(index, source) if each.dataset not in self._seen),
        }

    def before(self, target: Column) -> tuple[Break, ...]:
        index, places = self._index, [target]
        found: list[Break] = []
        # The list grows while it is read.
        for place in places:
            feeding = list(self._feeding(place))
            # If what the graph does lead there has changed, this job has told the truth.
            leading = [*feeding, *self._feeding(Column(place.namespace, place.name, None))]
            excuses = [
                each for each in self._missing - {target} if any(_overlap(each, one) for one in leading)
            ]
            unseen = [each for each in feeding if each.dataset not in self._seen]
            places += [
                each for each in sorted({*(excuses or unseen)}, key=column_order) if each not in places
            ]
            for job in () if excuses else index.producers[place.dataset]:
                changed = [each for each in self._changed - {place} if each.dataset in index.sources[job]]
                if sources := [each for each in changed if each.field] or changed:
                    found.append(Break(job, tuple(sorted(sources, key=column_order)), place))
        # No job that writes it names an input that changed.
        writers: list[Name | None] = [*index.producers[target.dataset]]
        return tuple(found or (Break(job, (self._source,), target) for job in writers or [None]))

    def _feeding(self, place: Column) -> Iterator[Column]:
        index = self._index
        for edge in index.column_edges_into[place.dataset]:
            if _overlap(edge.target, place):
                yield edge.source
        for job in index.producers[place.dataset] if place.field is None else ():
            yield from (Column(each.namespace, each.name, None) for each in index.sources[job])


def _overlap(one: Column, other: Column) -> bool:
    """The rows of a dataset are not its columns."""
    if one.field is None or other.field is None:
        return one == other
    return one.dataset == other.dataset and overlaps(one.field, other.field)
