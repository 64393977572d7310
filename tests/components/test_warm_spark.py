"""After an edit, a warm Spark driver reports what a cold one does, and sees nothing of the run before."""

import json
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from lab.components.spark.reuse import may_stay_warm
from lab.lifecycle.session import load_lab
from lab.runtimes.processes import started_in
from lab.testing import Lab

# It leaves its context open, and as much else behind as it can. It gets at Java as a package might, unseen.
JOB = """
import os, socket
from pyspark.sql import SparkSession
from wording import CHANGE
for _ in range(20 if CHANGE == "trim" else 0):
    SparkSession.builder.getOrCreate().stop()
spark = SparkSession.builder.getOrCreate()
java = getattr(spark, "_j" + "vm")
system, zones = java.System, java.java.util.TimeZone
assert not (spark.catalog.tableExists("global_temp.left") or spark.conf.get("spark.left", None))
assert not (system.getProperty("left") or os.getenv("LEFT") or spark.catalog.functionExists("left_behind"))
assert zones.getDefault().getID() == "UTC"
zones.setDefault(zones.getTimeZone("Asia/Tokyo"))
spark.range(1).createGlobalTempView("left")
spark.udf.register("left_behind", len)
spark.conf.set("spark.left", "yes")
system.setProperty("left", "yes")
os.environ["LEFT"] = "yes"
spark.table("lake.shop.people").write.saveAsTable("copy")
assert CHANGE != "fail", "a bad change"
if CHANGE == "die":
    system.exit(0)
driver = f"{socket.gethostname()}-{os.getppid()}"
spark.sql(f"insert overwrite lake.shop.loud select {CHANGE}(name), '{driver}' from lake.shop.people")
"""


def write_lab(folder, job, more=None, **pipeline):
    (folder / "job.py").write_text(job)
    (folder / "people.csv").write_text("name\nAda\n")
    datasets = {
        "people": {"table": "shop.people", "columns": {"name": "string"}, "seed": "people.csv"},
        "loud": {"table": "shop.loud", "columns": {"name": "string", "driver": "string"}},
    }
    pipelines = {"shout": {"engine": "pyspark", "file": "job.py", **pipeline}}
    file = {"version": 1, "datasets": datasets, "pipelines": pipelines, **(more or {})}
    (folder / "lab.yaml").write_text(json.dumps(file))
    return folder / "lab.yaml"


@pytest.mark.parametrize(
    ("helper", "options", "is_warm"),
    [
        ("archive = 'a beehive'", {}, True),
        ("spark._jvm.System", {}, False),
        ("sc._gateway", {}, False),
        ("builder.enableHiveSupport()", {}, False),
        ("spark.sql('ADD JAR udf.jar')", {}, False),
        ("", {"config": {"spark.jars.packages": "a:b:1"}}, False),
        ("", {"more": {"openlineage_version": "1.37.0"}}, False),
        ("", {"more": {"services": {"spark": {"url": "spark://127.0.0.1:1"}}}}, False),
    ],
)
def test_a_job_that_could_leave_something_in_the_jvm_starts_cold(tmp_path, helper, options, is_warm):
    (tmp_path / "helper.py").write_text(helper)
    lab = load_lab(write_lab(tmp_path, "import helper", **options))
    context = SimpleNamespace(lab=lab, warm_clients=True, endpoints=SimpleNamespace(token=None))
    assert may_stay_warm(context, lab.file.pipelines["shout"]) == is_warm


def as_any_run_has_it(value):
    """Leave out what names one run, and the order of lists, which differs between cold runs too."""
    if isinstance(value, list):
        return sorted(map(as_any_run_has_it, value), key=json.dumps)
    if isinstance(value, dict):
        return {key: as_any_run_has_it(each) for key, each in sorted(value.items()) if key not in OWN_KEYS}
    return value


OWN_KEYS = {"runId", "eventTime", "applicationId", "version", "icebergCommitReport", "icebergScanReport"}


def check_the_edit_loop(runtime):
    # Containers get a copy of a folder that only root can read, and so start cold.
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    own = Lab(folder / ".lab", file=write_lab(folder, JOB), runtime=runtime, lineage="journal")

    def edit(change, exit_code=0):
        (folder / "wording.py").write_text(f"CHANGE = {change!r}")
        return own.cli("up", exit_code=exit_code).stderr

    def written():
        [row] = own.data.query("select name, driver from loud")
        return row["name"], row["driver"]

    def last_run(since):
        ends = [each for each in own.events()[since:] if each["eventType"] == "COMPLETE"]
        return as_any_run_has_it(ends)

    try:
        with own:
            (folder / "wording.py").write_text("CHANGE = 'upper'")
            own.up()
            (name, driver), cold = written(), last_run(0)
            assert name == "ADA"
            edit("lower")
            assert written() == ("ada", driver)
            assert "AssertionError: a bad change" in edit("fail", exit_code=1)
            since = len(own.events())
            edit("upper")
            assert written() == ("ADA", driver)
            assert "columnLineage" in json.dumps(cold)
            assert last_run(since) == cold
            # The listener races with each new context, and without help loses one race in five.
            edit("trim")
            assert "unknown" not in {each["job"]["name"] for each in own.events() if "job" in each}
            edit("die", exit_code=1)
            edit("lower")
            assert written()[0] == "ada"
            assert written()[1] != driver
            own.down()
            assert started_in(own.home) == []
    finally:
        shutil.rmtree(folder)


@pytest.mark.stack
def test_the_edit_loop():
    check_the_edit_loop("native")
