"""This module holds the rule that decides where a job's column lineage is silent.

Each output column of a job is explained by column edges, listed as having no source, or unknown. An input
that no column edge names is unknown too, and so is what becomes of the inputs of a job with no output.
"""

from collections import defaultdict
from collections.abc import Iterable, Set
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import msgspec

from lab.lineage.model.columns import enclosing, overlaps
from lab.lineage.model.graph import Column, ColumnEdge, Name, Witness

if TYPE_CHECKING:
    from lab.lineage.model.index import Index

Reason = Literal[
    "no_column_lineage",
    "left_out",
    "own_source",
    "wildcard",
    "silent_run",
    "unclear_sql",
    "no_schema",
    "unnamed_input",
    "no_output",
    "lookalike",
]
# A field of None stands for the columns that no schema lists.
Fields = tuple[str | None, ...]

REASONS: dict[Reason, str] = {
    "no_column_lineage": "no column lineage",
    "left_out": "left out of the column lineage",
    "own_source": "reported as its own only source",
    "wildcard": "reported as coming from `*`",
    "silent_run": "one of the job's runs wrote it and gave no source",
    "unclear_sql": "the job's SQL could not be followed to all of its sources",
    "no_schema": "no schema lists the output's columns",
    "unnamed_input": "no column edge names the input",
    "no_output": "the job names no output",
    "lookalike": "the job reads what may be the same data under another name",
}
# Iceberg and Hudi add these to every row that they read. No job fills them.
_METADATA = frozenset(
    {
        *("_file", "_pos", "_spec_id", "_partition", "_deleted", "_row_id", "_last_updated_sequence_number"),
        *("_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_file_name", "_hoodie_partition_path"),
        "_hoodie_record_key",
    }
)
# Some emitters repeat these on every column, also on one whose real source they have lost.
_ON_ALL_ROWS = frozenset({"FILTER", "JOIN", "GROUP_BY", "SORT"})


