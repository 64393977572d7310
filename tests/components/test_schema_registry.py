"""Which labs have a schema registry, and the real one by itself."""

import json
import os
import signal
from collections import defaultdict
from contextlib import closing

import httpx
import psutil
import pytest

from lab.artifacts.fetching import fetch
from lab.components import COMPONENTS
from lab.components.schema_registry.client import Registry
from lab.components.schema_registry.component import COMPONENT
from lab.components.schema_registry.server import REGISTRY
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.core.waiting import wait_for
from lab.definition.settings import read_settings
from lab.runtimes.compose.project import Project
from lab.runtimes.native.runtime import NativeRuntime
from lab.runtimes.ports import assign_ports
from lab.runtimes.stack import Stack, all_recipes
from tests.components.test_declarations import stack_for

JOB = {"engine": "command", "run": ["true"]}
AVRO = {"datasets": {"changes": {"topic": "changes", "format": "avro"}}, "pipelines": {"job": JOB}}


def variables_of(stack):
    return stack.endpoints(str, lambda name: 80, from_container=True).environment()


def test_an_avro_topic_brings_the_registry_and_both_of_its_urls(tmp_path):
    stack = stack_for(tmp_path, AVRO)
    assert list(stack.services) == ["kafka", "schema-registry", "journal"]
    assert variables_of(stack)["SCHEMA_REGISTRY_URL"] == "http://schema-registry:80/apis/ccompat/v6"
    assert variables_of(stack)["APICURIO_REGISTRY_URL"] == "http://schema-registry:80/apis/registry/v2"


def test_other_labs_get_nothing_of_it_and_may_use_its_name(tmp_path):
    stack = stack_for(tmp_path)
    assert not {"schema-registry", "flink-avro"} & {*stack.services, *stack.artifacts}
    assert list(stack_for(tmp_path, {"pipelines": {"schema-registry": JOB}}).services) == ["journal"]
    with pytest.raises(InputError, match="schema-registry is the name of a server"):
        stack_for(tmp_path, AVRO | {"pipelines": {"schema-registry": JOB}})


def test_an_outside_registry_replaces_it_and_its_password_is_in_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "pa$$word")
    outside = {"url": "https://schemas.example/", "username": "ann", "password": "${env:PASSWORD}"}
    sink = {"sink": {"engine": "connect", "config": {"connector.class": "C"}}}
    stack = stack_for(tmp_path, AVRO | {"services": {"schema-registry": outside}, "pipelines": sink})
    assert "schema-registry" not in {*stack.services, *stack.artifacts}
    assert variables_of(stack)["SCHEMA_REGISTRY_URL"] == "https://schemas.example"
    assert "APICURIO_REGISTRY_URL" not in variables_of(stack)
    project = Project("lab-test", tmp_path / "project", stack, defaultdict(int), None)
    assert project.write("an-image")["SCHEMA_REGISTRY_USER_INFO"] == "ann:pa$$word"
    files = [project.file, *(tmp_path / "project" / "config").glob("*/*")]
    assert [path for path in files if b"pa$$" in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("outside", "cause"),
    [
        ({"url": "https://schemas.example", "username": "ann"}, "half of a login"),
        ({"url": "https://ann:secret@schemas.example"}, "the URL holds credentials"),
    ],
)
def test_a_login_in_the_wrong_place_is_refused(tmp_path, outside, cause):
    with pytest.raises(InputError, match=cause):
        stack_for(tmp_path, AVRO | {"services": {"schema-registry": outside}})


@pytest.mark.stack
def test_the_real_registry_has_one_port_on_loopback_and_keeps_schemas_over_a_kill(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTH_ENABLED", "true")
    port = assign_ports([REGISTRY.name], {}, ())[REGISTRY.name]
    schema = {"type": "record", "name": "Row", "fields": [{"name": "id", "type": "long"}]}
    stack = Stack(COMPONENTS, {COMPONENT.name: (REGISTRY,)}, recipes=all_recipes(COMPONENTS))
    endpoints = stack.endpoints(lambda name: "127.0.0.1", lambda name: port, from_container=False)
    runtime = NativeRuntime(tmp_path / "a home", read_settings().cache, stack, {REGISTRY.name: port})
    fetch(runtime.cache, REGISTRY.artifacts, Progress())

    def start():
        runtime.start(REGISTRY.name)
        wait_for("the registry", lambda: REGISTRY.probe.ask(port), timeout_s=120)
        return next(
            psutil.Process(each.pid)
            for each in psutil.net_connections()
            if each.pid and each.laddr.port == port
        )

    try:
        with closing(Registry(endpoints)) as registry:
            process = start()
            schema_id = registry.register("a/topic-value", schema)
            sockets = [each.laddr for each in process.net_connections() if not each.raddr]
            assert [(each.ip.removeprefix("::ffff:"), each.port) for each in sockets] == [("127.0.0.1", port)]
            os.kill(process.pid, signal.SIGKILL)
            runtime.stop([REGISTRY.name])
            with pytest.raises(ServiceError, match="does not answer"):
                registry.subjects()
            start()
            assert json.loads(registry.schema(schema_id)["schema"]) == schema
            assert registry.schema(schema_id + 1) is None
            assert registry.register("other-value", "string") > schema_id
        url = f"{endpoints.url(COMPONENT.name)}/subjects"
        answer = httpx.get(url, headers={"Origin": "https://page.example"}, trust_env=False)
        assert "access-control-allow-origin" not in answer.headers
    finally:
        runtime.stop([REGISTRY.name])
        runtime.close()


def test_connect_starts_after_the_registry_in_labs_that_have_one(tmp_path):
    sink = {"pipelines": {"sink": {"engine": "connect", "config": {"connector.class": "C"}}}}
    assert stack_for(tmp_path, AVRO | sink).services["connect"].needs == ("kafka", "schema-registry")
    assert stack_for(tmp_path, sink).services["connect"].needs == ("kafka",)
