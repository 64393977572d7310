"""Compiles every query with the real Flink, and prints the plans as JSON Lines. Needs PyFlink.

The arguments are folders of connector jars. test_real_flink.py runs this, and checks the saved plans.
"""

import dataclasses
import json
import sys
import tempfile
from pathlib import Path

from lineage_emitters._plan.reader import read_plan
from pyflink.datastream import StreamExecutionEnvironment
from pyflink.table import EnvironmentSettings, StreamTableEnvironment, TableDescriptor
from pyflink.table.udf import udaf, udf, udtf

from tests.emitters.queries import QUERIES, TABLES

# Parts of Flink's JSON that the helper never reads, and that would make the saved plans far larger.
UNREAD = {
    "description",
    "inputProperties",
    "configuration",
    "state",
    "table",
    "producedType",
    "watermarkParams",
}


def environment(query, folder, jars):
    mode = EnvironmentSettings.in_batch_mode() if query.batch else EnvironmentSettings.in_streaming_mode()
    t_env = StreamTableEnvironment.create(StreamExecutionEnvironment.get_execution_environment(), mode)
    t_env.get_config().set("pipeline.jars", ";".join(jar.as_uri() for jar in jars))
    for key, value in query.config.items():
        t_env.get_config().set(key, value)
    bounded = ", 'scan.bounded.mode' = 'latest-offset'" if query.batch else ""
    for statement in TABLES:
        t_env.execute_sql(statement.format(folder=folder, bounded=bounded))
    functions = {
        "glue": udf(lambda a, b: a + b, result_type="STRING"),
        "sha1": udf(lambda text: text, result_type="STRING"),
        "words": udtf(lambda text: [(text, 1)], result_types=["STRING", "INT"]),
        "middle": udaf(lambda values: values.median(), result_type="INT", func_type="pandas"),
    }
    for name, function in functions.items():
        t_env.create_temporary_system_function(name, function)
    return t_env


def compile_query(query, t_env):
    statements = t_env.create_statement_set()
    if isinstance(query.text, str) and query.text.startswith("INSERT"):
        for insert in query.text.split(";"):
            statements.add_insert_sql(insert)
    else:
        table = query.text(t_env) if callable(query.text) else t_env.sql_query(query.text)
        statements.add_insert(TableDescriptor.for_connector("blackhole").build(), table)
    plan = dataclasses.asdict(read_plan(t_env, statements.compile_plan()))
    for node in plan["nodes"]:
        unread = UNREAD | {"id", "dynamicFilteringDataListenerID"}
        node["spec"] = without(
            node["spec"], unread if node["kind"] == "Deduplicate" else unread | {"outputType"}
        )
    return plan


def without(value, keys):
    if isinstance(value, dict):
        return {key: without(inner, keys) for key, inner in value.items() if key not in keys}
    return [without(inner, keys) for inner in value] if isinstance(value, list) else value


def main(jars):
    with tempfile.TemporaryDirectory() as folder:
        partition = Path(folder, "files", "day=monday")
        partition.mkdir(parents=True)
        (partition / "rows.csv").write_text("a,y,1\n")
        environments = {}
        for name, query in QUERIES.items():
            settings = (query.batch, *query.config.items())
            if settings not in environments:
                environments[settings] = environment(query, folder, jars)
            plan = compile_query(query, environments[settings])
            print(json.dumps({"name": name, **plan}, separators=(",", ":")).replace(folder, "/data"))


if __name__ == "__main__":
    main([jar for folder in sys.argv[1:] for jar in Path(folder).resolve().rglob("*.jar")])
