"""Test a claimed mask: the raw values must not arrive."""

import re
from collections.abc import Sequence
from contextlib import closing

from lab.experiments.proving.effects import Row, plain
from lab.experiments.proving.evidence import Trial
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, ColumnEdge
from lab.lineage.model.index import Index

# Any long column of hashes holds such a text by chance.
_LIKE_A_HASH = re.compile(r"[0-9a-fA-F]{0,15}")


def masked_paths(index: Index, source: Column) -> dict[Column, list[ColumnEdge]]:
    """Return the columns that the source's values reach only masked, each with the edges that mask them."""
    masks: dict[Column, list[ColumnEdge]] = {}
    reached: set[tuple[Column, ColumnEdge | None]] = set()
    waiting: list[tuple[Column, ColumnEdge | None]] = [(source, None)]
    while waiting:
        place, mask = waiting.pop()
        for edge in index.column_edges_from[place.dataset]:
            step = (edge.target, mask or (edge if edge.masked else None))
            if edge.direct and overlaps(edge.source.field, place.field) and step not in reached:
                reached.add(step)
                waiting.append(step)
    for place, mask in reached:
        if mask and (place, None) not in reached:
            masks.setdefault(place, []).append(mask)
    return masks


def arrives(trial: Trial, before: Sequence[Row], after: Sequence[Row], column: str | None) -> bool:
    """Tell whether a trial's values are in a column, among the cells that the baseline did not have."""
    from lab.lifecycle.private_data.values import Values

    old, new = (
        {cell for row in rows for name, cell in row.items() if overlaps(name, column)}
        for rows in (before, after)
    )
    cells = set(map(plain, new - old))
    # A short value turns up by chance, as when a count equals an id, but hardly several that are all new.
    if trial.change.is_shift and len(cells) > 2 and cells <= set(map(str, trial.values)):
        return True
    with closing(Values()) as values:
        values.add(
            each for each in trial.values if isinstance(each, str) and not _LIKE_A_HASH.fullmatch(each)
        )
        values.seal()
        return bool(values.within(cells))
