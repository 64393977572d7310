"""Runs a script of this folder in the lab's own PyFlink."""

import os
import subprocess
from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes, user_jars
from lab.core.progress import Progress
from lab.definition.settings import read_settings

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
# None of the lab's connectors can do a lookup join.
JDBC = [f"org.apache.flink:flink-connector-jdbc-{part}:4.0.0-2.0" for part in ("core", "postgres")]


def fetch_flink():
    cache = Cache(read_settings().cache, {**pinned_recipes(), "jdbc": user_jars(JDBC)}, host_platform())
    fetch(cache, ["jdk", "python", "flink", "flink-connectors", "flink-avro", "jdbc"], Progress())
    return cache


def run_script(cache, log_folder, script, *arguments):
    variables = {
        "PYTHONPATH": os.pathsep.join(map(str, [cache.path("flink"), ROOT, ROOT / "emitters"])),
        "PYTHONHOME": str(cache.path("python")),
        "JAVA_HOME": str(cache.path("jdk")),
        "JVM_ARGS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "HADOOP_CLASSPATH": os.pathsep.join(map(str, cache.path("flink-connectors").rglob("*.jar"))),
        "FLINK_LOG_DIR": str(log_folder),
    }
    command = [cache.path("python") / "bin/python", "-B", HERE / script, *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout
