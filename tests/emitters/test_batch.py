import socket

import pytest
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset, Output, Use, kafka_topic

TOPIC = kafka_topic("SASL_SSL://one:9092, two:9092", "orders", {"id": "string", "email": "string"})


def test_a_run_reports_its_datasets_rows_columns_and_owner(sent_events, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_NAMESPACE", "shop")
    export = Output(
        Dataset("file", "/export", {"key": "string"}),
        columns={"key": TOPIC.used(Use.HASH, "email") + TOPIC.used(Use.CONDITIONAL, "email")},
        rows=TOPIC.used(Use.FILTER, "id"),
    )
    with reported_run("export", owner="team:a") as run:
        run.reads(TOPIC, rows=5)
        run.writes(export)
        run.writes(export, rows=0)

    start, end = sent_events()
    assert (start["eventType"], end["eventType"]) == ("START", "COMPLETE")
    assert start["run"]["runId"] == end["run"]["runId"]
    assert (end["job"]["namespace"], end["job"]["name"]) == ("shop", "export")
    assert end["job"]["facets"]["ownership"]["owners"] == [{"name": "team:a"}]
    [read], [written] = end["inputs"], end["outputs"]
    assert (read["namespace"], read["inputFacets"]["inputStatistics"]["rowCount"]) == ("kafka://one:9092", 5)
    assert written["outputFacets"]["outputStatistics"]["rowCount"] == 0
    lineage = written["facets"]["columnLineage"]
    [email] = lineage["fields"]["key"]["inputFields"]
    assert email["transformations"] == [
        {"type": "DIRECT", "subtype": "TRANSFORMATION", "masking": True},
        {"type": "INDIRECT", "subtype": "CONDITIONAL", "masking": False},
    ]
    assert [source["field"] for source in lineage["dataset"]] == ["id"]


def test_a_constant_is_listed_with_no_inputs_and_an_undeclared_column_is_left_out(sent_events):
    export = Dataset("file", "/export", {"id": "string", "origin": "string", "note": "string"})
    with reported_run("export") as run:
        run.reads(TOPIC)
        run.writes(Output(export, columns={"id": TOPIC.used(Use.IDENTITY, "id"), "origin": []}))
    fields = sent_events()[-1]["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert {name: len(entry["inputFields"]) for name, entry in fields.items()} == {"id": 1, "origin": 0}


@pytest.mark.parametrize(
    ("error", "state", "message"),
    [
        (OSError("disk full"), "FAIL", "OSError: disk full"),
        (SystemExit(2), "FAIL", "SystemExit: 2"),
        (SystemExit(0), "COMPLETE", None),
        (KeyboardInterrupt(), "ABORT", None),
    ],
)
def test_the_final_state_follows_how_the_job_ended(sent_events, error, state, message):
    with pytest.raises(type(error)), reported_run("job") as run:
        run.writes(TOPIC)
        raise error
    end = sent_events()[-1]
    assert end["eventType"] == state
    assert end["run"]["facets"].get("errorMessage", {}).get("message") == message
    assert [dataset["name"] for dataset in end["outputs"]] == ["orders"]


@pytest.mark.usefixtures("sent_events")
def test_a_job_runs_while_lineage_is_down(monkeypatch, caplog):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("OPENLINEAGE__TRANSPORT__TYPE", "http")
        monkeypatch.setenv("OPENLINEAGE__TRANSPORT__URL", f"http://127.0.0.1:{closed_port.getsockname()[1]}")
        monkeypatch.setenv("OPENLINEAGE__TRANSPORT__RETRY", '{"total": 0}')
        with reported_run("job") as run:
            run.writes(TOPIC)
    assert "COMPLETE of job was not sent" in caplog.text


@pytest.mark.parametrize("namespace", ["", " ", "kafka://a:1,b:2"])
def test_a_namespace_that_breaks_marquez_is_refused(namespace):
    with pytest.raises(ValueError, match="cannot name a dataset"):
        Dataset(namespace, "orders")
    with pytest.raises(ValueError, match="cannot name a dataset"):
        Dataset("s3://lake", "orders", aliases=((namespace, "orders"),))


def test_a_misspelled_column_is_refused():
    with pytest.raises(ValueError, match="no field 'emial'; it has id, email"):
        TOPIC.used(Use.IDENTITY, "emial")
    with pytest.raises(ValueError, match="no field 'emial'"):
        Output(TOPIC, columns={"emial": []})
