"""The demo on a Flink and a Connect cluster that share nothing with the lab but a network and a folder."""

import json
import os

import httpx
import pytest
from ruamel.yaml import YAML

from lab.components.s3.objects import Objects
from lab.core.access import Access
from lab.core.endpoints import Endpoint, Endpoints
from lab.core.errors import ServiceError
from lab.core.http import request
from lab.core.waiting import NotYet, wait_for
from lab.runtimes.ports import assign_ports
from lab.testing import Lab
from tests.outside import other_machine as far
from tests.outside.test_outside_servers import demo_on, services_of

pytestmark = [
    pytest.mark.stack,
    pytest.mark.extended,
    pytest.mark.skipif(os.geteuid() != 0, reason="Only root can make a network namespace"),
]
SECRETS = {
    "LAB_JOURNAL_TOKEN": far.TOKEN,
    "S3_SECRET": far.S3_SECRET,
}
THEIR_CONNECTOR = {
    "connector.class": "io.lineagelab.connect.s3.S3SinkConnector",
    "topics": "theirs",
    "s3.bucket": "warehouse",
    "s3.endpoint": far.S3,
}


class Clusters:
    """What their operator sees."""

    def __init__(self, tls):
        files = {"ca": str(tls / "ca.pem"), "cert": str(tls / "client.pem"), "key": str(tls / "client.key")}
        self.files = files

    def flink(self, path):
        return request("Flink", "GET", far.FLINK + path, access=Access(**self.files))

    def connect(self, path, method="GET", body=None, worker=0):
        return request(
            "Connect", method, far.CONNECT_WORKERS[worker] + path, body, access=Access(**self.files)
        )

    def running_jobs(self):
        jobs = self.flink("/jobs/overview")["jobs"]
        return {each["jid"]: each["name"] for each in jobs if each["state"] == "RUNNING"}

    def connectors(self):
        listed = self.connect("/connectors?expand=status")
        return {name: each["status"]["connector"]["state"] for name, each in listed.items()}


def until(what, condition):
    def attempt():
        if not (result := condition()):
            raise NotYet
        return result

    return wait_for(what, attempt, timeout_s=240, interval_s=0.5, transient=(ServiceError,))


def start(site):
    clusters = Clusters(site.tls)
    for each in (site.start_kafka, site.start_flink, site.start_stores, site.start_connect):
        each()
    store = Endpoint(far.S3, {"access_key": far.S3_KEY, "secret_key": far.S3_SECRET, "region": "us-east-1"})
    until("the store", lambda: not Objects(Endpoints("lab", {"s3": store})).ensure_bucket("warehouse"))
    until("two TaskManagers", lambda: clusters.flink("/overview")["taskmanagers"] == 2)
    site.submit_own_job("supplier-stats")
    until("two workers", lambda: all(clusters.connect("/health", worker=number) for number in (0, 1)))
    until(
        "their connector",
        lambda: clusters.connect("/connectors/archive-orders/config", "PUT", THEIR_CONNECTOR),
    )
    until("their job", clusters.running_jobs)
    return clusters


def demo_for(folder, site, clusters, journal):
    services = {
        "kafka": {"url": far.KAFKA},
        "s3": {"url": far.S3, "access_key": far.S3_KEY, "secret_key": "${env:S3_SECRET}"},
        "catalog": {"url": far.CATALOG},
        "flink": {
            "url": far.FLINK,
            **clusters.files,
            "checkpoints": f"file://{site.folder}/flink/checkpoints",
            "properties": {"python.executable": str(site.python)},
        },
        "connect": {"url": far.CONNECT_WORKERS[1], **clusters.files},
    }
    file = demo_on(folder, services)
    YAML().dump({**YAML().load(file), "journal": {"listen": journal}}, file)
    return file


def without_certificate(file):
    lab = YAML().load(file)
    del lab["services"]["connect"]["cert"], lab["services"]["connect"]["key"]
    YAML().dump(lab, file.with_name("stranger.yaml"))
    return file.with_name("stranger.yaml")


def test_the_demo_runs_on_another_machines_clusters_beside_jobs_of_the_same_names(tmp_path, monkeypatch):
    for name, value in (SECRETS | dict.fromkeys(("NO_PROXY", "no_proxy"), f"{far.NEAR},{far.FAR}")).items():
        monkeypatch.setenv(name, value)
    journal = f"{far.NEAR}:{assign_ports(['journal'], {}, ())['journal']}"
    with far.other_machine(tmp_path / "far") as site, Lab(tmp_path / "home") as lab:
        clusters = start(site)
        their_jobs = clusters.running_jobs()
        their_settings = clusters.connect("/connectors/archive-orders/config")
        file = demo_for(tmp_path / "demo", site, clusters, journal)
        up = ["up", "--lineage", "journal", "--workers", "2", "--file"]

        refused = lab.cli(*up, without_certificate(file), exit_code=3)
        assert "`connect` is unreachable or refuses the credentials" in refused.stderr

        lab.cli(*up, file)
        assert set(services_of(lab)) == {"journal"}
        states = json.loads(lab.cli("status", "--json").stdout)["pipelines"]
        assert [states[name]["state"] for name in ("archive-orders", "ingest-orders")] == ["RUNNING"] * 2
        jobs = clusters.running_jobs()
        assert sorted(jobs.values()) == ["ingest-orders", "supplier-stats", "supplier-stats"]
        assert all(each["freeSlots"] < 3 for each in clusters.flink("/taskmanagers")["taskmanagers"])
        (ours,) = clusters.connectors().keys() - {"archive-orders"}
        assert len(clusters.connect(f"/connectors/{ours}/status")["tasks"]) == 2

        events = lab.events()
        producers = " ".join(event["producer"] for event in events)
        emitters = ("integration/flink", "integration/spark", ":emitters", ":connect-smt")
        assert [each for each in emitters if each not in producers] == []
        assert httpx.post(f"http://{journal}/api/v1/lineage", json=events[0]).status_code == 401
        assert httpx.get(f"http://{journal}/internal/events/all").status_code == 401
        shown = [clusters.connect(f"/connectors/{ours}/config")]
        shown += [clusters.flink(f"/jobs/{job}/config") for job in jobs]

        lab.down()
        assert clusters.running_jobs() == their_jobs
        assert clusters.connectors() == {"archive-orders": "RUNNING", ours: "STOPPED"}

        # The data checks count every order, so they fail if a stream does not resume.
        lab.cli(*up, file)
        resumed = clusters.running_jobs().keys() - their_jobs
        assert [clusters.flink(f"/jobs/{job}/checkpoints")["counts"]["restored"] for job in resumed] == [1, 1]
        files = [path for path in (*lab.home.rglob("*"), *site.folder.glob("*.log")) if path.is_file()]
        assert {"journal.sqlite", "connect-0.log", "jobmanager.log"} <= {path.name for path in files}
        for secret in SECRETS.values():
            assert [path for path in files if secret.encode() in path.read_bytes()] == []
            assert secret not in json.dumps(shown)

        file.unlink()
        lab.down(purge=True)
        assert clusters.running_jobs() == their_jobs
        assert clusters.connectors() == {"archive-orders": "RUNNING"}
        assert clusters.connect("/connectors/archive-orders/config") == their_settings
