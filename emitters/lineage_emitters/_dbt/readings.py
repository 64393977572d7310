"""Ask PostgreSQL what a model or a test reads. dbt knows only the tables that `ref` and `source` name."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import psycopg2

from lineage_emitters._dbt.artifacts import Artifacts, Document, Reading, nodes_that_ran

_TABLES = """
SELECT nspname, relname, (
    SELECT json_object_agg(attname, json_build_object(
        'name', attname, 'index', attnum, 'type', format_type(atttypid, atttypmod)) ORDER BY attnum)
    FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped)
FROM pg_class AS t JOIN pg_namespace AS n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' AND t.oid IN (
    SELECT refobjid FROM pg_depend JOIN pg_rewrite AS r ON r.oid = objid AND classid = 'pg_rewrite'::regclass
    WHERE ev_class = 'pg_temp.lab_reading'::regclass AND refclassid = 'pg_class'::regclass)
ORDER BY 1, 2
"""


@contextmanager
def cursor_on(database: dict[str, str]) -> Iterator[Any]:
    # These settings shape a row's text, and are those of the lab's own connections.
    options = "-c TimeZone=UTC -c DateStyle=ISO"
    password = os.environ["DATABASE_PASSWORD"]
    with closing(psycopg2.connect(**database, password=password, options=options)) as connection:
        connection.autocommit = True
        yield connection.cursor()


def readings_of(cursor: Any, artifacts: Artifacts) -> dict[str, Reading]:
    """Make a temporary view of each node's query, which runs nothing. One that is refused is left out."""
    readings = {}
    for key, node in nodes_that_ran(artifacts).items():
        if node.get("compiled_code") and (reading := _reading(cursor, node)):
            readings[key] = reading
    return readings


def _reading(cursor: Any, node: Document) -> Reading | None:
    cursor.execute("BEGIN")
    try:
        cursor.execute(f"CREATE TEMPORARY VIEW lab_reading AS SELECT FROM (\n{node['compiled_code']}\n) AS q")
        cursor.execute(_TABLES)
        tables = {(schema, name): columns or {} for schema, name, columns in cursor.fetchall()}
        cursor.execute("SELECT pg_get_viewdef('pg_temp.lab_reading'::regclass)")
        return Reading(cursor.fetchone()[0], tables)
    except psycopg2.Error:
        return None
    finally:
        cursor.execute("ROLLBACK")
