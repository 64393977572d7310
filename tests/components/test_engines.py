"""What the engines make of their settings and of their servers' answers, with nothing started."""

from collections import defaultdict
from types import SimpleNamespace

import pytest

from lab.components.connect import engine as connect
from lab.components.flink import api
from lab.core.endpoints import Endpoints
from lab.core.engine import Context, RunRef
from lab.core.errors import InputError
from lab.lifecycle.session import load_lab
from lab.runtimes.compose.project import Project
from tests.components.test_declarations import stack_for


def spark_lab(tmp_path, config):
    (tmp_path / "job.py").touch()
    return {"pipelines": {"job": {"engine": "pyspark", "file": "job.py", "config": config}}}


@pytest.mark.parametrize(("given", "heap_mib"), [(None, 1024), ("3g", 3072), ("1536MB", 1536), (700, 700)])
def test_the_spark_driver_gets_the_memory_that_its_config_names(tmp_path, given, heap_mib):
    stack = stack_for(tmp_path, spark_lab(tmp_path, {"spark.driver.memory": given} if given else {}))
    site = Project("lab-test", tmp_path, stack, defaultdict(lambda: 20000), None).site(data="/tmp")
    lab, clients = load_lab(tmp_path / "lab.yaml"), []
    runtime = SimpleNamespace(run_client=lambda client, log: clients.append(client) or 0)
    context = Context(lab, tmp_path, runtime, site.endpoints, {}, 1, None)
    lab.engine_of("job").start(context, RunRef("job", "1"), lab.file.pipelines["job"])
    assert [word for word in clients[0].launch(site).command if "-Xmx" in word] == [f"-Xmx{heap_mib}m"]
    assert clients[0].memory_limit_mib == heap_mib + 1024


def test_an_amount_of_memory_that_spark_would_refuse_is_a_mistake(tmp_path):
    with pytest.raises(InputError, match="no amount of memory"):
        stack_for(tmp_path, spark_lab(tmp_path, {"spark.driver.memory": "1.5g"}))


@pytest.mark.parametrize(
    ("state", "failed_at", "checkpoint_at", "restarting"),
    [
        ("RUNNING", None, None, False),
        ("RESTARTING", 20, 10, True),
        ("RUNNING", 20, 10, True),
        ("RUNNING", 20, None, True),
        ("RUNNING", 20, 30, False),
        ("CANCELED", 20, 10, False),
    ],
)
def test_a_flink_job_is_restarting_until_a_checkpoint_follows_its_failure(
    monkeypatch, state, failed_at, checkpoint_at, restarting
):
    failures = [{"timestamp": failed_at, "stacktrace": "poison"}] if failed_at else []
    answers = {
        "status": {"status": state},
        "exceptions": {"exceptionHistory": {"entries": failures}},
        "checkpoints": {"latest": {"completed": checkpoint_at and {"trigger_timestamp": checkpoint_at}}},
    }
    monkeypatch.setattr(
        api, "request", lambda server, method, url, body, access: answers[url.rpartition("/")[2]]
    )
    assert api.FlinkJob(Endpoints("lab", {}), "1").status().restarting == restarting


@pytest.mark.parametrize(
    ("after_stop", "changes"), [([], ["PUT"]), ([{"state": "FAILED"}], ["PUT", "DELETE"])]
)
def test_a_connector_that_never_stops_is_deleted(monkeypatch, after_stop, changes):
    made = []

    def request(server, method, url, body, access):
        made.extend({method} - {"GET"})
        state, tasks = ("STOPPED", after_stop) if made else ("RUNNING", [{"state": "RUNNING"}])
        return {"connector": {"state": state}, "tasks": tasks}

    monkeypatch.setattr(connect, "request", request)
    monkeypatch.setattr(connect, "_STOP_PATIENCE_S", 0)
    connect.ENGINE.stop(Endpoints("lab", {}), RunRef("sink", "1"))
    assert made == changes
