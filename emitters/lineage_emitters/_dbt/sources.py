"""Note what the project's sources hold, so that the lab can tell when the models are out of date."""

import os
from contextlib import closing
from typing import Any

import psycopg2


def source_versions(manifest: Any, database: dict[str, str], query: str) -> dict[str, str]:
    """Return the version of each source that a model or a test reads. `query` has {table} for its name."""
    read = {each for node in manifest.nodes.values() for each in node.depends_on_nodes}
    names = {source.relation_name for key, source in manifest.sources.items() if key in read}
    versions = dict.fromkeys(sorted(names), "absent")
    # These settings shape a row's text, and are those of the lab's own connections.
    options = "-c TimeZone=UTC -c DateStyle=ISO"
    password = os.environ["DATABASE_PASSWORD"]
    with closing(psycopg2.connect(**database, password=password, options=options)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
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
