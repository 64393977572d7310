"""Note what the project's sources and tables hold, so that the lab can tell when a build is stale."""

from collections.abc import Iterable
from typing import Any

import psycopg2


def declared_sources(manifest: Any) -> set[str]:
    """Name each source that a model or a test reads, as in SQL."""
    read = {each for node in manifest.nodes.values() for each in node.depends_on_nodes}
    return {source.relation_name for key, source in manifest.sources.items() if key in read}


def stored(cursor: Any, names: list[str]) -> list[str]:
    """Leave out the views, whose rows may differ at each reading, as with `now()`."""
    cursor.execute(
        "SELECT name FROM unnest(%s::text[]) AS name JOIN pg_class ON oid = to_regclass(name) "
        "WHERE relkind IN ('r', 'p', 'm')",
        (names,),
    )
    return [name for (name,) in cursor.fetchall()]


def source_versions(cursor: Any, names: Iterable[str], query: str) -> dict[str, str]:
    """Return the version of each table. `query` has {table} for its name."""
    versions = dict.fromkeys(sorted(names), "absent")
    for name in versions:
        try:
            cursor.execute("SELECT to_regclass(%s)::text", (name,))
            if table := cursor.fetchone()[0]:
                cursor.execute(query.replace("{table}", table))
                versions[name] = cursor.fetchone()[0]
        except psycopg2.Error:
            # The model that reads it will fail too, and name its file.
            continue
    return versions
