"""What changed between two graphs, and what lies downstream of each change."""

from collections.abc import Iterator
from functools import cache
from typing import Literal

import msgspec

from lab.lineage.model.aliases import moved
from lab.lineage.model.graph import Column, ColumnEdge, Edge, Name, Transformation
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.model.timeline import compare_fields
from lab.lineage.questions.lookalikes import resemblance
from lab.lineage.questions.steps import Effect
from lab.lineage.questions.walk import Walk

Verb = Literal["removed", "changed", "added"]
Kind = Literal["job", "dataset", "alias", "edge", "column", "type", "column_edge", "transformation"]

FAILING: dict[str, tuple[Verb, ...]] = {
    "loss": ("removed",),
    "change": ("removed", "changed"),
    "any": ("removed", "changed", "added"),
}
# Looking for a renamed dataset's new name compares every removed one with every added one.
_MOST_PAIRS_COMPARED = 250_000


class Affected(msgspec.Struct, frozen=True):
    node: Node
    label: str
    effect: Effect


class Change(msgspec.Struct, frozen=True):
    """`node` is where the change lands; `downstream` is taken from the old graph for what was removed."""

    change: Verb
    kind: Kind
    node: Node
    description: str
    downstream: tuple[Affected, ...]
    owners: tuple[str, ...]


_Found = tuple[Verb, Kind, Node, str]


def diff(old: Lineage, new: Lineage) -> list[Change]:
    """Losses first. Run states are not compared."""

    @cache
    def consequences(lineage: Lineage, node: Node) -> tuple[tuple[Affected, ...], tuple[str, ...]]:
        walk = Walk(lineage.index, node, downstream=True)
        nodes = [(_node(place), walk.effects[place]) for place in walk.places]
        affected = tuple(Affected(each, each.label(lineage.index), effect) for each, effect in nodes)
        owners = {*(lineage.job_owners(node.id) if node.kind == "job" else lineage.dataset_owners(node.id))}
        owners.update(name for job in walk.jobs for name in lineage.job_owners(job))
        owners.update(name for place in walk.places for name in lineage.dataset_owners(place.dataset))
        return affected, tuple(sorted(owners))

    changes = [
        Change(verb, kind, node, description, *consequences(old if verb == "removed" else new, node))
        for verb, kind, node, description in _Comparison(old.index, new.index).changes()
    ]
    return sorted(changes, key=lambda change: FAILING["any"].index(change.change))


def _node(place: Column) -> Node:
    return Node("dataset" if place.field is None else "column", place.namespace, place.name, place.field)


def _dataset_node(name: Name, field: str | None = None) -> Node:
    return _node(Column(name.namespace, name.name, field))


def _job_node(name: Name) -> Node:
    return Node("job", name.namespace, name.name)


def transformations_text(transformations: tuple[Transformation, ...]) -> str:
    words = (
        " ".join(filter(None, (each.type, each.subtype, "masking" if each.masking else None)))
        for each in transformations
    )
    return ", ".join(words) or "not stated"


