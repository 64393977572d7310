"""This module weighs a job's SQL against its emitter, and adds to the graph what only the SQL says.

No edge is ever removed, and where the two disagree, the graph takes the word that lets more values through.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from lab.lineage.model.columns import enclosing, overlaps
from lab.lineage.model.graph import (
    Column,
    ColumnEdge,
    Graph,
    Job,
    Name,
    Transformation,
    Witness,
    sorted_graph,
)
from lab.lineage.model.index import Index
from lab.lineage.model.renames import Rename
from lab.lineage.model.spelling import column_key, with_one_spelling
from lab.lineage.questions.steps import column_of
from lab.lineage.witness.evidence import Evidence
from lab.lineage.witness.tables import Tables
from lab.lineage.witness.testimony import Output, Testimony, testimonies
from lab.lineage.witness.values import Doubt, Origin, Value
from lab.lineage.wording import listed


def amended(index: Index, evidence: Evidence, renames: Sequence[Rename]) -> Graph:
    graph = index.graph
    jobs, edges, warnings = dict(index.jobs), list(graph.column_edges), list(graph.warnings)
    for name, testimony in testimonies(index, evidence, Tables(index, evidence, renames)).items():
        weighing = _Weighing(jobs[name], index, testimony)
        jobs[name] = weighing.job()
        edges += weighing.edges
        warnings += (f"{name}: {each}" for each in weighing.warnings())
    whole = replace(graph, jobs=tuple(jobs.values()), column_edges=tuple(edges), warnings=tuple(warnings))
    return sorted_graph(with_one_spelling(whole))


class _Weighing:
    def __init__(self, job: Job, index: Index, testimony: Testimony) -> None:
        self._job, self._index, self._testimony = job, index, testimony
        self.edges: list[ColumnEdge] = []
        self._explained: set[Column] = set()
        self._unresolved: set[Column] = set()
        self._sourceless = set(job.sourceless or ())
        self._constants: list[Column] = []
        self._disagreements: list[str] = []
        self._stated: dict[Column, list[ColumnEdge]] = defaultdict(list)
        for edge in index.column_edges_of[job.id]:
            self._stated[edge.target].append(edge)
        self._unknown: set[Column] = set()
        if testimony.outputs or testimony.problems:
            self._unknown = index.lineage(job.id).unknown_columns()
        for target, output in testimony.outputs.items():
            self._output(target, output)

    def job(self) -> Job:
        job = self._job
        if not self._testimony.outputs:
            return job
        # A derived edge must not pass for the whole story of a column that was unknown without it.
        unresolved = self._unresolved | {
            each
            for each in self._unknown - self._explained
            if self._explained.isdisjoint(
                column_of(each.dataset, name) for name in enclosing(each.field or "")
            )
        }
        named = {*self._index.sources[job.id], *(edge.source.dataset for edge in self.edges)}
        reads = self._testimony.reads - named if unresolved else ()
        witness = Witness(tuple(self._explained), tuple(unresolved), tuple(reads), tuple(self._disagreements))
        sourceless = (*(job.sourceless or ()), *self._constants) if self._constants else job.sourceless
        return replace(job, derived=witness, sourceless=sourceless)

    def warnings(self) -> list[str]:
        is_needed = self._unknown or not all(
            edge.transformations for each in self._stated.values() for edge in each
        )
        problems = self._testimony.problems if is_needed else ()
        return [*self._disagreements, *(f"its SQL was not read, as {each}" for each in problems)]

    def _output(self, target: Name, output: Output) -> None:
        is_needed = False
        for field, value in output.columns.items():
            column = column_of(target, field)
            stated = [edge for name in enclosing(field) for edge in self._stated[column_of(target, name)]]
            is_constant = any(column_of(target, name) in self._sourceless for name in enclosing(field))
            is_unknown = column in self._unknown or not (stated or is_constant)
            is_untyped = not all(edge.transformations for edge in stated)
            if is_unknown or is_untyped or (not stated and (value.origins or value.doubt == Doubt.SOURCE)):
                is_needed = True
                self._derive(column, value, stated, is_unknown=is_unknown)
            claims = [edge for edge in stated if edge.direct and edge.source.field != "*"]
            if claims or not is_unknown:
                self._compare(column, value, claims)
        if output.is_whole:
            self._explained |= self._unknown & {column_of(target), column_of(target, "*")}
        if is_needed:
            rows = column_of(target)
            known = {edge.source for edge in self._stated[rows]}
            self._add(rows, (each for each in output.rows.origins if each.column not in known))
            if output.has_unnamed:
                self._unresolved.add(rows)

    def _derive(self, column: Column, value: Value, stated: list[ColumnEdge], *, is_unknown: bool) -> None:
        # An edge that the emitter has typed stays as it is.
        settled = {_key(edge.source) for edge in stated if edge.transformations and edge.direct}
        if value.doubt > Doubt.INDIRECT:
            # What was not followed may carry raw values along an edge that the rest of the SQL would type.
            settled |= {_key(edge.source) for edge in stated if edge.direct}
        self._add(column, (each for each in _sure(value) if _key(each.column) not in settled))
        if value.doubt == Doubt.NONE:
            self._explained.add(column)
            if not value.origins and not stated and column.dataset not in self._index.sources[self._job.id]:
                self._constants.append(column)
        elif is_unknown or value.doubt == Doubt.SOURCE:
            self._unresolved.add(column)

    def _compare(self, column: Column, value: Value, claims: list[ColumnEdge]) -> None:
        direct = [each for each in _sure(value) if each.direct]
        missed = [each for each in direct if not any(_meet(each.column, edge.source) for edge in claims)]
        self._add(column, missed)
        sources = (each.column for each in missed)
        self._disagree(column, "the SQL takes it from {}, which the emitter leaves out", sources)
        for edge in claims if value.doubt != Doubt.MEANING else ():
            same = [each for each in direct if _meet(each.column, edge.source)]
            if edge.masked and (raw := [each for each in same if not each.masking and not each.opaque]):
                self._add(column, raw)
                self._disagree(column, "the emitter calls {} masked, and the SQL does not", [edge.source])
            elif value.doubt or _meet(edge.source, column) or edge.target.field != column.field:
                # An edge into a struct may be meant for another of its members.
                continue
            elif same and edge.transformations and not edge.masked and all(each.masking for each in same):
                self._disagree(column, "the SQL masks {}, and the emitter does not", [edge.source])
            elif not any(_meet(each.column, edge.source) for each in value.origins):
                self._disagree(column, "the emitter takes it from {}, and the SQL does not", [edge.source])

    def _disagree(self, column: Column, sentence: str, sources: Iterable[Column]) -> None:
        if labels := sorted(set(map(self._index.column_label, sources))):
            where = self._index.column_label(column)
            self._disagreements.append(
                f"SQL and emitter disagree on {where}: {sentence.format(listed(labels))}"
            )

    def _add(self, target: Column, origins: Iterable[Origin]) -> None:
        for each in origins:
            how = Transformation(
                "DIRECT" if each.direct else "INDIRECT", each.subtype, each.masking, derived=True
            )
            self.edges.append(ColumnEdge(each.column, target, self._job.id, (how,)))


def _sure(value: Value) -> list[Origin]:
    """Leave out the masks of a value that was not followed to its end."""
    return [each for each in value.origins if not (each.masking and value.doubt > Doubt.INDIRECT)]


def _key(column: Column) -> Column:
    return column_of(column.dataset, column_key(column.field or ""))


def _meet(one: Column, other: Column) -> bool:
    return one.dataset == other.dataset and overlaps(one.field, other.field)
