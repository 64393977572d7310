import subprocess
import sys
import threading

import pytest

from benchmarks.speed.start import critical_path
from lab.core.errors import ServiceError
from lab.core.steps import TRACE_VARIABLE, Step, run_steps


def failing(cause):
    def fail():
        raise ServiceError(cause)

    return fail


@pytest.fixture
def blocked():
    release = threading.Event()
    yield Step(release.wait)
    release.set()


def test_steps_run_side_by_side_and_after_what_they_need():
    both, done = threading.Barrier(2, timeout=30), []

    def meet():
        both.wait()
        done.append("early")

    run_steps({"c": Step(lambda: done.append("late"), ["a", "b"]), "a": Step(meet), "b": Step(meet)})
    assert done == ["early", "early", "late"]


def test_a_failure_waits_for_no_other_step_and_starts_none(blocked):
    done = []
    with pytest.raises(ServiceError, match="broken"):
        run_steps({"slow": blocked, "a": Step(failing("broken")), "b": Step(lambda: done.append("b"), ["a"])})
    assert done == []


def test_the_watch_ends_a_step_that_would_wait_for_ever(blocked):
    with pytest.raises(ServiceError, match="died"):
        run_steps({"slow": blocked}, failing("died"))


def test_the_watch_explains_a_failed_step():
    with pytest.raises(ServiceError, match="died"):
        run_steps({"a": Step(failing("connection refused"))}, failing("died"))


def test_a_step_that_needs_an_unknown_step_is_an_error_before_any_starts():
    done = []
    with pytest.raises(ValueError, match=r"b needs .*'absent'"):
        run_steps({"a": Step(lambda: done.append("a")), "b": Step(list, ["a", "absent"])})
    assert done == []


def test_a_cycle_is_named():
    with pytest.raises(ValueError, match=r"\['a', 'b'\]"):
        run_steps({"a": Step(list, ["b"]), "b": Step(list, ["a"]), "c": Step(list)})


def test_the_benchmark_finds_the_steps_that_the_last_one_waited_for(tmp_path, monkeypatch):
    monkeypatch.setenv(TRACE_VARIABLE, str(tmp_path / "trace"))
    needs = {"aside": [], "server": ["aside"], "job": ["aside", "server"]}
    run_steps({name: Step(list, each) for name, each in needs.items()})
    run_steps({"verify": Step(list)})
    path = critical_path((tmp_path / "trace").read_text().splitlines(), 0)
    assert [each["step"] for each in path] == ["aside", "server", "job", "verify"]


def test_no_step_is_the_first_to_read_the_build_settings_of_python():
    # Two that raced for them made uv's lookup fail, in a first run's downloads.
    script = """
import sysconfig
from lab.core.steps import Step, run_steps
sysconfig._CONFIG_VARS = None
sysconfig._CONFIG_VARS_INITIALIZED = False
run_steps({"look": Step(lambda: print("EXE" in (sysconfig._CONFIG_VARS or {})))})
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"