class _Comparison:
    def __init__(self, old: Index, new: Index) -> None:
        self._old, self._new = old, new
        # A dataset is the same one if it keeps any of its names, as a table does when it moves.
        self._successors = {name: name for name in old.datasets if name in new.datasets}
        self._kept = set(self._successors)
        for name in (name for name in old.datasets if name not in new.datasets):
            heirs = [
                heir
                for heir in map(new.main, old.names(name))
                if heir in new.datasets and heir not in self._kept
            ]
            if heirs:
                self._successors[name] = heirs[0]
                self._kept.add(heirs[0])

    def changes(self) -> Iterator[_Found]:
        old, new = self._old, self._new
        yield from (("removed", "job", _job_node(job), str(job)) for job in old.jobs if job not in new.jobs)
        yield from (("added", "job", _job_node(job), str(job)) for job in new.jobs if job not in old.jobs)
        yield from self._datasets()
        for before, after in self._successors.items():
            yield from self._dataset(before, after)
        yield from self._edges()
        yield from self._column_edges()

    def _successor(self, name: Name) -> Name:
        return self._successors.get(name, name)

    def _is_kept(self, source: Column, target: Column, job: Name) -> bool:
        return (
            job in self._old.jobs and job in self._new.jobs and {source.dataset, target.dataset} <= self._kept
        )

    def _datasets(self) -> Iterator[_Found]:
        added = [name for name in self._new.datasets if name not in self._kept]
        removed = [name for name in self._old.datasets if name not in self._successors]
        candidates = added if len(added) * len(removed) <= _MOST_PAIRS_COMPARED else []
        for name in removed:
            twins = (
                f"; {other} looks like it ({why[0]})"
                for other in candidates
                if (why := resemblance(name, other))
            )
            yield "removed", "dataset", _dataset_node(name), f"{name}{next(twins, '')}"
        yield from (("added", "dataset", _dataset_node(name), str(name)) for name in added)

    def _dataset(self, before: Name, after: Name) -> Iterator[_Found]:
        label = self._new.label(after)
        if before != after:
            yield "changed", "dataset", _dataset_node(after), f"{label}: was {before}, is now {after}"
        old_names, new_names = set(self._old.names(before)), set(self._new.names(after))
        for alias in sorted(old_names - new_names - {before}):
            yield "removed", "alias", _dataset_node(before), f"{alias} of {before}"
        for alias in sorted(new_names - old_names - {after}):
            yield "added", "alias", _dataset_node(after), f"{alias} of {after}"
        old_fields, new_fields = self._old.datasets[before].fields, self._new.datasets[after].fields
        removed, added, retyped = compare_fields(old_fields, new_fields)
        for field in removed:
            yield "removed", "column", _dataset_node(before, field.name), f"{label}.{field.name}"
        for field in added:
            yield "added", "column", _dataset_node(after, field.name), f"{label}.{field.name}"
        for was, now in retyped:
            yield (
                "changed",
                "type",
                _dataset_node(after, now.name),
                f"{label}.{now.name}: was {was.type}, is now {now.type}",
            )
        old_types = {field.name: field.type for field in old_fields}
        for field in (field for field in new_fields if field.name in old_types):
            if old_types[field.name] and not field.type:
                yield (
                    "removed",
                    "type",
                    _dataset_node(before, field.name),
                    f"{label}.{field.name}: was {old_types[field.name]}",
                )
            elif field.type and not old_types[field.name]:
                yield "added", "type", _dataset_node(after, field.name), f"{label}.{field.name}: {field.type}"

    def _edges(self) -> Iterator[_Found]:
        old = {
            Edge(edge.job, self._successor(edge.dataset), edge.direction): edge
            for edge in self._old.graph.edges
        }
        new = set(self._new.graph.edges)
        yield from (self._edge_change("removed", self._old, old[edge]) for edge in old if edge not in new)
        yield from (
            self._edge_change("added", self._new, edge) for edge in self._new.graph.edges if edge not in old
        )

    def _column_edges(self) -> Iterator[_Found]:
        """Those of a job or a dataset that came or went as a whole are left out: they would bury the rest."""
        old = {
            (moved(edge.source, self._successor), moved(edge.target, self._successor), edge.job): edge
            for edge in self._old.graph.column_edges
        }
        new = {(edge.source, edge.target, edge.job): edge for edge in self._new.graph.column_edges}
        for ends, edge in old.items():
            if ends not in new and self._is_kept(*ends):
                yield "removed", "column_edge", _node(edge.target), _described(self._old, edge)
        for ends, edge in new.items():
            if ends not in old and self._is_kept(*ends):
                yield "added", "column_edge", _node(edge.target), _described(self._new, edge)
            elif ends in old and old[ends].transformations != edge.transformations:
                was, now = (transformations_text(each.transformations) for each in (old[ends], edge))
                warning = "no longer masked; " if old[ends].masked and edge.direct and not edge.masked else ""
                description = f"{_ends(self._new, edge)}: {warning}was {was}, is now {now}"
                yield "changed", "transformation", _node(edge.target), description

    def _edge_change(self, verb: Verb, index: Index, edge: Edge) -> _Found:
        # A dataset that was respelled has the same short name in both graphs.
        is_kept = self._successor(edge.dataset) in self._kept
        job, dataset = index.job_label(edge.job), index.label(edge.dataset) if is_kept else str(edge.dataset)
        if edge.direction == "input":
            return verb, "edge", _job_node(edge.job), f"{job} reads {dataset}"
        return verb, "edge", _dataset_node(edge.dataset), f"{job} writes {dataset}"


def _ends(index: Index, edge: ColumnEdge) -> str:
    target, source = index.column_label(edge.target), index.column_label(edge.source)
    return f"{target} <- {source}, in {index.job_label(edge.job)}"


def _described(index: Index, edge: ColumnEdge) -> str:
    return _ends(index, edge) + (
        f" ({transformations_text(edge.transformations)})" if edge.transformations else ""
    )
