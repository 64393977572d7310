"""A journal that listens on an address of the user's gives and takes lineage only with its token."""

import json
import os
import subprocess
import sys

import httpx
import pytest

from lab.components.flink.server import JOBMANAGER, launch_client
from lab.runtimes.ports import assign_ports
from lab.testing import Lab
from lab.web.server import Server, Settings
from tests.outside.test_cluster_access import STREAM, TOKEN, planned

EMIT = """
from lineage_emitters._events import Reporter, RunState

reporter = Reporter("job", "01a2c370-fa70-7cb5-b860-96d6116cd42c", "BATCH", "TEST")
reporter.send(RunState.START)
reporter.send(RunState.COMPLETE)
"""


def test_every_route_but_health_refuses_all_but_the_token(tmp_path):
    server = Server(Settings(tmp_path / "journal.sqlite", token=TOKEN))
    routes = server._uvicorn.config.app._app.routes
    paths = {route.path for route in routes} - {"/health"} | {"/health/", "/unknown"}
    assert {"/", "/api/v1/lineage", "/internal/events/all"} < paths
    wrong = [
        "",
        "Bearer",
        f"Bearer {TOKEN}x",
        f"Bearer {TOKEN[:-1]}",
        f"Token {TOKEN}",
        "Basic !",
        b"Bearer \xe9",
    ]
    with server.in_background(), httpx.Client(base_url=server.url, trust_env=False) as client:
        answers = {
            client.request(method, path, headers={"Authorization": each} if each else {}).status_code
            for path in paths
            for method in ("GET", "POST")
            for each in wrong
        }
        assert answers == {401}
        assert client.get("/health").text == "ok"
        assert client.get("/internal/status", headers={"Authorization": f"bearer {TOKEN}"}).is_success
        assert client.get("/", auth=("anyone", TOKEN)).is_success
        assert client.get("/", auth=(TOKEN, "")).status_code == 401


def lab_file(folder, journal):
    (folder / "emit.py").write_text(EMIT)
    pipelines = {"job": {"engine": "command", "run": ["python", "emit.py"]}}
    (folder / "lab.yaml").write_text(json.dumps({"version": 1, "journal": journal, "pipelines": pipelines}))
    return folder / "lab.yaml"


def test_a_labs_jobs_and_commands_have_the_token_and_no_file_does(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_JOURNAL_TOKEN", TOKEN)
    address = f"127.0.0.1:{assign_ports(['journal'], {}, ())['journal']}"
    with Lab(tmp_path / "home", file=lab_file(tmp_path, {"listen": address}), lineage="journal") as lab:
        lab.up()
        assert [event["eventType"] for event in lab.events()] == ["START", "COMPLETE"]
        url, event = f"http://{address}/api/v1/lineage", lab.events()[0]
        assert httpx.post(url, json=event, trust_env=False).status_code == 401
        assert httpx.post(url, json=event, auth=("", TOKEN), trust_env=False).status_code == 201
        assert "LAB_JOURNAL_TOKEN" in lab.cli("graph", exit_code=3, env={"LAB_JOURNAL_TOKEN": ""}).stderr
        lab.cli("down", env={"LAB_JOURNAL_TOKEN": ""})
        files = [path for path in lab.home.rglob("*") if path.is_file()]
        assert any(path.name == "journal.sqlite" for path in files)
        assert [path for path in files if TOKEN.encode() in path.read_bytes()] == []


@pytest.mark.parametrize(
    ("listen", "token", "runtime", "said"),
    [
        ("127.0.0.1:5000", "", "native", "LAB_JOURNAL_TOKEN is not set"),
        ("127.0.0.1:5000", "s3cret", "native", "is not 16 to 512"),
        ("127.0.0.1:5000", f"{TOKEN}\n", "native", "is not 16 to 512"),
        ("127.0.0.1:70000", TOKEN, "native", "is no port"),
        ("0.0.0.0:5000", "", "native", "Say as `url`"),
        ("127.0.0.1:5000", TOKEN, "compose", "Use --runtime native"),
    ],
)
def test_it_does_not_start_as_it_could_not_be_used(tmp_path, listen, token, runtime, said):
    up = [
        "up",
        "--file",
        lab_file(tmp_path, {"listen": listen}),
        "--runtime",
        runtime,
        "--lineage",
        "journal",
    ]
    with Lab(tmp_path / "home") as lab:
        stderr = lab.cli(*up, exit_code=2, env={"LAB_JOURNAL_TOKEN": token}).stderr
    assert said in stderr
    assert "s3cret" not in stderr


def test_no_compose_project_is_rendered_with_the_token(tmp_path):
    render = ["render", tmp_path / "out", "--file", lab_file(tmp_path, {"listen": "127.0.0.1:5000"})]
    said = Lab(tmp_path / "home").cli(*render, exit_code=2, env={"LAB_JOURNAL_TOKEN": TOKEN}).stderr
    assert "Take `journal` out" in said


def test_the_server_opens_no_second_address_without_a_token(tmp_path):
    command = [sys.executable, "-m", "lab.web", "--port", "0", "--store", "store", "--also-on", "127.0.0.1:0"]
    environment = os.environ | {"LAB_JOURNAL_TOKEN": ""}
    ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "needs a token" in ended.stderr) == (2, True)


def test_of_the_labs_own_flink_only_a_client_has_the_token_in_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_JOURNAL_TOKEN", TOKEN)
    *_, context = planned(tmp_path, {}, STREAM, journal={"listen": "127.0.0.1:5000"})
    site = context.runtime._site(tmp_path, {})
    server, client = JOBMANAGER.launch(site), launch_client(site, [], folder=tmp_path, host_paths=())
    assert TOKEN not in repr((server.files, server.command, client.command))
    assert "enableDetachedJobTracking" not in server.files["config.yaml"]
    assert [name for name, content in client.files.items() if TOKEN in repr(content)] == ["openlineage.yml"]
