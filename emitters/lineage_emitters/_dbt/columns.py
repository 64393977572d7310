"""Tell which of the integration's column edges can be believed. Its parser does not know the schemas.

A wrong edge would hide the real source, whereas a column without edges is shown as unknown.
"""

import re
from collections.abc import Mapping, Sequence

from lineage_emitters._dbt.artifacts import Document
from lineage_emitters._dbt.unions import has_unlike_branches

# Pairs of a table and a column, by the column that they fill.
Edges = Mapping[str, Sequence[tuple[str, str]]]
_UNION = re.compile(r"\bunion\b", re.IGNORECASE)
_STAR = re.compile(r"(\bselect|\bdistinct|[,.])\s*\*", re.IGNORECASE)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
# PostgreSQL spells keywords in capitals, so a name after a name is an alias. A number ends a type.
_MISREAD = re.compile(r"\bLATERAL\b|\.\*|[a-z0-9_)] [a-z_]\w*\(\D|\) AS [A-Z ]*\(")


def misleads_parser(sql: str) -> bool:
    """Tell whether a query, as PostgreSQL spells it, has a part for which the parser gives wrong sources.

    These are a lateral join, a function as a table, a whole row as a value, and a list of new column names.
    """
    return bool(_MISREAD.search(_QUOTED.sub("x", sql)))


def columns_by_table(catalog: Document) -> dict[str, set[str]]:
    tables = filter(None, (*catalog["nodes"].values(), *catalog["sources"].values()))
    return {
        "{database}.{schema}.{name}".format(**each["metadata"]).lower(): set(map(str.lower, each["columns"]))
        for each in tables
    }


def credible_columns(sql: str, output: str, edges: Edges, known: Mapping[str, set[str]]) -> list[str]:
    """Return those columns of the table `output` whose edges agree with the `known` columns of each table."""

    def exists(table: str, column: str) -> bool:
        # The parser takes a CTE or a subquery that selects `*` for a table.
        if "." not in table:
            name = re.escape(table)
            return not re.search(rf'\b{name}"?\s+as\b[\w\s]*\(|\)\s*(as\s+)?"?{name}\b', sql, re.IGNORECASE)
        # In a join, it takes a column without a table's name to be the first table's.
        return table.lower() not in known or column.lower() in known[table.lower()]

    # It passes over a union's branch that selects `*`, and makes a column of its own of a scalar subquery.
    if (_UNION.search(sql) and _STAR.search(sql)) or not all(exists(output, each) for each in edges):
        return []
    if has_unlike_branches(sql):
        return []
    # It lists a column with no source where it has found none, which would pass for a constant.
    return [name for name, sources in edges.items() if sources and all(exists(*each) for each in sources)]
