import json
import shutil

import pytest
from ruamel.yaml import YAML

from lab.core.endpoints import OWN_CREDENTIAL
from lab.resources import JOBS
from lab.runtimes.ports import assign_ports
from lab.testing import Lab
from tests.outside.servers import PASSWORD, guarded_kafka, spark_cluster

HOST_LAB = {
    "version": 1,
    "datasets": {"theirs": {"topic": "theirs"}, "table": {"table": "their.table", "columns": {"n": "long"}}},
    "pipelines": {},
}


def demo_on(folder, services):
    """A copy of the demo whose contract has the outside Kafka's own spelling."""
    shutil.copytree(JOBS, folder)
    lab = YAML().load(folder / "lab.yaml")
    lab["services"] = services
    lab["datasets"]["theirs"] = {"topic": "theirs"}
    if "spark" in services:
        lab["pipelines"]["supplier-summary"]["config"]["spark.driver.host"] = "127.0.0.1"
    YAML().dump(lab, folder / "lab.yaml")
    contract = folder / "lineage.yaml"
    contract.write_text(contract.read_text().replace("kafka:9092", services["kafka"]["url"]))
    return folder / "lab.yaml"


def services_of(lab):
    return json.loads(lab.cli("status", "--json").stdout)["services"]


@pytest.mark.stack
@pytest.mark.extended
def test_a_lab_runs_on_another_labs_servers_and_a_spark_master(tmp_path):
    (tmp_path / "host.yaml").write_text(json.dumps(HOST_LAB))
    with (
        Lab(tmp_path / "host", file=tmp_path / "host.yaml", runtime="native") as host,
        spark_cluster(tmp_path / "spark") as master,
    ):
        host.up()
        theirs = host.env()
        services = {
            "kafka": {"url": theirs["KAFKA_BOOTSTRAP_SERVERS"]},
            "s3": {
                "url": theirs["AWS_ENDPOINT_URL"],
                "access_key": OWN_CREDENTIAL,
                "secret_key": OWN_CREDENTIAL,
            },
            "catalog": {"url": theirs["ICEBERG_REST_URI"]},
            "spark": {"url": master},
        }
        if marquez := services_of(host).get("marquez"):
            services["marquez"] = {"url": marquez["url"]}

        wrong = services | {"s3": services["s3"] | {"secret_key": "not-the-secret"}}
        with Lab(tmp_path / "refused") as refused:
            said = refused.cli("up", "--file", demo_on(tmp_path / "wrong", wrong), exit_code=3).stderr
        assert "`s3` is unreachable or refuses the credentials" in said
        assert "not-the-secret" not in said

        with Lab(tmp_path / "guest", file=demo_on(tmp_path / "demo", services)) as guest:
            guest.up()
            assert set(services_of(guest)) == {"connect", "flink-jobmanager", "flink-taskmanager", "journal"}
            assert list((tmp_path / "spark" / "work").glob("app-*/0/stderr")), "no executor ran"
            assert "theirs is kept" in guest.cli("reset").stderr
            assert list(guest.data.records("orders")) == []
        host.assert_verified()
        assert list(host.data.records("theirs")) == list(host.data.rows("table")) == []


@pytest.mark.stack
@pytest.mark.extended
def test_kafka_behind_sasl_and_tls_and_its_password_is_written_nowhere(tmp_path, monkeypatch):
    login = 'org.apache.kafka.common.security.plain.PlainLoginModule required username="lab" password="{}";'
    with guarded_kafka(tmp_path / "kafka") as (address, authority):
        properties = {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "PLAIN",
            "sasl.jaas.config": "${env:LOGIN}",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(authority),
        }
        file = demo_on(tmp_path / "demo", {"kafka": {"url": address, "properties": properties}})
        with Lab(tmp_path / "home", file=file, runtime="native", lineage="journal") as lab:
            refused = lab.cli(
                "up",
                "--file",
                file,
                "--lineage",
                "journal",
                exit_code=3,
                env={"LOGIN": login.format("wrong")},
            )
            assert "`kafka` is unreachable or refuses the credentials" in refused.stderr
            monkeypatch.setenv("LOGIN", login.format(PASSWORD))
            lab.up()
            lab.down()
            files = [path for path in lab.home.rglob("*") if path.is_file()]
            assert any(path.name == "journal.sqlite" for path in files)
            assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("server", ["kafka", "s3", "spark", "marquez"])
def test_an_unreachable_server_is_named_and_nothing_starts(tmp_path, server):
    address = f"127.0.0.1:{assign_ports(['closed'], {}, ())['closed']}"
    described = {
        "kafka": {"url": address},
        "s3": {"url": f"http://{address}", "access_key": "a", "secret_key": "b"},
        "spark": {"url": f"spark://{address}"},
        "marquez": {"url": f"http://{address}"},
    }
    (tmp_path / "lab.yaml").write_text(
        json.dumps({"version": 1, "services": {server: described[server]}, "pipelines": {}})
    )
    with Lab(tmp_path / "home") as lab:
        lineage = "marquez" if server == "marquez" else "journal"
        said = lab.cli("up", "--file", tmp_path / "lab.yaml", "--lineage", lineage, exit_code=3).stderr
        assert f"The outside server `{server}` is unreachable" in said
        assert services_of(lab) == {}
