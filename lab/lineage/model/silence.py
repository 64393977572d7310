"""This module finds what one run left unsaid, where the graph as a whole would hide it.

The graph joins a job's runs, and keeps one schema for each dataset. So a run's column lineage could cover
for the run beside it, and a later writer's schema could drop a column that nobody has explained.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from lab.lineage.model.aliases import moved
from lab.lineage.model.columns import enclosing
from lab.lineage.model.gaps import columns_to_explain, why_unknown
from lab.lineage.model.graph import Column, ColumnEdge, Name, Transformation
from lab.lineage.model.lifecycle import is_write
from lab.lineage.model.records import JobRun, Use
from lab.lineage.model.schemas import Schema, schema_order
from lab.lineage.model.spelling import column_key, unquoted

_PLAIN = (Transformation("DIRECT"),)


class Silence:
    """This compares what each of a job's runs said of its outputs with what the graph says of them."""

    def __init__(self, main: Callable[[Name], Name], schemas: Mapping[Name, Schema]) -> None:
        self._main, self._schemas = main, schemas

    def unexplained(self, runs: list[JobRun]) -> Iterator[Column]:
        """Yield the columns that a run wrote and did not explain, if the graph would not show that."""
        for target, writes in self._writes(runs).items():
            schema = self._schemas.get(target, ())
            if len(writes) == 1 and all(use.fields in ((), schema) for uses in writes for use in uses):
                continue
            listed = {column_key(field.name) for field in schema}
            joined = self._entries(runs[0].job, target, (use for uses in writes for use in uses))
            for uses, run in writes.items():
                own = self._entries(run.job, target, uses)
                # Many emitters send column lineage only when a batch completes.
                if not (own or (run.inputs and (run.streaming or run.state == "COMPLETED"))):
                    continue
                written = max(
                    uses, key=lambda use: (bool(use.fields), run.uses[use][1], schema_order(use.fields))
                )
                names = [unquoted(each.name) for each in written.fields or schema]
                for field in columns_to_explain(names, names):
                    is_hidden = column_key(field) not in listed or _explains(joined, field)
                    if is_hidden and not _explains(own, field):
                        yield Column(target.namespace, target.name, field)

    def plain_copies(self, runs: list[JobRun]) -> Iterator[ColumnEdge]:
        """Yield as direct each edge with no transformation, if joining it with another would mask it."""
        for target, writes in self._writes(runs).items() if len(runs) > 1 else ():
            entries = self._entries(runs[0].job, target, (use for uses in writes for use in uses))
            for edges in entries.values():
                guarded = {edge.source for edge in edges if edge and (edge.masked or not edge.direct)}
                for edge in edges:
                    if edge and not edge.transformations and edge.source in guarded:
                        yield ColumnEdge(edge.source, edge.target, edge.job, _PLAIN)

    def _writes(self, runs: list[JobRun]) -> dict[Name, dict[frozenset[Use], JobRun]]:
        """Map each output to the different things that runs said of it, each with a run that said it."""
        writes: dict[Name, dict[frozenset[Use], JobRun]] = defaultdict(dict)
        for run in runs:
            own: dict[Name, list[Use]] = defaultdict(list)
            # A job event declares a job, and writes nothing.
            for use in run.uses if run.id else ():
                if is_write(use, run) and not use.previous:
                    own[self._main(use.dataset)].append(use)
            for target, uses in own.items():
                known = writes[target].setdefault(key := frozenset(uses), run)
                if known is not run and run.state == "COMPLETED" and run.inputs:
                    writes[target][key] = run
        return writes

    def _entries(self, job: Name, target: Name, uses: Iterable[Use]) -> dict[str, list[ColumnEdge | None]]:
        """Map each column to the edges that end in it, with None for an entry that has no inputs."""
        entries: dict[str, list[ColumnEdge | None]] = defaultdict(list)
        for each in (each for use in uses for each in use.derivations if each.field):
            column = Column(target.namespace, target.name, each.field)
            source = moved(each.source, self._main) if each.source else None
            edge = ColumnEdge(source, column, job, each.transformations) if source else None
            entries[column_key(each.field or "")].append(edge)
        return entries


def _explains(entries: Mapping[str, list[ColumnEdge | None]], field: str) -> bool:
    found = [each for name in enclosing(column_key(field)) for each in entries.get(name, ())]
    return not why_unknown([edge for edge in found if edge], is_constant=None in found)
