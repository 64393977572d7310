"""Warm clients on the native runtime, with a small Python program in a JVM's place."""

import sys
from contextlib import closing

import psutil
import pytest

from lab.core.server import Client, Launch
from lab.runtimes import warm_clients
from lab.runtimes.native.runtime import NativeRuntime
from lab.runtimes.stack import Stack
from lab.runtimes.warm_clients import WarmClients

HOST = """
import json, os, pathlib, sys, time
request = pathlib.Path(sys.argv[1])
while True:
    while not request.exists():
        time.sleep(0.01)
    if (words := json.loads(request.read_text())) is None:
        sys.exit()
    print(os.getpid(), words[0], os.environ["COLOUR"], flush=True)
    if words[0].startswith("exit"):
        sys.exit(int(words[0][-1]))
    request.unlink()
"""


def hosting(site, cold, request):
    return Launch((sys.executable, "-c", HOST, str(request)), cold.environment), cold.command[1:]


class Runs:
    def __init__(self, home):
        self.warm = WarmClients(NativeRuntime(home, home / "cache", Stack(), {}), home / "warm")
        self.log = home / "log"

    def run(self, word, name="job", colour="red"):
        client = Client(name, lambda site: Launch(("echo", word), {"COLOUR": colour}), ())
        return self.warm.run(client, self.log, hosting)

    def said(self):
        return [line.split() for line in self.log.read_text().splitlines()]

    def pids(self):
        return [int(line[0]) for line in self.said()]


@pytest.fixture
def runs(tmp_path):
    runs = Runs(tmp_path)
    with closing(runs.warm):
        yield runs


def test_one_process_takes_each_run_of_a_pipeline_and_ends_when_closed(runs, tmp_path):
    assert [runs.run("a"), runs.run("b"), runs.run("c", name="other")] == [0, 0, 0]
    assert [line[1] for line in runs.said()] == ["a", "b", "c"]
    first, second, other = runs.pids()
    assert first == second != other
    assert (tmp_path / "warm").stat().st_mode & 0o077 == 0
    runs.warm.close()
    assert not any(map(psutil.pid_exists, runs.pids()))
    assert not (tmp_path / "warm").exists()


@pytest.mark.parametrize(("word", "exit_code"), [("exit-3", 3), ("exit-0", 1)])
def test_a_client_that_ends_without_an_answer_has_failed_and_is_replaced(runs, word, exit_code):
    assert [runs.run("a"), runs.run(word), runs.run("b")] == [0, exit_code, 0]
    first, second, third = runs.pids()
    assert first == second != third


def test_other_settings_need_another_process(runs):
    assert [runs.run("a"), runs.run("a", colour="blue")] == [0, 0]
    assert [line[2] for line in runs.said()] == ["red", "blue"]
    assert not psutil.pid_exists(runs.pids()[0])


def test_pipelines_beyond_the_limit_start_cold(runs, monkeypatch):
    monkeypatch.setattr(warm_clients, "MOST_WARM", 1)
    assert [runs.run("a"), runs.run("cold", name="other")] == [0, 0]
    assert runs.said()[1] == ["cold"]
