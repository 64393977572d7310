"""This module lists the differences between two graphs."""

from collections.abc import Iterator, Set
from typing import Literal, NamedTuple, get_args

from lab.lineage.model.gaps import REASONS
from lab.lineage.model.graph import DERIVED, Column, ColumnEdge, Edge, Name, Transformation
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.model.spelling import column_key
from lab.lineage.model.sql import sql_difference, sql_gist
from lab.lineage.model.timeline import compare_fields
from lab.lineage.questions.lookalikes import resemblance

Verb = Literal["failed", "skipped", "removed", "changed", "added"]
VERBS: tuple[Verb, ...] = get_args(Verb)
_GONE_OR_NEW: tuple[Verb, Verb] = ("removed", "added")
Kind = Literal[
    "run",
    "job",
    "sql",
    "dataset",
    "alias",
    "edge",
    "column",
    "type",
    "column_edge",
    "transformation",
    "unknown_hop",
]

# Looking for a renamed dataset's new name compares every removed one with every added one.
_MOST_PAIRS_COMPARED = 250_000


class Difference(NamedTuple):
    verb: Verb
    kind: Kind
    node: Node
    description: str
    details: tuple[str, ...] = ()


def _dataset_node(name: Name, field: str | None = None) -> Node:
    return Node.of(Column(name.namespace, name.name, field))


def transformations_text(transformations: tuple[Transformation, ...]) -> str:
    words = (
        " ".join(filter(None, (each.type, each.subtype, "masking" if each.masking else None)))
        + (f" {DERIVED}" if each.derived else "")
        for each in transformations
    )
    return ", ".join(words) or "not stated"


