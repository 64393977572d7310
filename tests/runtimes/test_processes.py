import os
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import psutil
import pytest

from lab.core.errors import ServiceError
from lab.core.waiting import NotYet, wait_for
from lab.runtimes.processes import Processes, is_alive

IDLE = "import os, time; print(os.getpid(), flush=True); time.sleep(60)"
STUBBORN = f"import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); {IDLE}"


def parent_of(script, *, then, environment="None"):
    command = f"[sys.executable, '-c', {script!r}]"
    start = f"subprocess.Popen({command}, start_new_session=True, env={environment})"
    return f"import subprocess, sys; child = {start}; {then}"


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def processes(tmp_path):
    return Processes(tmp_path / "run")


@pytest.fixture
def start(processes, tmp_path):
    """Starts a script, and returns it with the process that printed its pid."""
    seen = []

    def start(name, script, among=processes, **options):
        log = tmp_path / f"{len(seen)}.log"
        command = [sys.executable, "-c", script]
        spawned = among.spawn(name, command, environment=os.environ, folder=tmp_path, log=log, **options)
        pid = wait_for(
            "a pid", lambda: int(log.read_text()), timeout_s=30, interval_s=0.01, transient=(ValueError,)
        )
        seen.append(psutil.Process(pid))
        return spawned, seen[-1]

    yield start
    for process in seen:
        if not has_ended(process):
            process.kill()


def test_a_process_is_asked_with_its_own_signal_and_then_forgotten(processes, start):
    spawned, _ = start(
        "a",
        f"import signal, sys; signal.signal(signal.SIGINT, lambda *_: sys.exit(7)); {IDLE}",
        stop_signal="SIGINT",
    )
    assert is_alive(processes.records()["a"])
    processes.stop(["a"], grace_s=30)
    assert spawned.wait(30) == 7
    assert processes.records() == {}


def test_a_process_that_ignores_term_is_killed(processes, start):
    spawned, _ = start("a", STUBBORN)
    processes.stop(["a"], grace_s=0.1)
    assert spawned.wait(30) == -9


def test_a_descendant_with_a_session_and_environment_of_its_own_is_killed(processes, start):
    _, child = start("a", parent_of(STUBBORN, then="child.wait()", environment="{}"))
    processes.stop(["a"], grace_s=30)
    assert has_ended(child)


def test_the_orphan_of_a_dead_process_is_killed(processes, start):
    spawned, orphan = start("a", parent_of(STUBBORN, then="pass"))
    spawned.wait(30)
    assert not is_alive(processes.records()["a"])
    processes.stop(["a"], grace_s=30)
    assert has_ended(orphan)


def test_other_names_and_other_labs_are_left_alone(processes, start, tmp_path):
    started = [start("a", IDLE), start("b", IDLE), start("a", IDLE, among=Processes(tmp_path / "other"))]
    processes.stop(["a", "unknown"], grace_s=30)
    assert [has_ended(process) for _, process in started] == [True, False, False]


def test_a_reused_pid_is_left_alone(processes, start, tmp_path):
    spawned, _ = start("a", IDLE)
    spawned.kill()
    spawned.wait(30)
    _, stranger = start("b", IDLE, among=Processes(tmp_path / "other"))
    record = msgspec.structs.replace(processes.records()["a"], pid=stranger.pid)
    (tmp_path / "run" / "a.json").write_bytes(msgspec.json.encode(record))
    assert not is_alive(record)
    processes.stop(["a"], grace_s=0)
    assert not has_ended(stranger)
    assert processes.records() == {}


def test_a_process_outlives_its_command_and_a_later_one_stops_it(processes, tmp_path):
    script = f"""
import pathlib, sys
from lab.runtimes.processes import Processes
here, command = pathlib.Path(sys.argv[1]), [sys.executable, "-c", {IDLE!r}]
Processes(here / "run").spawn("a", command, environment=dict(), folder=here, log=here / "log")
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    record = processes.records()["a"]

    def running():
        if not (tmp_path / "log").read_text():
            raise NotYet

    wait_for("its first line", running, timeout_s=30, interval_s=0.01)
    assert is_alive(record)
    processes.stop(["a"], grace_s=30)
    assert not is_alive(record)


def test_a_process_is_stopped_though_psutil_cannot_read_any_environment(processes, start, monkeypatch):
    def as_on_macos(process):
        raise SystemError("returned a result with an exception set")

    _, process = start("a", IDLE)
    monkeypatch.setattr(psutil.Process, "environ", as_on_macos)
    processes.stop(["a"], grace_s=30)
    assert has_ended(process)


def test_a_step_of_the_clock_does_not_disown_a_process_on_macos(processes, start, monkeypatch):
    step_s = 0

    def create_time(process, monotonic=False):
        return 1000.5 + (0 if monotonic else step_s)

    monkeypatch.setattr("lab.runtimes.processes.sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(psutil._psplatform.Process, "create_time", create_time)
    start("a", IDLE)
    step_s = 3600
    assert is_alive(processes.records()["a"])


def test_nothing_starts_once_the_command_is_ending(processes, start):
    processes.close()
    with pytest.raises(ServiceError, match="not started"):
        start("a", IDLE)
    assert processes.records() == {}