class Gap(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """A gap is an unknown hop: `job` may put any column of `source` into these `fields` of `target`."""

    job: Name
    source: Name
    target: Name | None
    fields: Fields
    reason: Reason

    @property
    def any_column(self) -> bool:
        """Tell whether the gap concerns its target as a whole, and not certain columns of it."""
        by_column = ("left_out", "own_source", "wildcard", "silent_run", "unclear_sql")
        return self.reason not in by_column


class JobLineage:
    """This holds what one job says, and leaves unsaid, about the ways from its inputs to its outputs."""

    def __init__(self, index: "Index", job: Name) -> None:
        self._index, self._job = index, job
        stated = index.jobs.get(job)
        self._is_inner_query = bool(stated and stated.inner_query)
        self.sourceless = frozenset((stated and stated.sourceless) or ())
        self.edges: dict[tuple[Name, Name], list[ColumnEdge]] = defaultdict(list)
        self._into: dict[Name, list[ColumnEdge]] = defaultdict(list)
        for edge in index.column_edges_of[job]:
            self.edges[edge.source.dataset, edge.target.dataset].append(edge)
            self._into[edge.target.dataset].append(edge)
        self._constants: dict[Name, set[str]] = defaultdict(set)
        for column in self.sourceless:
            self._constants[column.dataset].add(column.field or "")
        self._unexplained: dict[Name, list[str]] = defaultdict(list)
        for column in stated.unexplained if stated else ():
            self._unexplained[column.dataset].append(column.field or "")
        witness = (stated and stated.derived) or Witness()
        self._explained, self._unresolved = _by_dataset(witness.explained), _by_dataset(witness.unresolved)
        flows = (stated and stated.flows) or ()
        self._paired = {(source, flow.target) for flow in flows for source in flow.sources}
        self._closed = {flow.target for flow in flows if flow.kind == "explicit"}
        self._named = {source for source, _ in self.edges}
        # These could have gone into any output, unlike a table that the job only renames.
        self._inputs = {
            *index.inputs[job],
            *witness.reads,
            *(self._named - {each for each, _ in self._paired}),
        }
        self._unnamed = self._inputs - self._named
        self._stated_targets: dict[Name, set[Name]] = defaultdict(set)
        self._stated_sources: dict[Name, set[Name]] = defaultdict(set)
        for source, target in (*self.edges, *self._paired):
            self._stated_targets[source].add(target)
            self._stated_sources[target].add(source)
        self._unknown: dict[Name, dict[Reason, Fields]] = {}

    def gaps(self) -> list[Gap]:
        """List every unknown hop through the job."""
        return [gap for source in self._index.sources[self._job] for gap in self.gaps_from(source)]

    @cached_property
    def unknown_places(self) -> dict[Column, Reason]:
        """Map the columns and whole datasets on which the job is silent to the reason."""
        places: dict[Column, Reason] = {}
        for gap in self.gaps():
            dataset = gap.source if gap.target is None or gap.reason == "unnamed_input" else gap.target
            for field in (None,) if gap.any_column else gap.fields:
                places[Column(dataset.namespace, dataset.name, field)] = gap.reason
        return places

    @cached_property
    def derived_places(self) -> set[Column]:
        """Collect the columns, and the datasets as a whole, of which something is known only from the SQL."""
        places = {edge.target for edges in self._into.values() for edge in edges if edge.derived}
        for name, fields in self._explained.items():
            places.update(Column(name.namespace, name.name, field) for field in fields)
        return places

    def unknown_columns(self) -> set[Column]:
        """Collect the columns of the outputs that have an unknown source, even if the job lists no input."""
        silent = [(gap.target, gap.fields) for gap in self.gaps() if gap.target]
        for target in self._index.targets[self._job]:
            silent += [(target, fields) for fields in self._unknown_columns(target).values()]
        return {Column(name.namespace, name.name, field) for name, fields in set(silent) for field in fields}

    def gaps_from(self, source: Name) -> list[Gap]:
        """List the unknown hops from one input."""
        if self._index.targets[self._job]:
            return [gap for target in self.targets_of(source) for gap in self.gaps_between(source, target)]
        return [] if self._is_inner_query else [Gap(self._job, source, None, (), "no_output")]

    def gaps_between(self, source: Name, target: Name) -> list[Gap]:
        """List the unknown hops from an input to one of the outputs that it may lead to."""
        unknown = self._unknown_columns(target)
        named = (source, target) in self.edges if (source, target) in self._paired else source in self._named
        if not named and "no_column_lineage" not in unknown:
            constants = self._constants[target] - {edge.target.field for edge in self._into[target]}
            constants.difference_update(self._unexplained[target], self._unresolved[target])
            fields = (each for each in self._fields(target) if not _is_among(each, constants))
            unknown = {"unnamed_input": tuple(fields)}
        return [Gap(self._job, source, target, fields, why) for why, fields in unknown.items() if fields]

    def targets_of(self, source: Name) -> list[Name]:
        """List the outputs that an input may lead to, without trying each of a job's thousands."""
        return sorted(self._stated_targets[source].union(*self.ways(source, downstream=True)[1].values()))

    def ways(self, dataset: Name, *, downstream: bool) -> tuple[set[Name], dict[str, list[Name]]]:
        """Return the datasets across the job that are stated to go with this one, and groups that only may.

        A group is shared by many of the job's datasets, and may hold stated ones too.
        """
        if downstream:
            stated = self._stated_targets[dataset]
            groups = ["open"] if dataset in self._unnamed else ["incomplete"] * (dataset in self._inputs)
        else:
            stated = self._stated_sources[dataset]
            groups = ["unnamed"] * (dataset not in self._closed) + ["named"] * (dataset in self._incomplete)
        return stated, {name: self._groups[name] for name in groups}

    @cached_property
    def _groups(self) -> dict[str, list[Name]]:
        return {
            "open": sorted(set(self._index.targets[self._job]) - self._closed),
            "incomplete": sorted(self._incomplete),
            "unnamed": sorted(self._unnamed),
            "named": sorted(self._inputs - self._unnamed),
        }

    @cached_property
    def _incomplete(self) -> set[Name]:
        """Collect the outputs whose column edges do not settle which inputs they come from."""
        targets = set(self._index.targets[self._job]) - self._closed
        return {each for each in targets if not self.explains(each) or self._unknown_columns(each)}

    def is_stated(self, source: Name, target: Name) -> bool:
        """Tell whether a column edge, a rename, a view or a `lineage` facet joins the two datasets."""
        return target in self._stated_targets[source]

    def explains(self, target: Name) -> bool:
        """Tell whether any column edge ends in this output."""
        return bool(self._into[target])

    def _unknown_columns(self, target: Name) -> dict[Reason, Fields]:
        if target not in self._unknown:
            self._unknown[target] = self._judge(target)
        return self._unknown[target]

    def _judge(self, target: Name) -> dict[Reason, Fields]:
        edges: dict[str, list[ColumnEdge]] = defaultdict(list)
        for edge in self._into[target]:
            if edge.target.field is not None:
                edges[edge.target.field].append(edge)
        explained, unresolved = self._explained[target], self._unresolved[target]
        if not edges and not self._constants[target] and not explained:
            return {"no_column_lineage": self._fields(target)}
        unknown: dict[Reason, list[str | None]] = defaultdict(list)
        for field in self._fields(target):
            if field is None:
                if None not in explained:
                    unknown["no_schema"].append(None)
            elif field in unresolved:
                unknown["unclear_sql"].append(field)
            elif not explained.isdisjoint(enclosing(field)):
                continue
            elif reason := why_unknown(
                [edge for name in enclosing(field) for edge in edges.get(name, ())],
                is_constant=_is_among(field, self._constants[target]),
            ):
                unknown[reason].append(field)
        found = explained.union(*unknown.values())
        if silent := [field for field in self._unexplained[target] if field not in found]:
            unknown["silent_run"] += silent
        return {reason: tuple(fields) for reason, fields in unknown.items()}

    def _fields(self, target: Name) -> Fields:
        """List the columns that the job has to account for."""
        schema = self._index.types(target)
        unlisted = (*self._unexplained[target], *sorted(filter(None, self._unresolved[target])))
        names = dict.fromkeys((*self._index.columns(target), *unlisted))
        has_unlisted = not schema or None in self._unresolved[target]
        return (*columns_to_explain(names, schema), *((None,) if has_unlisted else ()))


def _by_dataset(columns: Iterable[Column]) -> dict[Name, set[str | None]]:
    fields = defaultdict(set)
    for column in columns:
        fields[column.dataset].add(column.field)
    return fields


def columns_to_explain(names: Iterable[str], schema: Iterable[str]) -> list[str]:
    """Leave out metadata columns, and the schema's structs, for which their members account."""
    structs = {name for field in schema for name in enclosing(field)[:-1]}
    return [name for name in names if name not in structs and not _is_among(name, _METADATA)]


def _is_among(field: str | None, names: Set[str]) -> bool:
    return field is not None and not names.isdisjoint(enclosing(field))


def why_unknown(edges: list[ColumnEdge], *, is_constant: bool) -> Reason | None:
    """Judge a column by the edges that end in it or in a struct that holds it."""
    if direct := [edge for edge in edges if edge.direct]:
        if any(edge.source.field == "*" and not edge.masked for edge in direct):
            return "wildcard"
        return "own_source" if all(map(_is_circular, direct)) else None
    chosen = any(each.subtype not in _ON_ALL_ROWS for edge in edges for each in edge.transformations)
    return None if chosen or is_constant else "left_out"


def _is_circular(edge: ColumnEdge) -> bool:
    source, target = edge.source, edge.target
    return source.dataset == target.dataset and (
        overlaps(source.field, target.field) or _is_among(source.field, _METADATA)
    )
