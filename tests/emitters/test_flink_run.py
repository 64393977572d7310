import socket

import pytest
from lineage_emitters._events import as_input, as_output
from lineage_emitters._flink_run import flink_reporter, listener_run_id
from lineage_emitters._plan.lineage import derive
from lineage_emitters.datasets import Dataset, Output, Use
from lineage_emitters.datastream import execute_with_lineage
from openlineage.client.event_v2 import RunState

from tests.emitters.plans import SAVED
from tests.emitters.spec import validate

JOB_ID = "48e23535d5fd893236156c652be7cf2a"


@pytest.mark.parametrize(
    ("start_ms", "run_id"),
    [
        (1798186719906, "01a2ac47-daa2-75ed-b425-ed3fa4e35b20"),
        (1798186719050, "01a2ac47-d74a-7311-8865-6061c6bbfdcf"),
        (1798186719000, "01a2ac47-d718-77c7-8029-e899ecb07347"),
    ],
)
def test_run_ids_equal_those_that_openlineage_flink_1_53_gave(start_ms, run_id):
    assert str(listener_run_id(start_ms, JOB_ID)) == run_id


def test_an_event_is_valid_and_carries_what_joins_it_to_the_listeners(sent_events):
    lineage = derive(SAVED["several_sinks"], {}, {}, strict=True)
    table = Dataset("s3://warehouse", "shop/orders", aliases=(("http://catalog:8181", "shop.orders"),))
    reporter = flink_reporter({"openlineage.job.namespace": "prod"}.get, JOB_ID, "job", "team:a")
    reporter.send(RunState.START, map(as_input, [table, *lineage.inputs]), map(as_output, lineage.outputs))

    [event] = sent_events()
    assert event["run"]["facets"]["flink_job"]["jobId"] == JOB_ID
    assert event["job"]["namespace"] == "prod"
    assert event["job"]["facets"]["jobType"]["processingType"] == "STREAMING"
    assert event["inputs"][0]["facets"]["symlinks"]["identifiers"] == [
        {"namespace": "http://catalog:8181", "name": "shop.orders", "type": "TABLE"}
    ]
    del event["outputs"][0]["facets"]["columnLineage"]["fields"]["a"]["inputFields"][0]["field"]
    with pytest.raises(TypeError, match=r"missing 1 required .* 'field'"):
        validate(event)


def test_a_cluster_that_does_not_answer_costs_only_the_shared_run_id(caplog):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        port = str(closed_port.getsockname()[1])
        settings = {"execution.target": "remote", "rest.address": "127.0.0.1", "rest.port": port}
        reporter = flink_reporter(settings.get, JOB_ID, "job", None)
    assert "two runs" in caplog.text
    assert reporter.run_facets["flink_job"].jobId == JOB_ID


def test_a_source_that_is_no_input_is_refused_before_the_job_is_submitted():
    orders = Dataset("kafka://a:1", "orders", {"id": "string"})
    copy = Output(Dataset("kafka://a:1", "copy"), rows=orders.used(Use.FILTER, "id"))
    with pytest.raises(ValueError, match="copy is made from orders: add that to `inputs`"):
        execute_with_lineage(None, "job", inputs=[], outputs=[copy])
