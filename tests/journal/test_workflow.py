"""The GitHub Actions workflow of docs/ci.md, on a real PySpark job."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.core.progress import Progress
from lab.definition.settings import read_settings

pytestmark = pytest.mark.engines

PAGE = Path(__file__).parents[2] / "docs" / "ci.md"
JOB = """
from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.appName("contacts").getOrCreate()
people = spark.read.schema("name string, email string").csv("people.csv")
people.select("name", {contact}.alias("contact")).write.mode("overwrite").json("out/contacts")
spark.stop()
"""
SPARK_DEFAULTS = """
spark.master local[1]
spark.ui.enabled false
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
"""
GZIP = "spark.openlineage.transport.type http\nspark.openlineage.transport.compression gzip\n"


@pytest.fixture
def environment(tmp_path):
    cache = Cache(read_settings().cache, pinned_recipes(), host_platform())
    fetch(cache, ["jdk", "python", "spark", "openlineage-spark"], Progress())
    (tmp_path / "spark-defaults.conf").write_text(SPARK_DEFAULTS)
    # Spark's scripts and the workflow's own variable split paths at spaces, which the cache's may hold.
    for name in ("jdk", "python", "spark", "openlineage-spark"):
        (tmp_path / name).symlink_to(cache.path(name))
    spark = tmp_path / "spark" / "pyspark"
    programs = [Path(sys.executable).parent, spark / "bin", tmp_path / "jdk" / "bin", os.environ["PATH"]]
    return {name: value for name, value in os.environ.items() if name != "JAVA_HOME"} | {
        "PATH": os.pathsep.join(map(str, programs)),
        "SPARK_HOME": str(spark),
        "SPARK_CONF_DIR": str(tmp_path),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": str(tmp_path / "python" / "bin" / "python"),
        "LISTENER": f"--jars {next(tmp_path.glob('openlineage-spark/jars/*.jar'))}",
    }


def test_the_workflow_passes_and_then_catches_a_dropped_hash_in_another_checkout(environment, tmp_path):
    blocks = re.findall(r"```\w+\n(.*?)```", PAGE.read_text(), re.DOTALL)
    workflow = YAML(typ="safe").load(next(block for block in blocks if "pull_request" in block))
    steps = {step["id"]: step["run"] for step in workflow["jobs"]["lineage"]["steps"] if "id" in step}
    checkout = tmp_path / "first"

    def run(script, exit_code=0):
        command = ["bash", "-e", "-c", script]
        result = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
        assert result.returncode == exit_code, result.stdout + result.stderr
        return result.stdout

    checkout.mkdir()
    (checkout / "people.csv").write_text("Ada,ada@example.com\n")
    (checkout / "job.py").write_text(JOB.format(contact='functions.sha2("email", 256)'))
    run(steps["capture"])
    run(next(block for block in blocks if "lab snapshot" in block))
    run(steps["diff"])
    run(steps["verify"])
    assert "contact" not in (checkout / "diff.md").read_text()

    (tmp_path / "spark-defaults.conf").write_text(SPARK_DEFAULTS + GZIP)
    checkout = checkout.rename(tmp_path / "second")
    (checkout / "job.py").write_text(JOB.format(contact='functions.col("email")'))
    run(steps["capture"])
    run(steps["diff"])
    assert "email" in (checkout / "diff.md").read_text()
    assert "second" not in (checkout / "diff.md").read_text()
    assert "mask" in run(steps["verify"], exit_code=1)
