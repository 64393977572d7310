"""A suspended journal stands for a server that hangs."""

import os
import queue
import re
import signal
import threading
import time

import pytest

from lab.cli import progress
from lab.components.flink import probe
from lab.core import probes
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.core.waiting import NotYet, wait_for
from lab.definition.settings import read_settings
from lab.lifecycle import health, servers
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.down import down
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import running_lineage
from lab.lifecycle.status import status
from lab.lifecycle.up import up
from lab.lifecycle.verify import verify_running
from lab.runs.record import RunRecord


@pytest.fixture
def settings(small_lab, monkeypatch):
    monkeypatch.setenv("LAB_HOME", str(small_lab.home))
    settings = read_settings()
    up(settings, StartOptions("native", "journal", small_lab.home.parent / "lab.yaml"), [], Progress())
    return settings


@pytest.fixture
def suspended(settings, monkeypatch):
    monkeypatch.setattr(probes, "TIMEOUT_S", 0.5)
    monkeypatch.setattr(health, "_ANSWER_PATIENCE_S", 0)
    monkeypatch.setattr(servers, "_HUNG_AFTER_S", 0)
    pid = journal(settings).pid
    os.kill(pid, signal.SIGSTOP)
    return pid


def journal(settings):
    return status(settings).services["journal"]


def test_a_hung_server_is_shown_named_and_restarted(settings, suspended):
    assert journal(settings).state == "unresponsive"
    with pytest.raises(ServiceError, match="journal is running, but does not answer"):
        verify_running(None, Progress())
    with pytest.raises(ServiceError, match="journal is running, but does not answer"):
        running_lineage()
    up(settings, StartOptions(), [], Progress())
    assert journal(settings).pid not in (suspended, None)


def test_down_does_not_wait_for_a_hung_servers_answers(settings, suspended, monkeypatch):
    monkeypatch.setattr("lab.lifecycle.down.await_relay", lambda *given: pytest.fail("it was asked"))
    down(settings, Progress(), purge=False)
    assert journal(settings).state == "stopped"


def test_a_server_that_has_yet_to_answer_is_waited_for(settings, suspended, monkeypatch):
    Home(settings.home).update(answered={})
    assert journal(settings).state == "starting"
    with monkeypatch.context() as later:
        later.setattr(health, "READY_TIMEOUT_S", 0)
        assert journal(settings).state == "unresponsive"
    ask, attempts = probes.HttpProbe.ask, []

    def ready_at_the_fourth(self, port):
        attempts.append(port)
        if len(attempts) == 4:
            os.kill(suspended, signal.SIGCONT)
        ask(self, port)

    monkeypatch.setattr(probes.HttpProbe, "ask", ready_at_the_fourth)
    up(settings, StartOptions(), [], Progress())
    assert journal(settings).pid == suspended


def test_a_command_job_that_nothing_waits_for_is_not_shown_as_running(settings):
    home = Home(settings.home)
    home.remember_run("job", RunRecord("command", "id", ""))
    assert status(settings).pipelines["job"].state == "UNKNOWN"
    with home.locked(Progress()):
        assert status(settings).pipelines["job"].state == "RUNNING"


def test_a_taskmanager_that_is_listed_but_sends_no_heartbeat_does_not_answer(monkeypatch):
    def ask(*beats_s, name="worker"):
        answers = (
            {"taskmanagers": [{"id": name, "timeSinceLastHeartbeat": each * 1000}]} for each in beats_s
        )
        monkeypatch.setattr(probe, "request", lambda *given, **options: next(answers))
        probe.TaskManagerProbe("worker").ask(1)

    monkeypatch.setattr(probe, "TIMEOUT_S", 0)
    monkeypatch.setattr(probe, "_FRESH_S", 600)
    ask(time.time())
    # On another clock.
    ask(1, 3)
    with pytest.raises(NotYet, match="heartbeat"):
        ask(1, 1)
    with pytest.raises(NotYet, match="does not list"):
        ask(time.time(), name="another")


def test_a_silent_command_says_what_it_waits_for(monkeypatch):
    said, threads = queue.SimpleQueue(), threading.active_count()
    monkeypatch.setattr(progress, "_LONGEST_SILENCE_S", 0.01)
    monkeypatch.setattr(progress.click, "echo", lambda line, **options: said.put(line))

    def mentioned():
        # The steps of an earlier test's failed command may still be waiting too.
        if not re.search("Still waiting for .*the kettle", said.get(timeout=30)):
            raise NotYet

    with progress.TerminalProgress().heartbeat():
        wait_for("the kettle", mentioned, timeout_s=30, interval_s=0)
    assert threading.active_count() <= threads
