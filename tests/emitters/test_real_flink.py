"""The Table helper against the lab's own PyFlink."""

import json
from functools import partial

import pytest
from lineage_emitters._plan.lineage import derive

from tests.emitters.plans import SAVED, expected_edges, found_edges, load
from tests.emitters.queries import QUERIES
from tests.emitters.real_flink import HERE, fetch_flink, run_script

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def cache():
    return fetch_flink()


@pytest.fixture
def run_pyflink(cache, tmp_path):
    return partial(run_script, cache, tmp_path)


def test_every_query_compiled_afresh_gives_its_edges(cache, run_pyflink, tmp_path):
    text = run_pyflink("compile_plans.py", *map(cache.path, ["flink-connectors", "flink-avro", "jdbc"]))
    (tmp_path / "plans.jsonl").write_text(text)
    assert "hunter2" not in text
    plans = load(text)
    found = {n: found_edges(derive(plans[n], q.json_fields, {}, strict=False)) for n, q in QUERIES.items()}
    assert found == {name: expected_edges(query.edges or "") for name, query in QUERIES.items()}
    assert plans == SAVED, f"The saved plans are stale: copy {tmp_path / 'plans.jsonl'} to {HERE}."


def test_bounded_jobs_run_and_report_how_they_ended(run_pyflink, sent_events, tmp_path):
    run_pyflink("bounded_jobs.py", tmp_path)

    [written] = (tmp_path / "copies").glob("part-*")
    assert written.read_text() == 'ADA,"3e3417d7ef77d5932a6734b916515ed5"\n'
    events = sent_events()
    assert [(event["job"]["name"], event["eventType"]) for event in events] == [
        ("completes", "START"),
        ("completes", "COMPLETE"),
        ("fails", "START"),
        ("fails", "FAIL"),
    ]
    [output] = events[1]["outputs"]
    assert (output["namespace"], output["name"]) == ("file", str(tmp_path / "copies"))
    columns = output["facets"]["columnLineage"]["fields"]
    assert {name: [source["field"] for source in each["inputFields"]] for name, each in columns.items()} == {
        "shout": ["name"],
        "id": ["email"],
    }
    assert "NumberFormatException" in events[3]["run"]["facets"]["errorMessage"]["message"]


def test_files_of_sql_run_or_name_the_statement_at_fault(run_pyflink, sent_events, tmp_path):
    errors = json.loads(run_pyflink("sql_jobs.py", tmp_path))

    written = {name: next((tmp_path / name).glob("part-*")).read_text() for name in ("pairs", "counts")}
    assert written == {"pairs": 'ada,"hunter2\'); --"\n', "counts": "ada,1\n"}
    [start] = sent_events()
    facets = start["job"]["facets"]
    assert (start["job"]["name"], facets["jobType"]["processingType"]) == ("copy", "BATCH")
    assert facets["ownership"]["owners"] == [{"name": "team:data"}]
    assert "'${env:SECRET}'" in facets["sql"]["query"]
    assert [list(each["facets"]["columnLineage"]["fields"]) for each in start["outputs"]] == [["a", "b"]] * 2
    assert {name: error.splitlines()[0] for name, error in errors.items()} == {
        "syntax": "job.sql, line 9, in `INSERT INTO counts`:",
        "column": "job.sql, line 9, in `INSERT INTO counts`:",
        "option": "job.sql, line 3, in `CREATE TABLE people`:",
        "plan": "job.sql, line 8, in `INSERT INTO counts`:",
    }
    assert "Column 'nmae' not found" in errors["column"]
    assert "Could not parse value '${env:SECRET}'" in errors["option"]
    assert "hunter2" not in json.dumps([errors, start])