class Comparison:
    """This compares two graphs. What the new one lacks because a job is `unfinished` is no loss."""

    def __init__(self, old: Index, new: Index, unfinished: Set[Name], *, partial: bool) -> None:
        self._old, self._new, self._unfinished, self._partial = old, new, unfinished, partial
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

    def differences(self) -> Iterator[Difference]:
        yield from self._jobs()
        yield from self._datasets()
        for before, after in self._successors.items():
            is_hearsay = not (self._new.producers[after] and self._new.datasets[after].fields)
            is_incomplete = is_hearsay and not self._unfinished.isdisjoint(_users(self._old, before))
            found = (*self._names(before, after), *self._fields(before, after))
            yield from (each for each in found if not (is_incomplete and each.verb == "removed"))
            yield from self._drop(before, after)
        yield from self._edges()
        yield from self._flows()
        yield from self._column_edges()
        yield from self._gaps()

    def _successor(self, name: Name) -> Name:
        return self._successors.get(name, name)

    def _jobs(self) -> Iterator[Difference]:
        old, new = self._old.jobs, self._new.jobs
        for job in (job for job in old if job not in new and job not in self._unfinished):
            yield Difference("removed", "job", Node.of_job(job), str(job))
        for job in new:
            if job not in old:
                yield Difference("added", "job", Node.of_job(job), str(job))
            elif lines := self._sql_difference(job):
                yield Difference("changed", "sql", Node.of_job(job), self._new.job_label(job), tuple(lines))

    def _sql_difference(self, job: Name) -> list[str]:
        old, new = self._old.jobs[job].sql, self._new.jobs[job].sql
        if old is None or new is None or (not new and job in self._unfinished):
            return []
        same = set(map(sql_gist, old)).intersection(map(sql_gist, new))
        before, after = (
            "\n".join(each for each in side if sql_gist(each) not in same) for side in (old, new)
        )
        return sql_difference(before, after)

    def _datasets(self) -> Iterator[Difference]:
        added = [name for name in self._new.datasets if name not in self._kept]
        removed = [
            name for name in self._old.datasets if name not in self._successors and not self._is_excused(name)
        ]
        candidates = added if len(added) * len(removed) <= _MOST_PAIRS_COMPARED else []
        for name in removed:
            twins = (
                f"; {other} looks like it ({why[0]})"
                for other in candidates
                if (why := resemblance(name, other))
            )
            yield Difference("removed", "dataset", _dataset_node(name), f"{name}{next(twins, '')}")
        yield from (Difference("added", "dataset", _dataset_node(name), str(name)) for name in added)

    def _is_excused(self, dataset: Name) -> bool:
        users = _users(self._old, dataset)
        return users <= self._unfinished if users else self._partial

    def _drop(self, before: Name, after: Name) -> Iterator[Difference]:
        was, now = self._old.datasets[before].dropped, self._new.datasets[after].dropped
        # A graph that could not record a drop may hold the same one, unless another job has come to write it.
        if was is None and set(self._new.writers[after]) <= set(self._old.writers[before]):
            return
        if now and not was:
            yield Difference("removed", "dataset", _dataset_node(before), f"{after} was dropped")
        elif was and now is False and self._unfinished.isdisjoint(self._old.writers[before]):
            yield Difference("added", "dataset", _dataset_node(after), f"{after} exists again")

    def _names(self, before: Name, after: Name) -> Iterator[Difference]:
        if before != after:
            description = f"{self._new.label(after)}: was {before}, is now {after}"
            yield Difference("changed", "dataset", _dataset_node(after), description)
        old_names, new_names = set(self._old.names(before)), set(self._new.names(after))
        for alias in sorted(old_names - new_names - {before}):
            yield Difference("removed", "alias", _dataset_node(before), f"{alias} of {before}")
        for alias in sorted(new_names - old_names - {after}):
            yield Difference("added", "alias", _dataset_node(after), f"{alias} of {after}")

    def _fields(self, before: Name, after: Name) -> Iterator[Difference]:
        def difference(verb: Verb, kind: Kind, field: str, ending: str = "") -> Difference:
            node = _dataset_node(before if verb == "removed" else after, field)
            return Difference(verb, kind, node, f"{self._new.label(after)}.{field}{ending}")

        old_fields, new_fields = self._old.datasets[before].fields, self._new.datasets[after].fields
        removed, added, retyped = compare_fields(old_fields, new_fields)
        old_types, new_types = (
            {column_key(each.name): each.type for each in fields} for fields in (old_fields, new_fields)
        )
        for verb, fields, others in zip(_GONE_OR_NEW, (removed, added), (new_types, old_types), strict=True):
            yield from (
                difference(verb, "column", each.name)
                for each in fields
                if column_key(each.name) not in others
            )
        for was, now in retyped:
            yield difference("changed", "type", now.name, f": was {was.type}, is now {now.type}")
        for field in new_fields:
            old_type = old_types.get(column_key(field.name), field.type)
            if old_type and not field.type:
                yield difference("removed", "type", field.name, f": was {old_type}")
            elif field.type and not old_type:
                yield difference("added", "type", field.name, f": {field.type}")

    def _edges(self) -> Iterator[Difference]:
        old = {
            Edge(edge.job, self._successor(edge.dataset), edge.direction): edge
            for edge in self._old.graph.edges
        }
        new = set(self._new.graph.edges)
        for edge in old:
            if edge not in new and edge.job not in self._unfinished:
                yield self._edge("removed", self._old, old[edge])
        yield from (self._edge("added", self._new, edge) for edge in self._new.graph.edges if edge not in old)

    def _edge(self, verb: Verb, index: Index, edge: Edge) -> Difference:
        # A dataset that was respelled has the same short name in both graphs.
        is_kept = self._successor(edge.dataset) in self._kept
        job, dataset = index.job_label(edge.job), index.label(edge.dataset) if is_kept else str(edge.dataset)
        if edge.direction == "input":
            return Difference(verb, "edge", Node.of_job(edge.job), f"{job} reads {dataset}")
        return Difference(verb, "edge", _dataset_node(edge.dataset), f"{job} writes {dataset}")

    def _flows(self) -> Iterator[Difference]:
        """Compare the pairs of datasets that a rename, a view or a `lineage` facet joins."""
        old, new = (
            {
                (job.id, self._successor(source), self._successor(flow.target))
                for job in index.jobs.values()
                if job.id in self._old.jobs and job.id in self._new.jobs and job.id not in self._unfinished
                for flow in job.flows or ()
                for source in flow.sources
            }
            for index in (self._old, self._new)
        )
        for verb, index, pairs in zip(
            _GONE_OR_NEW, (self._old, self._new), (old - new, new - old), strict=True
        ):
            for job, source, target in sorted(pairs):
                description = f"{index.job_label(job)} fills {index.label(target)} from {index.label(source)}"
                yield Difference(verb, "edge", _dataset_node(target), description)

    def _column_edges(self) -> Iterator[Difference]:
        """Leave out the edges of a job or a dataset that came or went whole: they would bury the rest."""
        old, new = (
            {
                (self._key(edge.source), self._key(edge.target), edge.job): edge
                for edge in index.graph.column_edges
            }
            for index in (self._old, self._new)
        )
        for ends, edge in old.items():
            _, target, job = ends
            is_unsaid = job in self._unfinished and not self._new.lineage(job).explains(target.dataset)
            if ends not in new and self._is_kept(*ends) and not is_unsaid:
                yield Difference("removed", "column_edge", Node.of(edge.target), _described(self._old, edge))
        for ends, edge in new.items():
            if ends not in old and self._is_kept(*ends):
                yield Difference("added", "column_edge", Node.of(edge.target), _described(self._new, edge))
            elif ends in old and old[ends].transformations != edge.transformations:
                was, now = (transformations_text(each.transformations) for each in (old[ends], edge))
                warning = "no longer masked; " if old[ends].masked and edge.direct and not edge.masked else ""
                description = f"{_ends(self._new, edge)}: {warning}was {was}, is now {now}"
                yield Difference("changed", "transformation", Node.of(edge.target), description)

    def _key(self, column: Column) -> Column:
        """Give the column a name that is the same in both graphs."""
        dataset = self._successor(column.dataset)
        return Column(dataset.namespace, dataset.name, column.field and column_key(column.field))

    def _is_kept(self, source: Column, target: Column, job: Name) -> bool:
        return (
            job in self._old.jobs and job in self._new.jobs and {source.dataset, target.dataset} <= self._kept
        )

    def _gaps(self) -> Iterator[Difference]:
        """Report what has become unknown. What has become known shows as new column edges."""
        for job, stated in self._new.jobs.items():
            # In a graph that could not record constants, each of them looks unknown.
            if job in self._unfinished or stated.sourceless is None:
                continue
            earlier = self._old.jobs.get(job)
            known = set(map(self._key, self._old.lineage(job).unknown_places))
            for place, reason in self._new.lineage(job).unknown_places.items():
                was_recorded = reason != "silent_run" or not earlier or earlier.sourceless is not None
                if was_recorded and self._key(place) not in known:
                    node = Node.of(place)
                    description = f"{node.label(self._new)}, in {self._new.job_label(job)}: {REASONS[reason]}"
                    yield Difference("added", "unknown_hop", node, description)


def _users(index: Index, dataset: Name) -> set[Name]:
    return {*index.producers[dataset], *index.consumers[dataset]}


def _ends(index: Index, edge: ColumnEdge) -> str:
    target, source = index.column_label(edge.target), index.column_label(edge.source)
    return f"{target} <- {source}, in {index.job_label(edge.job)}"


def _described(index: Index, edge: ColumnEdge) -> str:
    return _ends(index, edge) + (
        f" ({transformations_text(edge.transformations)})" if edge.transformations else ""
    )
