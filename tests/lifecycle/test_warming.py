"""Start-up archives are made after the verdict, by a process that ends with the lab."""

import json
import threading
from types import SimpleNamespace

import psutil
import pytest

from lab.artifacts.cache import Cache
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.components.kafka.server import CLASS_PATH
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.core.waiting import NotYet, wait_for
from lab.definition.settings import read_settings
from lab.runtimes.processes import started_in
from lab.testing import Lab

ONE_JVM = (
    "version: 1\ndatasets: {rows: {topic: rows}}\npipelines: {job: {engine: command, run: [python, -V]}}\n"
)


def runtime_that(tmp_path, convert_file):
    return SimpleNamespace(
        cache=Cache(tmp_path, pinned_recipes(), host_platform()), convert_file=convert_file
    )


@pytest.mark.parametrize("error", [ServiceError("It was killed."), KeyboardInterrupt()])
def test_an_archive_that_was_cut_short_is_still_missing(tmp_path, error):
    def dump(command, source, target):
        target.write_text("half")
        raise error

    runtime = runtime_that(tmp_path, dump)
    try:
        CLASS_PATH.make(runtime, Progress())
    except KeyboardInterrupt:
        assert isinstance(error, KeyboardInterrupt)
    assert CLASS_PATH.is_missing(runtime)
    assert [each.suffix for each in (tmp_path / "v1/archives").iterdir()] in ([], [".lock"])


def test_two_labs_make_an_archive_once_and_replace_the_first_releases_empty_file(tmp_path):
    dumps = []
    runtime = runtime_that(tmp_path, lambda command, source, target: dumps.append(target.write_text("whole")))
    CLASS_PATH.make(runtime, Progress())
    [archive] = tmp_path.glob("v1/archives/*.jsa")
    archive.unlink()
    archive.touch()
    assert CLASS_PATH.is_missing(runtime)
    labs = [threading.Thread(target=CLASS_PATH.make, args=(runtime, Progress())) for _ in range(2)]
    for each in labs:
        each.start()
    for each in labs:
        each.join()
    assert (len(dumps), archive.read_text()) == (2, "whole")


@pytest.mark.stack
def test_archives_follow_the_verdict_end_with_the_lab_and_are_not_made_in_ci(tmp_path, monkeypatch):
    (tmp_path / "lab.yaml").write_text(ONE_JVM)
    # A cache of its own, from the usual one's downloads.
    (tmp_path / "cache/v1").mkdir(parents=True)
    usual = read_settings().cache / "v1/downloads"
    usual.mkdir(parents=True, exist_ok=True)
    (tmp_path / "cache/v1/downloads").symlink_to(usual)
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "cache"))
    archives = tmp_path / "cache/v1/archives"

    def is_made():
        if not list(archives.glob("kafka-*.jsa")):
            raise NotYet

    def is_at_work():
        record = json.loads((own.home / "run/background/warm-ups.json").read_text())
        if not (dumps := psutil.Process(record["pid"]).children()):
            raise NotYet
        return dumps[0]

    with Lab(tmp_path / "home", file=tmp_path / "lab.yaml", runtime="native", lineage="journal") as own:
        own.up()
        assert not (own.home / "run/background").exists()
        said = own.cli("up", env={"CI": ""}).stderr
        assert said.index("Verifying") < said.index("in the background")
        assert wait_for("the dump", is_at_work, timeout_s=120).nice() == 19
        own.down()
        assert started_in(own.home) == []
        assert list(archives.glob(".*.part")) == []
        own.cli("up", env={"CI": ""})
        wait_for("the archive", is_made, timeout_s=300)
        assert "in the background" not in own.cli("up", env={"CI": ""}).stderr
