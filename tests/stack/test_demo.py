"""The demo, as `lab up` leaves it."""

import ipaddress
import json
import uuid

import psutil
import pytest

from lab.lineage.model.graph import Name, graph_json
from lab.resources import JOBS
from lab.testing import Lab
from tests.emitters.spec import validate
from tests.stack.queries import failures, processes, sizes, status

TOPIC, ARCHIVE = "kafka::orders", "s3://landing::orders"


def test_every_check_passes(lab):
    verdict = lab.verify()
    assert failures(verdict) == {}
    passed = {check.name for check in verdict.checks if check.status == "passed"}
    assert {"lineage.exact", "lineage.journal", "pipeline.supplier-summary"} < passed
    assert {f"data.{name}" for name in ("archive", "lake", "rejected", "stats", "summary")} < passed
    assert ("lineage.column_view" in passed) == (verdict.lineage == "marquez")


@pytest.mark.marquez
def test_given_a_jar_the_graph_is_read_from_marquez(lab, pytestconfig):
    if pytestconfig.option.lab_lineage == "journal":
        pytest.skip("--lab-lineage asks for the journal")
    found = status(lab)
    assert (found["lineage"], found["services"]["marquez"]["state"]) == ("marquez", "running")


def test_the_graph_has_five_jobs_six_datasets_and_ten_edges(lab):
    graph = lab.graph()
    assert (len({edge.job for edge in graph.edges}), len(graph.datasets), len(graph.edges)) == (5, 6, 10)
    lab.assert_edges("produce-orders", outputs=[TOPIC])
    lab.assert_edges("archive-orders", inputs=[TOPIC], outputs=[ARCHIVE])
    lab.assert_edges("supplier-stats", inputs=[TOPIC], outputs=["supplier-stats", "orders-rejected"])
    lab.assert_edges("ingest-orders", inputs=[TOPIC], outputs=["shop.orders"])
    lab.assert_edges("supplier_summary.*", inputs=["shop.orders"], outputs=["shop.supplier_summary"])
    assert json.loads(lab.cli("graph", "--format", "json").stdout) == json.loads(graph_json(graph))


def test_the_table_that_flink_writes_and_spark_reads_is_one_node(lab):
    tables = [each for each in lab.graph().datasets if each.name in ("shop/orders", "shop.orders")]
    assert [(each.id, each.aliases) for each in tables] == [
        (Name("s3://warehouse", "shop/orders"), (Name("http://catalog:8181", "shop.orders"),))
    ]


def test_columns_lead_from_the_revenue_back_to_the_price(lab):
    lab.assert_column("shop.supplier_summary.revenue", ["shop.orders.price"], masked=False)
    lab.assert_column("shop.orders.price", [f"{TOPIC}.price"], masked=False)
    lab.assert_column("shop.orders.customer_hash", [f"{TOPIC}.customer_email"], masked=True)
    lab.assert_contract(JOBS / "lineage.yaml")


def as_run_event(event):
    """A dataset event's dataset is checked as a run's output, and Spark's own facets as any facet."""

    def generic(value):
        is_sparks_own = "#" not in value.get("_schemaURL", "#") and "spark" in value["_producer"]
        return value | {"_schemaURL": "#/$defs/BaseFacet"} if is_sparks_own else value

    if event["schemaURL"].endswith("/DatasetEvent"):
        run = {"run": {"runId": str(uuid.uuid4())}, "job": {"namespace": "lab", "name": "any"}}
        event = event | run | {"outputs": [event["dataset"]]}
    return json.loads(json.dumps(event), object_hook=generic)


def test_every_received_event_is_valid_openlineage(lab):
    events = [as_run_event(event) for event in lab.events()]
    for event in events:
        validate(event)
    producers = " ".join({event["producer"] for event in events})
    for emitter in ("integration/flink", "integration/spark", "connect-smt", "emitters", "orchestrator"):
        assert emitter in producers
    with pytest.raises(ValueError, match="UUID"):
        validate(events[0] | {"run": {"runId": "7"}})


def test_servers_listen_on_loopback_only(lab):
    found = status(lab)
    if found["runtime"] != "native":
        pytest.skip("containers are not this machine's processes")
    listening = [
        connection.laddr
        for process in processes(lab)
        for connection in process.net_connections()
        if connection.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)
    ]
    ports = {int(service["url"].rpartition(":")[2]) for service in found["services"].values()}
    assert ports <= {address.port for address in listening}
    hosts = {address.ip.removeprefix("::ffff:") for address in listening}
    assert [host for host in hosts if not ipaddress.ip_address(host).is_loopback] == []


def test_a_second_up_restarts_and_duplicates_nothing(lab):
    def look():
        runs = {event["run"]["runId"] for event in lab.events() if "run" in event}
        return status(lab), sizes(lab), runs, lab.graph()

    before = look()
    # As the fixture does when it finds a lab running, which it must not take down.
    with Lab(lab.home) as again:
        again.up()
    assert look() == before
    assert before[1]["orders"] == before[1]["archive"] >= 1000


def test_a_flag_that_conflicts_with_the_home_exits_2(lab):
    found = status(lab)
    other = "journal" if found["lineage"] == "marquez" else "marquez"
    for flag, value in (("--lineage", other), ("--workers", "3")):
        assert f"was made with {flag}" in lab.cli("up", flag, value, exit_code=2).stderr
    assert status(lab) == found
