"""Each column and table gets one spelling, so that quotes and letter case cut no path."""

import re
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from lab.lineage.model.graph import Column, ColumnEdge, Field, Graph, Name

_QUOTED_PART = re.compile(r'(?:^|(?<=\.))(?:"([^"]+)"|`([^`]+)`|\[([^\]]+)\])(?=\.|$)')
# Stores that ignore the letter case of a table's name. PostgreSQL and MySQL often hold `t` beside `T`.
_CASELESS_STORES = re.compile(
    r"(?:awsathena|db2|duckdb|hive|mssql|oracle|presto|redshift|snowflake|sqlserver"
    r"|teradata|trino|unitycatalog)(?::|$)",
    re.IGNORECASE,
)


def unquoted(name: str) -> str:
    """Remove the quotes, backticks or brackets that SQL puts around the parts of a name."""
    if '"' in name or "`" in name or "[" in name:
        return _QUOTED_PART.sub(lambda part: part[1] or part[2] or part[3], name)
    return name


def column_key(name: str) -> str:
    """Return what the spellings of one column have in common."""
    return unquoted(name).casefold()


def is_same_table(one: Name, other: Name) -> bool:
    """Tell whether two names that differ only in quotes or letter case are sure to mean one table."""
    if "/" in one.name:
        return False
    return unquoted(one.name) == unquoted(other.name) or bool(_CASELESS_STORES.match(one.namespace))


def joined_fields(schemas: Iterable[Iterable[Field]]) -> tuple[Field, ...]:
    """Join schemas. A later one's spelling and type win, and one schema may hold `id` beside `ID`."""
    known: dict[str, dict[str, Field]] = {}
    for schema in schemas:
        own: dict[str, dict[str, Field]] = defaultdict(dict)
        for field in schema:
            own[column_key(field.name)][field.name] = field
        for key, fields in own.items():
            known[key] = known[key] | fields if len(known.get(key, ())) > 1 else fields
    return tuple(field for fields in known.values() for field in fields.values())


def with_one_spelling(graph: Graph) -> Graph:
    """Spell each column as its dataset's schema does or, failing that, as a job that writes it does."""
    datasets = tuple(
        msgspec.structs.replace(dataset, fields=unquoted_fields(dataset.fields)) for dataset in graph.datasets
    )
    exact = {(each.namespace, each.name): {field.name for field in each.fields} for each in datasets}
    targets = [(edge.job, edge.target) for edge in graph.column_edges]
    targets += [(job.id, column) for job in graph.jobs for column in job.sourceless or ()]

    def is_stray(column: Column) -> bool:
        return column.field is not None and column.field not in exact.get((column.namespace, column.name), ())

    written: dict[Column, Name] = {}
    for job, column in targets:
        if is_stray(column):
            written[column] = min(job, written.get(column, job))
    strays = {*written, *(edge.source for edge in graph.column_edges if is_stray(edge.source))}
    respelled = _respellings(strays, written, exact)
    if not respelled:
        return msgspec.structs.replace(graph, datasets=datasets)
    column_edges = tuple(
        ColumnEdge(source, target, edge.job, edge.transformations)
        for edge in graph.column_edges
        for source in respelled.get(edge.source, (edge.source,))
        for target in respelled.get(edge.target, (edge.target,))
    )
    jobs = tuple(
        msgspec.structs.replace(
            job,
            # Where a spelling could mean two columns, neither is known to have no source.
            sourceless=job.sourceless
            and tuple(found[0] for each in job.sourceless if len(found := respelled.get(each, (each,))) == 1),
        )
        for job in graph.jobs
    )
    return msgspec.structs.replace(graph, jobs=jobs, datasets=datasets, column_edges=column_edges)


def unquoted_fields(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    if all(unquoted(field.name) == field.name for field in fields):
        return fields
    # Where a schema has a name both bare and quoted, the bare one gives the type.
    in_order = sorted(fields, key=lambda field: (unquoted(field.name) == field.name, field.name))
    return tuple({unquoted(each.name): Field(unquoted(each.name), each.type) for each in in_order}.values())


def _respellings(
    strays: set[Column], written: dict[Column, Name], schemas: dict[tuple[str, str], set[str]]
) -> dict[Column, tuple[Column, ...]]:
    """Resolve each column that its schema lacks. One that could be either of two stands for both."""
    alike: dict[tuple[str, str, str], list[Column]] = defaultdict(list)
    for column in strays:
        alike[column.namespace, column.name, column_key(column.field or "")].append(column)
    listed: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for dataset in {key[:2] for key in alike}:
        for field in schemas.get(dataset, ()):
            listed[(*dataset, column_key(field))].add(field)
    respelled = {}
    for key, columns in alike.items():
        writer = min((written[column] for column in columns if column in written), default=None)
        spellings = {unquoted(column.field or "") for column in columns if written.get(column) == writer}
        known = listed[key] or (spellings if writer else {min(spellings)})
        for column in columns:
            bare = unquoted(column.field or "")
            fields = [bare] if bare in known else sorted(known)
            if fields != [column.field]:
                respelled[column] = tuple(Column(column.namespace, column.name, field) for field in fields)
    return respelled
