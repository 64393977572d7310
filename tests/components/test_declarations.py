"""What the declarations render, with nothing fetched or started."""

import json
import subprocess
from collections import defaultdict
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from lab.components import COMPONENTS
from lab.components.kafka.properties import kafka_python_options
from lab.core.component import Plan, server_named
from lab.core.errors import InputError
from lab.definition.settings import Settings
from lab.lifecycle.session import DEMO, load_lab
from lab.runtimes.compose.project import Project
from lab.runtimes.environment import inherited_environment
from lab.runtimes.stack import plan_stack
from lab.runtimes.templates import java_property

SECRET = 'pa$$ "word'


def stack_for(tmp_path, document=None, **options):
    path = DEMO
    if document:
        path = tmp_path / "lab.yaml"
        path.write_text(json.dumps({"version": 1, **document}))
    options = {"lab_id": "test", "in_containers": True} | options
    return plan_stack(Plan(load_lab(path), Settings(tmp_path / "home", tmp_path / "cache"), **options))


def rendered(tmp_path, stack):
    project = Project("lab-test", tmp_path / "project", stack, defaultdict(lambda: 20000), None)
    secrets = project.write("an-image")
    return YAML(typ="safe").load(project.file), secrets


def test_the_demo_has_the_documented_servers_and_each_has_a_probe(tmp_path):
    stack = stack_for(tmp_path, lineage="marquez", workers=2)
    assert list(stack.services) == [
        *("kafka", "connect", "minio", "catalog", "flink-jobmanager", "flink-taskmanager"),
        *("flink-taskmanager-2", "journal", "postgres", "marquez"),
    ]
    assert {name: server_named(COMPONENTS, name).probe for name in stack.services} == {
        name: each.probe for name, each in stack.services.items()
    }


def test_only_what_the_pipelines_need_is_planned(tmp_path):
    (tmp_path / "job.py").touch()
    stack = stack_for(tmp_path, {"pipelines": {"job": {"engine": "pyspark", "file": "job.py"}}})
    assert list(stack.services) == ["journal"]
    assert "spark" in stack.artifacts
    assert not {"flink", "kafka"} & stack.artifacts


def test_the_project_publishes_on_loopback_and_orders_its_servers(tmp_path):
    services = rendered(tmp_path, stack_for(tmp_path, lineage="marquez", with_images=True))[0]["services"]
    assert all(port.startswith("127.0.0.1:") for each in services.values() for port in each.get("ports", []))
    assert all(each["user"] == "65534:65534" and each["healthcheck"] for each in services.values())
    assert services["marquez"]["depends_on"] == {"postgres": {"condition": "service_healthy"}}
    assert services["marquez-web"]["profiles"] == ["ui"]
    assert services["marquez-web"]["healthcheck"]["test"][:2] == ["CMD", "node"]
    for script in (tmp_path / "project" / "config").glob("*/start.sh"):
        subprocess.run(["bash", "-n", script], check=True)


def test_no_rendered_file_holds_a_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", SECRET)
    monkeypatch.setenv("OF_THE_SINK", SECRET)
    document = {
        "services": {
            "kafka": {"url": "broker:9092", "properties": {"sasl.jaas.config": "${env:SECRET}"}},
            "s3": {"url": "https://store.example", "access_key": "key", "secret_key": "${env:SECRET}"},
        },
        "datasets": {"table": {"table": "a.b"}},
        "pipelines": {
            "sink": {"engine": "connect", "config": {"connector.class": "C", "token": "${env:OF_THE_SINK}"}}
        },
    }
    project, secrets = rendered(tmp_path, stack_for(tmp_path, document))
    assert set(project["services"]) == {"connect", "catalog", "journal"}
    assert (
        secrets["LAB_KAFKA_SASL_JAAS_CONFIG"]
        == secrets["AWS_SECRET_ACCESS_KEY"]
        == secrets["OF_THE_SINK"]
        == SECRET
    )
    files = [tmp_path / "project" / "compose.yaml", *(tmp_path / "project" / "config").glob("*/*")]
    assert [path for path in files if b"pa$$" in path.read_bytes()] == []


@given(st.text(st.characters(codec="utf-8")))
@settings(derandomize=True, max_examples=200)
def test_any_text_survives_as_a_java_property(text):
    spelled = java_property(text)
    assert spelled.isascii()
    assert spelled.isprintable()
    assert (
        spelled.encode().decode("unicode_escape").encode("utf-16", "surrogatepass").decode("utf-16") == text
    )


def test_java_client_properties_become_kafka_pythons():
    jaas = (
        'org.apache.kafka.common.security.scram.ScramLoginModule required username="a b" password="x\\"; y";'
    )
    properties = {
        "security.protocol": "SASL_SSL",
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.jaas.config": jaas,
    }
    assert kafka_python_options(properties) == {
        "security_protocol": "SASL_SSL",
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": "a b",
        "sasl_plain_password": 'x"; y',
    }
    with pytest.raises(InputError, match="must be a PEM file"):
        kafka_python_options({"ssl.truststore.location": "trust.jks"})


def test_no_local_jvm_shares_the_systems_temporary_folder(tmp_path):
    stack = stack_for(tmp_path, lineage="marquez")
    site = Project("lab-test", tmp_path, stack, defaultdict(int), None).site("/own")
    commands = [each.launch(replace(site, in_container=False)).command for each in stack.services.values()]
    jvms = [command for command in commands if command[0].endswith("/java")]
    assert len(jvms) == 6
    assert all("-Djava.io.tmpdir=/own/tmp" in command for command in jvms)


def test_the_users_own_installations_and_accounts_are_withheld(monkeypatch):
    withheld = (
        "AWS_PROFILE",
        "JAVA_HOME",
        "HADOOP_CONF_DIR",
        "SPARK_HOME",
        "FLINK_HOME",
        "KAFKA_OPTS",
        "PGHOST",
    )
    for name in (*withheld, "REGION"):
        monkeypatch.setenv(name, "the user's")
    assert inherited_environment(COMPONENTS).keys() & {*withheld, "REGION"} == {"REGION"}


def test_a_component_brings_what_it_needs_unless_that_is_outside(tmp_path):
    sink = {"pipelines": {"sink": {"engine": "connect", "config": {"connector.class": "C"}}}}
    assert list(stack_for(tmp_path, sink).services) == ["kafka", "connect", "journal"]
    outside = {"services": {"kafka": {"url": "broker:9092"}, "marquez": {"url": "https://lineage.example"}}}
    stack = stack_for(tmp_path, sink | outside, lineage="marquez")
    assert (list(stack.services), list(stack.outside)) == (["connect", "journal"], ["kafka", "marquez"])
    assert list(stack_for(tmp_path, sink | outside).outside) == ["kafka"]
