import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from lab.journal.client import JournalClient
from tests.journal.events import event
from tests.journal.servers import drained, http_server
from tests.marquez.real import free_port

LAB = [sys.executable, "-m", "lab"]
EMIT = """
import sys, uuid
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
run = Run(str(uuid.uuid4()))
for kind in (RunState.START, RunState.COMPLETE):
    event = RunEvent(eventType=kind, eventTime="2025-01-01T00:00:00Z", run=run, job=Job("a", "é"))
    OpenLineageClient().emit(event)
print("its own output", sys.argv[1:])
"""


def lab(*arguments, cwd, **environment):
    result = subprocess.run(
        [*LAB, *arguments], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert "Traceback" not in result.stderr
    return result


def saved(path):
    return [json.loads(line)["eventType"] for line in path.read_bytes().splitlines()]


def test_capture_saves_the_events_wherever_the_client_was_pointed(tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"
    result = lab(
        *("capture", "--output", "new folder/events.jsonl", "--", sys.executable, "-c", EMIT, "--output"),
        cwd=tmp_path,
        OPENLINEAGE_URL=nowhere,
        OPENLINEAGE__TRANSPORT__TYPE="console",
        OPENLINEAGE_DISABLED="true",
        http_proxy=nowhere,
        no_proxy="example.com",
    )
    assert (result.returncode, result.stdout) == (0, "its own output ['--output']\n")
    assert saved(tmp_path / "new folder" / "events.jsonl") == ["START", "COMPLETE"]


def test_capture_fails_with_the_command_and_keeps_its_events(tmp_path):
    result = lab("capture", "--output", "e.jsonl", sys.executable, "-c", EMIT + "sys.exit(7)", cwd=tmp_path)
    assert result.returncode == 1
    assert "exited with 7" in result.stderr
    assert saved(tmp_path / "e.jsonl") == ["START", "COMPLETE"]


def test_capture_of_nothing_fails_and_leaves_no_earlier_capture_to_pass_for_it(tmp_path):
    (tmp_path / "e.jsonl").write_text(json.dumps(event("START", "old", "1")))
    result = lab("capture", "--output", "e.jsonl", "--", sys.executable, "-c", "", cwd=tmp_path)
    assert result.returncode == 1
    assert "no OpenLineage event" in result.stderr
    assert saved(tmp_path / "e.jsonl") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["capture", "--output", "kept", "--", "./absent"], "Cannot run ./absent"),
        (["capture", "--output", ".", "--", sys.executable], "not an ordinary file"),
        (["capture", "--output", "kept"], "Missing argument"),
        (["journal", "--port", "0", "--forward", "marquez"], "not the URL of a Marquez"),
        (["journal", "--port", "0", "--store", "kept"], "not a journal's store"),
    ],
)
def test_bad_usage_exits_2_and_changes_nothing(arguments, cause, tmp_path):
    (tmp_path / "kept").write_text("an earlier file")
    result = lab(*arguments, cwd=tmp_path)
    assert (result.returncode, cause in result.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept": "an earlier file"}


def test_a_taken_port_exits_3(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = lab("journal", "--port", str(taken.getsockname()[1]), cwd=tmp_path)
    assert (result.returncode, "Choose a free port" in result.stderr) == (3, True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_journal_forwards_until_it_is_interrupted(tmp_path):
    paths = []

    def answer(method, path, *rest):
        paths.append(path.removeprefix("/behind/a/proxy/api/v1/"))
        return (200, {"namespaces": []}) if method == "GET" else (201, None)

    with http_server(answer) as target:
        command = [*LAB, "journal", "--port", "0", "--forward", f"{target}/behind/a/proxy"]
        with subprocess.Popen(
            command,
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            # A shell ignores SIGINT for its background jobs, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                journal = JournalClient(process.stderr.readline().strip().rpartition("=")[2])
                journal.post(event("START", "job", "1"))
                drained(journal)
            finally:
                process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.stderr.read()
    assert (process.returncode, paths) == (130, ["namespaces?limit=1", "lineage"])
