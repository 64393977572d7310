"""Warm clients on the native runtime, with a small Python program in a JVM's place."""

import sys

import psutil
import pytest

from lab.core.errors import ServiceError
from lab.core.server import Client, Launch
from lab.core.waiting import NotYet, wait_for
from lab.runtimes import warm_clients
from lab.runtimes.native.runtime import NativeRuntime
from lab.runtimes.stack import Stack
from lab.runtimes.warm_clients import LAST_WORDS, WarmClients

HOST = f"""
import json, os, pathlib, sys, time
request = pathlib.Path(sys.argv[1])
while True:
    while not request.exists():
        time.sleep(0.01)
    [word] = json.loads(request.read_text())
    print(os.getpid(), word, os.environ["COLOUR"], flush=True)
    if word == "exit":
        sys.exit(0)
    request.with_name("answer").write_text("3" if word == "fail" else "0")
    request.unlink()
    if word == "fail":
        time.sleep(0.2)
        print(os.getpid(), "{LAST_WORDS}", flush=True)
"""


def hosting(site, cold, request):
    host = Launch((sys.executable, "-c", HOST, str(request)), cold.environment, host_paths=cold.host_paths)
    return host, cold.command[1:]


class Runs:
    def __init__(self, home):
        self.home, self.log, self.folder = home, home / "log", home / "project"
        self.folder.mkdir()
        self.next_command()

    def next_command(self):
        self.runtime = NativeRuntime(self.home, self.home / "cache", Stack(), {})
        self.warm = WarmClients(self.runtime, self.home)

    def client(self, word, name="job", colour="red"):
        return Client(
            name, lambda site: Launch(("echo", word), {"COLOUR": colour}, host_paths=(self.folder,)), ()
        )

    def run(self, word, **options):
        return self.warm.run(self.client(word, **options), self.log, hosting)

    def said(self):
        return [line.split() for line in self.log.read_text().splitlines()]

    def pids(self):
        return [int(line[0]) for line in self.said()]


@pytest.fixture
def runs(tmp_path):
    runs = Runs(tmp_path)
    yield runs
    runs.runtime.stop_clients()


def test_one_process_takes_each_run_of_a_pipeline_also_in_later_commands(runs, tmp_path, monkeypatch):
    assert [runs.run("a"), runs.run("b", name="other")] == [0, 0]
    runs.next_command()
    monkeypatch.setenv("OLDPWD", "/elsewhere")
    assert runs.run("c") == 0
    assert [line[1] for line in runs.said()] == ["a", "b", "c"]
    first, other, second = runs.pids()
    assert first == second != other
    assert (tmp_path / "clients/job").stat().st_mode & 0o077 == 0
    runs.runtime.stop_clients(keep=["job"])
    assert (runs.warm.idle(), psutil.pid_exists(other)) == (["job"], False)
    runs.runtime.stop_clients()
    assert not psutil.pid_exists(first)
    assert not (tmp_path / "clients").exists()


def test_a_failed_job_keeps_its_client_and_its_output_is_awaited(runs):
    assert runs.run("fail") == 3
    assert LAST_WORDS in runs.log.read_text()
    assert runs.run("mended") == 0
    assert len(set(runs.pids())) == 1


def test_a_client_that_ends_without_an_answer_has_failed_and_is_replaced(runs):
    assert [runs.run("a"), runs.run("exit"), runs.run("b")] == [0, 1, 0]
    first, second, third = runs.pids()
    assert first == second != third


def test_a_client_that_died_at_rest_is_replaced(runs):
    runs.run("a")
    psutil.Process(runs.pids()[0]).kill()

    def is_gone():
        if runs.warm.idle():
            raise NotYet

    wait_for("the client to die", is_gone, timeout_s=30)
    assert runs.run("b") == 0


@pytest.mark.parametrize("change", ["settings", "environment", "folder", "age"])
def test_what_a_client_keeps_from_its_start_needs_another_when_it_changes(runs, monkeypatch, change):
    runs.run("a")
    if change == "environment":
        monkeypatch.setenv("READ_BY_THE_JOB", "new")
    elif change == "folder":
        runs.folder.rename(runs.home / "before")
        runs.folder.mkdir()
    elif change == "age":
        monkeypatch.setattr(warm_clients, "MOST_RUNS", 1)
    assert runs.run("a", colour="blue" if change == "settings" else "red") == 0
    assert [psutil.pid_exists(pid) for pid in runs.pids()] == [False, True]


def test_beyond_the_limit_a_client_of_an_earlier_command_gives_way(runs, monkeypatch):
    monkeypatch.setattr(warm_clients, "MOST_WARM", 1)
    assert [runs.run("a"), runs.run("cold", name="other")] == [0, 0]
    assert (runs.said()[1], runs.warm.idle()) == (["cold"], ["job"])
    runs.next_command()
    runs.run("b", name="other")
    assert runs.warm.idle() == ["other"]


def test_a_cold_run_ends_the_pipelines_warm_client(runs):
    runs.run("a")
    [pid] = runs.pids()
    assert runs.runtime.run_client(runs.client("cold"), runs.log) == 0
    assert not psutil.pid_exists(pid)


def test_a_command_that_is_ending_asks_no_client(runs):
    runs.run("a")
    runs.warm.close()
    with pytest.raises(ServiceError, match="the command is ending"):
        runs.run("b")
    assert len(runs.said()) == 1
