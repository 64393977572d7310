"""In a proof, a run on a warm Flink client reports what a cold one does, and sees nothing of the last."""

import json
from dataclasses import replace

import pytest

from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.experiments.proving.samples import sample_in_dataset
from lab.experiments.proving.scratch import scratch_lab
from lab.lifecycle.lineage import lineage_in
from lab.lifecycle.session import load_lab
from lab.lineage.model.sources import lineage_of

pytestmark = pytest.mark.stack

FLINK = """
CREATE TEMPORARY VIEW left_behind AS SELECT name FROM lake.shop.people;
INSERT INTO lake.shop.loud SELECT UPPER(name), CAST(0 AS BIGINT) FROM left_behind;
"""


@pytest.fixture
def scratch(tmp_path, request):
    engine, text = request.param
    (tmp_path / "job.py").write_text(text)
    (tmp_path / "people.csv").write_text("name\nada\n")
    datasets = {
        "people": {"table": "shop.people", "columns": {"name": "string"}, "seed": "people.csv"},
        "loud": {"table": "shop.loud", "columns": {"name": "string", "jvm": "long"}},
    }
    file = {"version": 1, "datasets": datasets, "pipelines": {"shout": {"engine": engine, "file": "job.py"}}}
    (tmp_path / "lab.yaml").write_text(json.dumps(file))
    settings = replace(read_settings(), home=tmp_path / "home")
    with scratch_lab(settings, load_lab(tmp_path / "lab.yaml"), "native", Progress()) as scratch:
        yield scratch


def events(scratch):
    return list(lineage_in(scratch._session.settings, scratch._session.home.state).events())


def run(scratch, name):
    """Return the one row that the job writes, and the column edges of this run's events alone."""
    people = sample_in_dataset(scratch.datasets["people"], "people")
    scratch.load({"people": people.with_values([json.dumps({"name": name}).encode()])})
    before = len(events(scratch))
    scratch.run(["shout"])
    [row] = scratch.datasets["loud"].read()
    return row, lineage_of(events(scratch)[before:], store="events").graph.column_edges


@pytest.mark.extended
@pytest.mark.parametrize("scratch", [("flink-sql", FLINK)], ids=["flink"], indirect=True)
def test_flink(scratch):
    (cold, cold_edges), (warm, warm_edges) = run(scratch, "ada"), run(scratch, "bo")
    assert (cold["name"], warm["name"]) == ("ADA", "BO")
    assert cold_edges and warm_edges == cold_edges
