"""A lab sends nothing to the user's own lineage backend, and overwrites none of the user's inputs."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
import yaml

from lab.testing import Lab
from tests.journal.events import event
from tests.journal.servers import http_server
from tests.journal.test_commands import EMIT, LAB, lab, saved

JOB = """
from lineage_emitters.batch import reported_run
with reported_run("job"):
    pass
"""


@pytest.fixture
def company(tmp_path, monkeypatch):
    """Point every setting that a client reads at a server of ours, and yield the requests that it gets."""
    requests = []
    with http_server(lambda *request: requests.append(request) or (201, None)) as url:
        transport = {"type": "http", "url": url}
        (tmp_path / "user" / ".openlineage").mkdir(parents=True)
        for name in ("openlineage.yml", "user/.openlineage/openlineage.yml", "named.yml"):
            (tmp_path / name).write_text(json.dumps({"transport": transport, "tags": {"job": {"in": name}}}))
        for name, value in {
            "HOME": str(tmp_path / "user"),
            "OPENLINEAGE_CONFIG": str(tmp_path / "named.yml"),
            "OPENLINEAGE_URL": url,
            "OPENLINEAGE_DISABLED": "true",
            "OPENLINEAGE__TRANSPORT__TYPE": "composite",
            "OPENLINEAGE__TRANSPORT__TRANSPORTS__THEIRS": json.dumps(transport),
            "OPENLINEAGE__transport__endpoint": f"{url}/api/v1/lineage",
        }.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(tmp_path)
        yield requests
    assert requests == []


def tag(sent):
    return sent["job"]["facets"]["tags"]["tags"][0]["value"]


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_capture_replaces_the_transport_of_the_users_file_and_keeps_the_rest(company, tmp_path, absent):
    files = ["named.yml", "openlineage.yml", "user/.openlineage/openlineage.yml"]
    for name in files[:absent]:
        (tmp_path / name).unlink()
    assert lab("capture", "--output", "e.jsonl", sys.executable, "-c", EMIT, cwd=tmp_path).returncode == 0
    lines = (tmp_path / "e.jsonl").read_bytes().splitlines()
    assert [tag(json.loads(line)) for line in lines] == [files[absent]] * 2


def test_the_fixture_gets_the_events_of_this_process_and_of_its_children(company, lineage, tmp_path):
    exec(EMIT, {})
    lineage.run(sys.executable, "-c", EMIT, cwd=tmp_path / "user")
    assert list(map(tag, lineage.events())) == ["named.yml"] * 4
    # The Java client takes the file alone, so it must hold the whole transport.
    with open(os.environ["OPENLINEAGE_CONFIG"]) as file:  # noqa: PTH123
        assert yaml.safe_load(file)["transport"] == {"type": "http", "url": lineage.url}


def test_a_lab_gets_the_events_of_its_job_also_by_hand_and_keeps_its_files(company, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "lab.yaml").write_text(
        "version: 1\npipelines:\n  job: {engine: command, run: [python, job.py]}\n"
    )
    with Lab(tmp_path / "home", file=tmp_path / "lab.yaml", runtime="native", lineage="journal") as own:
        own.up()
        assert [each["eventType"] for each in own.events()] == ["START", "COMPLETE"]
        script = own.cli("env").stdout + 'exec "$0" job.py'
        subprocess.run(["sh", "-c", script, sys.executable], check=True)
        assert [each["eventType"] for each in own.events()] == ["START", "COMPLETE"] * 2
        assert set(map(tag, own.events())) == {"openlineage.yml"}
        for command in (["record"], ["graph", "--output"], ["verify", "--junit"]):
            for file in (tmp_path / "lab.yaml", next(own.home.rglob("journal.sqlite"))):
                assert "would be overwritten" in own.cli(*command, file, exit_code=2).stderr


@pytest.mark.parametrize("name", ["lineage.yaml", "journal.db-wal"])
def test_a_graph_replaces_neither_the_contract_nor_a_stores_log(tmp_path, name):
    (tmp_path / name).write_text("mine")
    command = [sys.executable, "-m", "lab", "graph", "--from", "journal.db", "--output", name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "would be overwritten" in result.stderr) == (2, True)
    assert (tmp_path / name).read_text() == "mine"


STARTS_AND_HANGS = EMIT.replace("(RunState.START, RunState.COMPLETE)", "[RunState.START]").replace(
    'print("its own output", sys.argv[1:])',
    "import os, signal; print(os.getpid(), flush=True); signal.pause()",
)


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_an_interrupted_capture_saves_its_events_and_ends_what_it_started(tmp_path, number, send):
    # A shell's background job ignores Ctrl-C, and is an orphan once the shell has gone.
    command = ["sh", "-c", '"$0" -c "$1" & wait', sys.executable, STARTS_AND_HANGS]
    with subprocess.Popen(
        [*LAB, "capture", "--output", "e.jsonl", "--", *command],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        job = psutil.Process(int(process.stdout.readline()))
        send(process.pid, number)
        said = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number
    assert "1 run never ended, so lineage may be missing: é." in said
    assert saved(tmp_path / "e.jsonl") == ["START"]
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def project(tmp_path):
    (tmp_path / "events").mkdir()
    for name in ("events/a.jsonl", "b.jsonl"):
        (tmp_path / name).write_text(json.dumps(event("COMPLETE", "job", "1")))
    (tmp_path / "events" / "b.jsonl").symlink_to("../b.jsonl")
    (tmp_path / "link").symlink_to("events")
    (tmp_path / "lineage.yaml").write_text("version: 1\n")
    (tmp_path / "job.py").write_text("print()\n")
    return tmp_path


@pytest.mark.parametrize(
    "words",
    [
        "graph --from events/a.jsonl --output link/a.jsonl",
        "graph --from events --output b.jsonl",
        "graph --from - --output b.jsonl",
        "graph --from events --format html --output lineage.yaml",
        "snapshot --from link --output events/a.jsonl",
        "verify --from events --junit lineage.yaml",
        "capture --output job.py -- python -m job",
        "capture --output link/a.jsonl -- python job.py --in=events/a.jsonl",
    ],
)
def test_no_output_overwrites_an_input(project, words):
    before = {path: path.read_bytes() for path in project.rglob("*.*")}
    with (project / "b.jsonl").open() as given:
        result = subprocess.run(
            [*LAB, *words.split()], cwd=project, stdin=given, capture_output=True, text=True
        )
    assert (result.returncode, "would be overwritten" in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in project.rglob("*.*")} == before


def test_an_earlier_result_in_a_source_folder_is_replaced(project):
    words = ("graph", "--json", "--from", "events", "--output", "events/graph.json")
    assert [lab(*words, cwd=project).returncode for _ in range(2)] == [0, 0]
