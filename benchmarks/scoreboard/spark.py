"""One Spark job runs all shapes."""

from collections.abc import Sequence

from benchmarks.corpus import Shape
from benchmarks.scoreboard.duck import own_sql
from benchmarks.scoreboard.labs import Jobs

_PROGRAM = '''"""Run each statement in sql/. One that fails does not keep the others from running."""

import sys
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
spark.udf.register("shout", lambda text: text and text.upper())
failures = []
for path in sorted(Path("sql").glob("*.sql")):
    try:
        spark.sql(path.read_text())
    except PySparkException as error:
        failures.append(f"{path}: {error}")
spark.stop()
sys.exit("\\n".join(failures) or None)
'''


def jobs(shapes: Sequence[Shape]) -> Jobs:
    config = {"spark.sql.defaultCatalog": "lake"}
    pipeline = {"engine": "pyspark", "file": "shapes.py", "watch": ["sql"], "config": config}
    files = {f"sql/{shape.name}.sql": f"{_statement(shape)}\n" for shape in shapes}
    return Jobs({"shapes": pipeline}, {"shapes.py": _PROGRAM, **files})


def _statement(shape: Shape) -> str:
    # By name, since the table has its columns in DuckDB's order.
    return f"insert into shop.{shape.name} by name\n{shape.sql}" if shape.is_query else own_sql(shape)
