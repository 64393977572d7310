"""One Flink job runs all shapes, as a statement set.

The lab file declares the corpus's tables and each target as Iceberg tables, and has `PIPELINE` among its
pipelines. What `files` returns goes beside it. A partitioned target has no `key`, since Flink writes to such
a table only if the key holds the partition's column. If Flink refuses one shape, none runs.
"""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.corpus import Shape

PIPELINE = {"engine": "flink-sql", "file": "shapes.sql", "config": {"python.files": "shout.py"}}
_FUNCTION = """from pyflink.table.udf import udf

shout = udf(lambda text: text and text.upper(), result_type="STRING")
"""
_OPENING = """USE CATALOG lake;
CREATE TEMPORARY SYSTEM FUNCTION shout AS 'shout.shout' LANGUAGE PYTHON;

EXECUTE STATEMENT SET BEGIN"""


class Target(NamedTuple):
    """A query fills `table`, which has these `columns`. Any other shape takes it for `shop.contacts`."""

    shape: Shape
    table: str
    columns: Sequence[str]


def files(targets: Sequence[Target]) -> dict[str, str]:
    """Return the texts of the pipeline's files by path."""
    script = "\n\n".join([_OPENING, *map(_insert, targets), "END;\n"])
    return {"shapes.sql": script, "shout.py": _FUNCTION}


def _insert(target: Target) -> str:
    shape, table = target.shape, ".".join(map(_quoted, target.table.split(".")))
    if not shape.is_query:
        return f"{shape.sql.replace('shop.contacts', table)};"
    # By name, since the table may have its columns in another order than Flink gives them.
    return f"INSERT INTO {table} SELECT {', '.join(map(_quoted, target.columns))} FROM (\n{shape.sql}\n);"


def _quoted(name: str) -> str:
    return f"`{name}`"
