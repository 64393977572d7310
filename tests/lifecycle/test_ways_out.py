"""A home is deleted, damaged, moved or copied, on a lab whose only server is the journal."""

import json
import os
import shutil
import sys
import uuid
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.journal.client import JournalClient
from lab.journal.own_events import run_started
from lab.lifecycle import register
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.down import down, down_all
from lab.lifecycle.home import Home, State
from lab.lifecycle.listing import list_labs
from lab.lifecycle.status import status
from lab.lifecycle.up import up
from lab.lifecycle.verify import verify_running
from lab.lineage.model.graph import Name
from lab.runtimes import processes
from lab.runtimes.compose import engine
from lab.testing import Lab
from tests.runtimes.test_processes import has_ended

ONE_JOB = "version: 1\npipelines: {job: {engine: command, run: [python, job.py]}}\n"


class Project:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / ".lab"
        self.settings = replace(read_settings(), home=self.home)

    def create(self):
        self.folder.mkdir()
        (self.folder / "lab.yaml").write_text(ONE_JOB)
        (self.folder / "job.py").write_text("open('ran' + 's', 'a').write('x')")
        self.up(self.folder / "lab.yaml")
        self.client().post(run_started(Name("lab", "kept"), str(uuid.uuid4()), integration="TEST"))
        return self

    def up(self, file=None):
        up(self.settings, StartOptions("native", "journal", file), [], Progress())

    def down(self, purge=False):
        return down(self.settings, Progress(), purge=purge)

    def client(self):
        return JournalClient(Home(self.home).state.urls["journal"])

    def jobs(self):
        return [event["job"]["name"] for event in self.client().events(False)]

    def journal(self):
        return psutil.Process(status(self.settings).services["journal"].pid)

    def listed(self):
        return [
            (Path(each.home).parent.name, each.state, each.home_state) for each in list_labs(self.settings)
        ]

    def as_the_first_release_left_it(self):
        Home(self.home).update(home=None, answered={})
        (self.home / "state.copy.json").unlink()
        register.remove(*register.entries(self.home))


@pytest.fixture(autouse=True)
def _own_register(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(engine, "docker", lambda *words, **options: "")
    yield
    for home in tmp_path.glob("*/.lab"):
        processes.stop_processes([record for _, record in processes.started_in(home)], grace_s=0)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "a project").create()


def test_up_stops_what_a_deleted_home_left_and_starts_afresh(project, tmp_path):
    bystander = Project(tmp_path / "a project too").create().journal()
    orphan = project.journal()
    shutil.rmtree(project.home)
    (project.home / "checkpoints" / "written since").mkdir(parents=True)
    assert project.listed() == [("a project too", "running", "present"), ("a project", "running", "gone")]
    project.up(project.folder / "lab.yaml")
    assert has_ended(orphan)
    assert not has_ended(bystander)
    assert project.jobs() == []
    assert not (project.home / "checkpoints").exists()
    assert len(register.entries(project.home)) == 1


def test_down_finds_a_server_of_the_first_release_by_its_folder(tmp_path, monkeypatch):
    with monkeypatch.context() as released:
        released.setattr(processes, "_RECORD_VARIABLE", "UNUSED")
        project = Project(tmp_path / "project").create()
    project.as_the_first_release_left_it()
    orphan = project.journal()
    stranger = psutil.Popen([sys.executable, "-c", "input()"], cwd=orphan.cwd(), stdin=-1)
    with stranger:
        shutil.rmtree(project.home)
        assert project.down()
        assert has_ended(orphan)
        assert not has_ended(stranger)
        stranger.kill()
    assert not project.home.exists()
    assert not project.down()


