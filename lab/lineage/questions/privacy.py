"""Where a column's unmasked values can arrive."""

from collections import deque
from collections.abc import Iterator

import msgspec

from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index


class Hop(msgspec.Struct, frozen=True):
    """`column` has no field when the job has no column lineage, and the values may be in any."""

    job: Name
    column: Column


def overlaps(one: str | None, other: str | None) -> bool:
    """Whether two fields share values: emitters differ in letter case, and a struct holds its members."""
    if one is None or other is None:
        return True
    one, other = f"{one.casefold()}.", f"{other.casefold()}."
    return one.startswith(other) or other.startswith(one)


def exposures(index: Index, private: Column) -> dict[Column, tuple[Hop, ...]]:
    """Every column that the values reach, or may, with a shortest path to it."""
    paths: dict[Column, tuple[Hop, ...]] = {private: ()}
    waiting = deque([private])
    while waiting:
        column = waiting.popleft()
        for hop in _hops(index, column):
            if hop.column not in paths:
                paths[hop.column] = (*paths[column], hop)
                waiting.append(hop.column)
    del paths[private]
    return paths


def _hops(index: Index, column: Column) -> Iterator[Hop]:
    for edge in index.column_edges_from[column.dataset]:
        if edge.direct and not edge.masked and overlaps(edge.source.field, column.field):
            yield Hop(edge.job, edge.target)
    for job in index.readers[column.dataset]:
        for output in index.outputs[job]:
            if index.is_opaque(column.dataset, job, output):
                yield Hop(job, Column(output.namespace, output.name, None))
