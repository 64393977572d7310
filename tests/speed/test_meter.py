"""The meter on real processes, which stand in for a lab's."""

import json
import subprocess
import sys

import psutil
import pytest

from benchmarks.meter import Meter, cpu_seconds_a_minute, lab_processes

CHILD = "import sys; print(flush=True); sys.stdin.read()"


@pytest.fixture
def host(tmp_path):
    """A recorded process with a child. Both end when their input does."""
    script = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {CHILD!r}])"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        folder = tmp_path / "run" / "of-any-name"
        folder.mkdir(parents=True)
        (folder / "spark.json").write_text(json.dumps({"pid": process.pid}))
        (folder / "request.json").write_text('["no record"]')
        yield process


def test_a_record_in_any_folder_counts_with_its_descendants(tmp_path, host):
    process = psutil.Process(host.pid)
    assert lab_processes(tmp_path, {}) == {process: "spark", process.children()[0]: "spark"}
    assert cpu_seconds_a_minute(tmp_path, 0.01).keys() == {"spark"}


def test_a_child_still_counts_when_its_parent_is_gone(tmp_path, host):
    (child,) = psutil.Process(host.pid).children()
    known = lab_processes(tmp_path, {})
    host.kill()
    host.wait()
    assert lab_processes(tmp_path, known) == {child: "spark"}


def test_what_outlives_the_command_is_in_the_last_sample(tmp_path, host):
    with subprocess.Popen([sys.executable, "-c", ""]) as command, Meter(tmp_path, command.pid) as meter:
        command.wait()
    assert meter.timeline[-1][2] >= meter.peak_mib["spark"] / 2 > 0
