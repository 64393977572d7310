"""This module finds what one input column can change, according to the graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, ColumnEdge, Name
from lab.lineage.model.index import Index

# How a path acts: values travel all along it, or it steers them, or it only lets rows through or not.
# A sort, and a filter on every column, which validates, seldom do even that: they only `may_filter`.
Way = Literal["direct", "steers", "filters", "may_filter"]
_COMBINING = ("AGGREGATION", "GROUP_BY", "WINDOW", "JOIN")


@dataclass(frozen=True)
class Claims:
    """This holds what the paths from the column reach in one dataset."""

    direct: frozenset[str]
    indirect: frozenset[str]
    rows: frozenset[Way]
    # Whether a row here is made of several, so that a filter can change its values.
    combines_rows: bool
    counts: frozenset[str]
    # The columns that a join on this one may fill from another, whose values are then equal to its own.
    looked_up: frozenset[str]


def claims_on(index: Index, source: Column, dataset: Name) -> Claims:
    reached = {(place.field, way) for place, way in _reach(index, source) if place.dataset == dataset}
    direct = frozenset(field for field, way in reached if field and way == "direct")
    rows = frozenset(way for field, way in reached if field is None)
    into = index.column_edges_into[dataset]
    filled = frozenset(edge.target.field or "" for edge in into if edge.direct and edge.source != edge.target)
    indirect = frozenset(field for field, _ in reached if field) - direct
    return Claims(
        direct=direct,
        indirect=indirect,
        rows=rows,
        combines_rows=any(
            each.subtype in _COMBINING for edge in _upstream(index, dataset) for each in edge.transformations
        ),
        counts=frozenset(
            edge.target.field
            for edge in into
            for each in edge.transformations
            # Spark's listener and our emitters both mark a count so.
            if edge.target.field and each.subtype == "AGGREGATION" and each.masking
        ),
        looked_up=(filled if rows else filled & indirect) - direct,
    )


def claimed_places(index: Index, source: Column) -> set[Column]:
    return {source, *(place for place, _ in _reach(index, source))}


def _reach(index: Index, source: Column) -> set[tuple[Column, Way]]:
    reached: set[tuple[Column, Way]] = set()
    waiting: list[tuple[Column, Way]] = [(source, "direct")]
    while waiting:
        further = set(_steps(index, *waiting.pop())) - reached
        reached |= further
        waiting += further
    return reached


def _steps(index: Index, place: Column, way: Way) -> Iterator[tuple[Column, Way]]:
    if place.field is None:
        for job in index.readers[place.dataset]:
            yield from ((_rows(output), way) for output in index.outputs[job])
        return
    for edge in index.column_edges_from[place.dataset]:
        if not overlaps(edge.source.field, place.field):
            continue
        if edge.direct:
            yield edge.target, way
        uses = {each.subtype for each in edge.transformations if each.type == "INDIRECT"}
        if edge.target.field is not None and uses and not edge.direct:
            yield edge.target, "steers"
        # Older emitters repeat a filter or a grouping on every column, and have no edge to all rows.
        if edge.target.field is None or uses - {"CONDITIONAL"}:
            yield _rows(edge.target.dataset), _way_to_rows(index, edge, uses)


def _way_to_rows(index: Index, edge: ColumnEdge, uses: set[str | None]) -> Way:
    if not uses or not uses <= {"FILTER", "SORT"}:
        return "steers"
    filtered = {
        each.source.field
        for each in index.column_edges_of[edge.job]
        if each.source.dataset == edge.source.dataset
        and any(how.subtype == "FILTER" for how in each.transformations)
    }
    validates = len(filtered) > 1 and filtered.issuperset(index.columns(edge.source.dataset))
    return "may_filter" if validates or "FILTER" not in uses else "filters"


def _upstream(index: Index, dataset: Name) -> list[ColumnEdge]:
    edges, seen, waiting = [], {dataset}, [dataset]
    while waiting:
        into = index.column_edges_into[waiting.pop()]
        edges += into
        sources = {edge.source.dataset for edge in into} - seen
        seen |= sources
        waiting += sources
    return edges


def _rows(dataset: Name) -> Column:
    return Column(dataset.namespace, dataset.name, None)
