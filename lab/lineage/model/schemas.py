"""This module decides which fields each dataset has, and carries them through renames."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from lab.lineage.model.graph import Column, ColumnEdge, Field, Job, Name, Transformation
from lab.lineage.model.spelling import joined_fields
from lab.lineage.model.statements import Deletions, Uses, is_deleted

Schema = tuple[Field, ...]

_UNCHANGED = (Transformation("DIRECT", "IDENTITY"),)


def schema_order(fields: tuple[Field, ...]) -> tuple[int, list[tuple[str, str]]]:
    """Break ties between schemas that were reported at the same instant."""
    return len(fields), [(field.name, field.type or "") for field in fields]


def dataset_fields(
    said: Mapping[Name | None, Uses], main: Callable[[Name], Name], deletions: Deletions
) -> dict[Name, Schema]:
    """A dataset's fields are those last written or declared; failing that, all that its readers last saw.

    A reader's word counts for less because it may report only the columns that it asked for.
    """
    written: dict[Name, tuple[float, Schema]] = {}
    read: dict[Name, dict[Name, tuple[float, Schema]]] = defaultdict(dict)
    for job, uses in said.items():
        for use, time_s in uses.items():
            name = main(use.dataset)
            if use.fields and not is_deleted(deletions, name, "schema", time_s):
                schemas, key = (read[name], job) if job and use.role == "input" else (written, name)
                known_s, known = schemas.get(key, (-1, ()))
                if time_s > known_s or (time_s == known_s and schema_order(use.fields) > schema_order(known)):
                    schemas[key] = (time_s, use.fields)
    return {name: fields for name, (_, fields) in written.items()} | {
        name: joined_fields(by_reader[job][1] for job in sorted(by_reader))
        for name, by_reader in read.items()
        if name not in written
    }


def carry_through_renames(
    jobs: Sequence[Job], column_edges: Iterable[ColumnEdge], fields: dict[Name, Schema]
) -> list[ColumnEdge]:
    """Return an edge for each column of a renamed table, and give the table its old schema if it has none."""
    renames = sorted(
        (flow.sources[0], flow.target, job.id)
        for job in jobs
        for flow in job.flows or ()
        if flow.kind == "rename"
    )
    if not renames:
        return []
    columns = defaultdict(set, {name: {each.name for each in known} for name, known in fields.items()})
    unexplained = (column for job in jobs for column in job.unexplained)
    for column in (*(edge.target for edge in column_edges), *unexplained):
        if column.field:
            columns[column.dataset].add(column.field)
    successors = defaultdict(list)
    for old, new, _ in renames:
        successors[old].append(new)
    # A table may be renamed several times in a row, or in a circle.
    waiting = list(successors)
    while waiting:
        old = waiting.pop()
        for new in successors[old]:
            inherits = old in fields and new not in fields
            if inherits:
                fields[new] = fields[old]
            if inherits or not columns[old] <= columns[new]:
                columns[new] |= columns[old]
                waiting.append(new)
    return [
        ColumnEdge(
            Column(old.namespace, old.name, each), Column(new.namespace, new.name, each), job, _UNCHANGED
        )
        for old, new, job in renames
        for each in columns[old] or columns[new]
    ]
