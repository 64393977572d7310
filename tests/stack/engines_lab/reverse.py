import os
import sys

from lineage_emitters.table import execute_with_lineage
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.udf import udf

FLAG, MOOD = sys.argv[1:]
if MOOD == "fail-early":
    raise LookupError("no mood for submitting")


def checked(text):
    if MOOD == "fail-late":
        raise LookupError("no mood for records")
    return text


t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.create_java_temporary_function("backwards", "Backwards")
t_env.create_temporary_function("checked", udf(checked, result_type="STRING"))
for topic in ("texts", "reversed"):
    t_env.execute_sql(f"""
        CREATE TABLE {topic} (line STRING) WITH (
            'connector' = 'kafka', 'topic' = '{topic}', 'format' = 'raw',
            'properties.bootstrap.servers' = '{os.environ["KAFKA_BOOTSTRAP_SERVERS"]}',
            'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset'
        )
    """)
statements = t_env.create_statement_set()
statements.add_insert_sql("INSERT INTO reversed SELECT backwards(checked(line)) FROM texts")
execute_with_lineage(statements, "reverse")