def test_down_all_stops_the_labs_of_the_register_and_no_others(project, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
        unlisted = Project(tmp_path / "unlisted").create().journal()
    deleted = Project(tmp_path / "deleted").create()
    servers = [project.journal(), deleted.journal()]
    shutil.rmtree(deleted.folder)
    lab = Lab(tmp_path / "nowhere")
    assert "deleted or moved" in lab.cli("list").stdout
    lab.cli("down", "--all")
    assert all(map(has_ended, servers))
    assert not has_ended(unlisted)
    assert not deleted.folder.exists()
    assert json.loads(lab.cli("list", "--json").stdout)["labs"] == [
        {"home": str(project.home), "runtime": "native", "state": "stopped", "home_state": "present"}
    ]
    down_all(project.settings, Progress(), purge=True)
    assert (project.home.exists(), register.entries()) == (False, [])


def test_a_damaged_state_is_restored_with_the_data_whole(project):
    state = project.home / "state.json"
    for damage in (
        lambda: state.write_bytes(b""),
        lambda: state.write_bytes(b'{"version": 1, "i'),
        state.unlink,
    ):
        damage()
        project.up()
        assert project.jobs() == ["kept"]
    assert (project.folder / "rans").read_text() == "x"


def test_a_damaged_state_without_a_copy_can_be_stopped_and_purged(project):
    journal = project.journal()
    project.as_the_first_release_left_it()
    (project.home / "state.json").write_bytes(b"")
    with pytest.raises(InputError, match="lab down --purge"):
        project.up()
    assert project.down()
    assert has_ended(journal)
    assert (project.home / "servers/journal/data/journal.sqlite").exists()
    assert project.down(purge=True)
    assert (project.home.exists(), register.entries()) == (False, [])


@pytest.mark.parametrize("name", ["state.json", "checkpoints/model.pt"])
def test_a_folder_that_only_looks_like_a_home_is_never_emptied(tmp_path, name):
    project = Project(tmp_path)
    (project.home / name).parent.mkdir(parents=True)
    (project.home / name).write_text("mine")
    with pytest.raises(InputError):
        project.up()
    Lab(project.home).cli("down", "--purge", exit_code=None)
    assert (project.home / name).read_text() == "mine"


@pytest.mark.parametrize("released", [False, True], ids=["current", "released"])
@pytest.mark.parametrize("left", ["running", "stopped"])
def test_a_renamed_project_carries_on(project, tmp_path, left, released):
    before = project.journal()
    if left == "stopped":
        project.down()
    if released:
        project.as_the_first_release_left_it()
    moved = Project(project.folder.rename(tmp_path / "renamed"))
    if left == "running":
        (project.home / "checkpoints/job").mkdir(parents=True)
        (project.home / "checkpoints/job/newest").touch()
    moved.up()
    assert has_ended(before)
    assert moved.jobs() == ["kept"]
    assert (moved.folder / "rans").read_text() == "x"
    assert (moved.home / "checkpoints/job/newest").exists() == (left == "running")
    assert not project.home.exists()
    assert moved.listed() == [("renamed", "running", "present")]


def test_a_lab_file_that_moved_without_its_home_is_named_again(project):
    file = (project.folder / "lab.yaml").rename(project.folder / "other.yaml")
    with pytest.raises(InputError, match="lab up --file"):
        project.up()
    project.up(file)
    project.up()
    assert project.jobs() == ["kept"]


def test_a_copy_leaves_the_originals_servers_alone(project, tmp_path, monkeypatch):
    original = project.journal()
    copy = Project(shutil.copytree(project.folder, tmp_path / "copy"))
    assert status(copy.settings).services["journal"].state == "stopped"
    monkeypatch.setenv("LAB_HOME", str(copy.home))
    with pytest.raises(ServiceError, match="moved or copied"):
        verify_running(None, Progress())
    copy.up()
    assert copy.jobs() == ["kept"]
    assert Home(copy.home).state.file == os.fspath(copy.folder / "lab.yaml")
    copy.down(purge=True)
    assert not has_ended(original)


@pytest.mark.parametrize("released", [False, True], ids=["current", "released"])
def test_a_copy_neither_reads_nor_changes_the_originals_journal(project, tmp_path, released):
    if released:
        project.as_the_first_release_left_it()
    copy = Lab(Project(shutil.copytree(project.folder, tmp_path / "copy")).home)
    for command in (["graph"], ["journal", "prune", "--older-than", "1s"], ["run", "job"]):
        assert "moved or copied" in copy.cli(*command, exit_code=3).stderr


@pytest.mark.parametrize("emptied", ["state.json", "state*.json"])
def test_a_copy_spares_an_original_whose_state_is_damaged(project, tmp_path, emptied):
    original = project.journal()
    copy = Project(shutil.copytree(project.folder, tmp_path / "copy"))
    for file in project.home.glob(emptied):
        file.write_bytes(b"")
    copy.down()
    assert original.is_running()
    assert original.status() != psutil.STATUS_ZOMBIE


def test_an_export_does_not_replace_the_lab_file(project):
    file = project.folder / "lab.yaml"
    assert "would be overwritten" in Lab(project.home).cli("fetch", "--export", file, exit_code=2).stderr
    assert file.read_text() == ONE_JOB


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """Stands in for an engine with one lab's journal, started from `project/.lab`."""
    asked, ours = [], "lab-0123456789"

    def docker(*words, **options):
        asked.append(" ".join(words))
        if f"label=com.docker.compose.project.working_dir={tmp_path}/project/.lab/compose" in words:
            return f"{ours}\nthe-users-own\n"
        return "its-volume" if words[:2] == ("volume", "ls") and words[-1].endswith(ours) else ""

    def containers(project):
        state = engine.ContainerState("running", "2025-01-01T00:00:00.123456789Z", 0, False)
        return {"journal": engine.Container(f"{project}-journal-1", "journal", state, 0)}

    monkeypatch.setattr(engine, "docker", docker)
    monkeypatch.setattr(engine, "containers", containers)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    return asked


def test_containers_are_stopped_without_their_home_and_only_a_purge_takes_their_volumes(asked, tmp_path):
    project = Project(tmp_path / "project")
    assert project.down()
    assert [each for each in asked if each.startswith(("stop", "volume"))] == [
        "stop -t 10 lab-0123456789-journal-1"
    ]
    assert [each.home_state for each in list_labs(project.settings)] == ["gone"]
    project.down(purge=True)
    assert "volume rm its-volume" in asked
    assert (project.folder.exists(), register.entries()) == (False, [])


def test_a_copy_never_touches_the_containers_of_its_original(asked, tmp_path):
    original, copy = Project(tmp_path / "project"), Project(tmp_path / "copy")
    state = State(id="0123456789", file=None, runtime="compose", lineage="journal", home=str(original.home))
    for each in (original, copy):
        Home(each.home).write(state)
    with pytest.raises(InputError, match="is a copy of"):
        copy.up()
    copy.down(purge=True)
    assert (asked, copy.home.exists()) == ([], False)
