"""The demo in containers, with two workers. The tests share one lab, in this order."""

import json
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from lab.core.waiting import NotYet, wait_for
from lab.definition.settings import read_settings
from lab.lifecycle.home import Home
from lab.lifecycle.proofs import keep_proof
from lab.lifecycle.session import DEMO, load_lab
from lab.lineage.model.graph import Column
from lab.lineage.questions.proof import Pair, Proof, graph_digest
from lab.testing import Lab
from tests.report.test_page import model_in

pytestmark = pytest.mark.compose


@pytest.fixture(scope="module")
def containers_lab(docker, tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("compose") / "a $home", runtime="compose") as lab:
        assert json.loads(lab.cli("up", "--runtime", "compose", "--workers", "2", "--json").stdout)["ok"]
        yield lab


def services_of(lab):
    return json.loads(lab.cli("status", "--json").stdout)["services"]


def test_every_server_is_a_limited_container_that_is_not_root_and_publishes_on_loopback(
    containers_lab, docker
):
    services = services_of(containers_lab)
    assert {"kafka", "connect", "minio", "catalog", "flink-taskmanager-2", "journal"} <= services.keys()
    assert {each["state"] for each in services.values()} == {"running"}
    for container in json.loads(docker("inspect", *(each["container"] for each in services.values()))):
        assert container["Config"]["User"] == "65534:65534"
        assert container["HostConfig"]["Memory"] > 0
        assert container["State"]["Health"]["Status"] == "healthy", container["Name"]
        bindings = (container["HostConfig"]["PortBindings"] or {}).values()
        assert {each["HostIp"] for binding in bindings for each in binding} <= {"127.0.0.1"}


def test_the_graph_is_the_native_runtimes(containers_lab):
    from lab.experiments.recording import SHIPPED

    # The shipped recording is of a native run with one worker.
    native = containers_lab.cli("graph", "--format", "json", "--from", SHIPPED).stdout
    assert json.loads(containers_lab.cli("graph", "--format", "json").stdout) == json.loads(native)


def test_the_live_page_checks_the_contract_and_shows_a_proof(containers_lab):
    column = Column("kafka://kafka:9092", "orders", "price")
    proof = Proof(
        ok=True, graph_digest=graph_digest(containers_lab.graph()), pairs=(Pair(column, column, "confirmed"),)
    )
    keep_proof(replace(read_settings(), home=containers_lab.home), load_lab(DEMO), proof)
    page = httpx.get(services_of(containers_lab)["journal"]["url"], trust_env=False).raise_for_status()
    model = model_in(page.text)
    assert model["checks"] and (len(model["proof"]), model["notices"]) == (1, [])


def test_both_workers_did_work(containers_lab):
    services = services_of(containers_lab)
    with httpx.Client(trust_env=False, base_url=services["flink-jobmanager"]["url"]) as flink:
        for job in flink.get("/jobs").json()["jobs"]:

            def both_have_read(job=job):
                source = flink.get(f"/jobs/{job['id']}").json()["vertices"][0]["id"]
                subtasks = flink.get(f"/jobs/{job['id']}/vertices/{source}").json()["subtasks"]
                busy = {each["taskmanager-id"] for each in subtasks if each["metrics"]["write-records"]}
                if busy != {"flink-taskmanager", "flink-taskmanager-2"}:
                    raise NotYet(f"{job['id']} has worked on {busy}")

            wait_for("Flink's metrics", both_have_read, timeout_s=60, interval_s=0.5)
    tasks = httpx.get(f"{services['connect']['url']}/connectors/archive-orders/status", trust_env=False)
    assert [task["state"] for task in tasks.json()["tasks"]] == ["RUNNING", "RUNNING"]
    partitions = {json.loads(line)["_kafka"]["partition"] for line in containers_lab.data.lines("archive")}
    assert partitions == {0, 1, 2, 3}


@pytest.mark.extended
def test_down_and_up_keep_data_and_lineage(containers_lab):
    before = containers_lab.graph()
    containers_lab.down()
    assert {each["state"] for each in services_of(containers_lab).values()} == {"stopped"}
    containers_lab.up()
    assert containers_lab.graph() == before
    assert sum(1 for _ in containers_lab.data.records("orders")) == 1000


def test_a_purge_leaves_nothing_of_this_lab_and_touches_no_other(containers_lab, docker):
    project = f"lab-{Home(containers_lab.home).state.id}"
    neighbour = docker("volume", "create", f"{project}0_kafka").strip()
    try:
        containers_lab.down(purge=True)
        left = (
            docker("ps", "--all", "--format", "{{.Names}}") + docker("network", "ls") + docker("volume", "ls")
        )
        assert [word for word in left.split() if project in word] == [neighbour]
        assert not Path(containers_lab.home).exists()
    finally:
        docker("volume", "rm", neighbour)
