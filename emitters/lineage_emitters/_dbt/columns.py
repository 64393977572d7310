"""Tell which of the integration's column edges can be believed. Its parser does not know the schemas."""

import re
from collections.abc import Iterable

from lineage_emitters._dbt.artifacts import Document

_UNION = re.compile(r"\bunion\b", re.IGNORECASE)
_STAR = re.compile(r"(\bselect|\bdistinct|[,.])\s*\*", re.IGNORECASE)


def columns_by_table(catalog: Document) -> dict[str, set[str]]:
    tables = filter(None, (*catalog["nodes"].values(), *catalog["sources"].values()))
    return {
        "{database}.{schema}.{name}".format(**each["metadata"]).lower(): set(map(str.lower, each["columns"]))
        for each in tables
    }


def is_credible(sql: str, sources: Iterable[tuple[str, str]], known: dict[str, set[str]]) -> bool:
    """Judge the tables and columns that are given as one column's sources.

    In a join, the parser takes a column without a table's name to be the first table's. In a union, it passes
    over a branch that selects `*`. Either would hide a real source, so the column is better left unknown.
    """
    if _UNION.search(sql) and _STAR.search(sql):
        return False
    return all(column.lower() in known.get(table.lower(), ()) for table, column in sources)
