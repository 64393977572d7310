"""Runs three small jobs through the Table helper, on an embedded cluster. Needs PyFlink."""

import sys
from contextlib import suppress
from pathlib import Path

from lineage_emitters.table import UnsupportedPlan, execute_with_lineage
from py4j.protocol import Py4JJavaError
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col
from pyflink.table.udf import udf

folder = Path(sys.argv[1])
(folder / "people.csv").write_text("ada,ada@example.com\n")
t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("python.execution-mode", "thread").set("parallelism.default", "1")
t_env.get_config().set("python.executable", sys.executable).set("rest.bind-address", "127.0.0.1")
for table, columns in {
    "people.csv": "name STRING, email STRING",
    "copies": "shout STRING, id STRING",
}.items():
    options = f"'connector' = 'filesystem', 'format' = 'csv', 'path' = '{folder / table}'"
    t_env.execute_sql(f"CREATE TABLE {Path(table).stem} ({columns}) WITH ({options})")
people = t_env.from_path("people")


def run(name, rows, **options):
    execute_with_lineage(t_env.create_statement_set().add_insert("copies", rows), name, wait=True, **options)


run(
    "completes",
    people.select(udf(lambda name: name.upper(), result_type="STRING")(col("name")), col("email").md5),
)
with suppress(Py4JJavaError):
    run("fails", t_env.sql_query("SELECT name, CAST(CAST(email AS INT) AS STRING) FROM people"))
with suppress(UnsupportedPlan):
    run(
        "refused",
        people.select(col("name"), col("email").json_value("$.b")),
        strict=True,
        json_fields={"people.email": {"a": "string"}},
    )
