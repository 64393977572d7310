"""`versions` in the lab file chooses another locked profile of an engine."""

import json
import shutil

import pytest

from lab.artifacts.pins import locked
from lab.core.errors import InputError
from lab.resources import JOBS
from lab.testing import Lab
from tests.components.test_declarations import stack_for


def artifacts(tmp_path, **keys):
    (tmp_path / "job.py").touch()
    stack = stack_for(tmp_path, {"pipelines": {"job": {"engine": "pyspark", "file": "job.py"}}, **keys})
    return {name: repr(stack.recipes[name]) for name in stack.artifacts}


def test_only_a_lab_that_chooses_a_version_needs_its_artifacts(tmp_path):
    default, newer = artifacts(tmp_path), artifacts(tmp_path, versions={"spark": "4.1"})
    assert artifacts(tmp_path, versions={"spark": "3.5"}) == default
    assert artifacts(tmp_path, versions={"spark": 4.1}) == newer
    assert newer.keys() == default.keys()
    changed = {name for name in newer if newer[name] != default[name]}
    assert changed == {"spark", "spark-connectors", "openlineage-spark"}
    assert "python-spark-4.1.txt" in newer["spark"]
    assert "_2.12" not in "".join(newer.values())
    assert "_2.13" not in "".join(default.values())
    assert len(locked("maven")["spark-connectors-4.1"]) == len(locked("maven")["spark-connectors"])


def test_another_listener_is_for_the_chosen_versions_scala(tmp_path):
    chosen = artifacts(tmp_path, versions={"spark": "4.1"}, openlineage_version="1.37.0")
    assert "openlineage-spark_2.13:1.37.0" in chosen["openlineage-spark"]


@pytest.mark.parametrize(
    ("versions", "said"),
    [({"spark": "4.0"}, r"versions\.spark must be one of 3\.5, 4\.1"), ({"flink": "2.1"}, "flink")],
)
def test_an_unknown_version_is_refused(tmp_path, versions, said):
    with pytest.raises(InputError, match=said):
        artifacts(tmp_path, versions=versions)


@pytest.mark.stack
@pytest.mark.extended
def test_the_demo_has_the_same_graph_on_spark_4(tmp_path):
    file = shutil.copytree(JOBS, tmp_path / "demo") / "lab.yaml"

    def spark_versions():
        engines = (
            event.get("run", {}).get("facets", {}).get("processing_engine", {}) for event in lab.events()
        )
        return {each["version"][:3] for each in engines if each.get("name") == "spark"}

    with Lab(tmp_path / "home", file=file, runtime="native", lineage="journal") as lab:
        lab.up()
        assert spark_versions() == {"3.5"}
        lab.cli("graph", "--format", "json", "--output", tmp_path / "before.json")
        file.write_text(f'{file.read_text()}\nversions: {{spark: "4.1"}}\n')
        assert "supplier-summary is stale" in lab.cli("verify", exit_code=1).stdout

        said = lab.cli("up").stderr
        assert "Running supplier-summary" in said
        assert "Starting" not in said
        assert spark_versions() == {"3.5", "4.1"}
        lab.cli("graph", "--format", "json", "--output", tmp_path / "after.json")
        difference = lab.cli("diff", tmp_path / "before.json", tmp_path / "after.json", "--json")
        assert json.loads(difference.stdout)["changes"] == []
