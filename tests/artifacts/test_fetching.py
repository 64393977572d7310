"""Which artifact is fetched first, and what is left to compile or to clear away."""

import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pytest

from lab.artifacts import pypi
from lab.artifacts.fetching import Fetcher
from lab.artifacts.turns import Turns
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from tests.artifacts.machine import write_maven_settings


@pytest.fixture
def waiting(monkeypatch):
    """A semaphore that is released whenever some work begins to wait for its turn."""
    began = threading.Semaphore(0)

    class Watched(Future):
        def result(self):
            began.release()
            return super().result(30)

    monkeypatch.setattr("lab.artifacts.turns.Future", Watched)
    return began


def test_the_engines_come_after_the_servers_files_and_flink_before_spark(machine, waiting, monkeypatch):
    fetcher, installed = Fetcher(machine.cache, Progress()), []
    fetcher.ensure("python")
    monkeypatch.setattr(pypi, "install", lambda lock, *_, **__: installed.append(lock.stem))
    asked, rest = threading.Event(), threading.Event()
    monkeypatch.setattr(Progress, "downloading", lambda *_, **__: asked.set())
    machine.server.faults["maven/org/small/1/small-1.jar"] = [rest]
    with ThreadPoolExecutor() as pool:
        fetches = [pool.submit(fetcher.ensure, "kafka")]
        assert asked.wait(30)
        for name in ("spark", "flink"):
            fetches.append(pool.submit(fetcher.ensure, name))
            assert waiting.acquire(timeout=30)
        assert installed == []
        rest.set()
    assert all(each.result().is_dir() for each in fetches)
    assert installed == ["python-flink", "python-spark"]


@pytest.mark.parametrize(("rank", "shared"), [(0, False), (1, True)])
def test_a_failed_installer_keeps_the_next_from_starting_but_a_failed_download_does_not(
    waiting, rank, shared
):
    turns = Turns()

    def follow():
        with turns.queued(2) as await_turn:
            await_turn()

    with ThreadPoolExecutor() as pool, pytest.raises(ServiceError), turns.queued(rank):
        follower = pool.submit(follow)
        assert waiting.acquire(timeout=30)
        raise ServiceError("failed")
    assert isinstance(follower.exception(), ServiceError) == shared


@pytest.mark.parametrize(
    ("seldom_imported", "compiled"), [(False, {"pyspark/pandas"}), (True, {"pyspark/pandas", "pandas"})]
)
def test_what_few_jobs_import_is_compiled_only_when_asked(tmp_path, seldom_imported, compiled):
    folder = tmp_path / "test" / "packages"
    for package, code in {"pandas": "", "pyspark/pandas": "", "pyspark/tests": "", "old": "print 1"}.items():
        (folder / package).mkdir(parents=True)
        (folder / package / "module.py").write_text(code)
    pypi.compile_bytecode(folder, Path(sys.executable), seldom_imported=seldom_imported)
    assert {str(path.parents[1].relative_to(folder)) for path in folder.rglob("*.pyc")} == compiled


def test_what_a_killed_command_began_to_unpack_is_cleared_away(machine):
    unpacked = machine.cache.folder("unpacked")
    own, other = unpacked / ".minio-1.0-0a1B2c3", unpacked / ".jdk-1.0-0a1B2c3"
    for folder in (own, other):
        (folder / "bin").mkdir(parents=True)
    Fetcher(machine.cache, Progress()).ensure("minio")
    assert (own.exists(), other.exists()) == (False, True)


def test_jars_that_hold_every_slot_can_still_fetch_the_maven_that_names_their_repository(
    machine, monkeypatch
):
    write_maven_settings("")
    monkeypatch.setattr("lab.artifacts.downloads._PARALLEL_DOWNLOADS", 1)
    monkeypatch.setattr("lab.artifacts.maven._central_url", lambda maven: f"{machine.server.url}/maven")
    fetch = threading.Thread(target=Fetcher(machine.cache, Progress()).ensure, args=("kafka",), daemon=True)
    fetch.start()
    fetch.join(60)
    assert machine.cache.missing(["kafka", "maven"]) == []
