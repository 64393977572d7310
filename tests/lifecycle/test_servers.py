"""Starting and watching servers, on a lab whose only server is the journal."""

import json
import os
import signal
import sys
import uuid
from dataclasses import replace

import pytest

from lab.components.journal import component
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.core.server import Launch
from lab.core.waiting import NotYet, wait_for
from lab.definition.settings import read_settings
from lab.journal.client import JournalClient
from lab.journal.own_events import run_started
from lab.lifecycle import servers
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.home import Home
from lab.lifecycle.up import up
from lab.lineage.model.graph import Name


def up_with_journal_as(script, lab, monkeypatch, **more):
    declared = component.journal
    launch = Launch((sys.executable, "-c", script), **more)
    monkeypatch.setattr(
        component,
        "journal",
        lambda *given, **options: replace(declared(*given, **options), launch=lambda site: launch),
    )
    options = StartOptions("native", "journal", lab.home.parent / "lab.yaml")
    up(replace(read_settings(), home=lab.home), options, [], Progress())


def test_a_server_that_dies_is_named_with_the_end_of_its_log(small_lab, monkeypatch):
    with pytest.raises(ServiceError, match=r"(?s)journal has died.*its last words"):
        up_with_journal_as("raise SystemExit('its last words')", small_lab, monkeypatch)


def test_a_server_that_never_answers_is_named_with_the_end_of_its_log(small_lab, monkeypatch):
    monkeypatch.setattr(servers, "READY_TIMEOUT_S", 2)
    with pytest.raises(ServiceError, match=r"(?s)for journal to answer.*The end of its log"):
        up_with_journal_as("import signal; signal.pause()", small_lab, monkeypatch)


def test_status_shows_a_killed_server_and_up_starts_it_again(small_lab):
    def journal():
        return json.loads(small_lab.cli("status", "--json").stdout)["services"]["journal"]

    def dead():
        if journal()["state"] != "dead":
            raise NotYet

    small_lab.up()
    before = journal()
    os.kill(before["pid"], signal.SIGKILL)
    wait_for("the journal to die", dead, timeout_s=30)
    small_lab.cli("verify", exit_code=3)
    small_lab.up()
    assert (journal()["state"], journal()["url"]) == ("running", before["url"])


def test_a_lab_goes_down_without_its_lab_file(small_lab):
    small_lab.up()
    (small_lab.home.parent / "lab.yaml").unlink()
    small_lab.down()
    assert json.loads(small_lab.cli("status", "--json").stdout)["services"]["journal"]["state"] == "stopped"


def test_up_finishes_a_reset_that_was_interrupted(small_lab):
    small_lab.up()
    url = small_lab.env()["OPENLINEAGE_URL"]
    JournalClient(url).post(run_started(Name("lab", "job"), str(uuid.uuid4()), integration="TEST"))
    Home(small_lab.home).update(resetting=True)
    small_lab.down()
    small_lab.up()
    assert small_lab.events() == []
    assert not Home(small_lab.home).state.resetting


@pytest.mark.parametrize("name", ["replay/talk.mp4", "video.part", ".gitignore"])
def test_a_folder_with_the_users_files_does_not_become_a_home(small_lab, name):
    (small_lab.home / name).parent.mkdir(parents=True)
    (small_lab.home / name).write_text("mine")
    assert "is no lab's home" in small_lab.cli("up", exit_code=2).stderr
    small_lab.down(purge=True)
    assert (small_lab.home / name).read_text() == "mine"


def test_what_a_killed_server_left_does_not_keep_the_next_from_starting(small_lab, monkeypatch):
    small_lab.up()
    small_lab.down()
    (small_lab.home / "servers/journal/data/server.pid").touch()
    script = "import os; raise SystemExit(f'found it: {os.path.exists(\"server.pid\")}')"
    with pytest.raises(ServiceError, match="found it: False"):
        up_with_journal_as(script, small_lab, monkeypatch, leftovers=("server.pid",))


REPORTING_PRODUCER = """
import os, sys
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset

os.environ["OPENLINEAGE__TRANSPORT__TYPE"] = "http"
os.environ["OPENLINEAGE__TRANSPORT__URL"] = os.environ["OPENLINEAGE_URL"]
os.environ["OPENLINEAGE__TRANSPORT__RETRY"] = '{"total": 0}'
if "2" in sys.argv:
    del os.environ["LAB_UNSENT_EVENTS"]
with reported_run("make") as run:
    run.writes(Dataset("file", f"batch-{sys.argv[-1]}"))
    if os.path.exists("victim"):
        os.kill(int(open("victim").read()) or os.getpid(), 9)
"""


@pytest.mark.parametrize(("seed", "keeps_its_events"), [(1, True), (2, False)])
def test_a_batch_that_outlives_the_journal_is_in_the_graph_after_up(small_lab, seed, keeps_its_events):
    folder = small_lab.home.parent
    lab_file = "version: 1\nproducer: make\npipelines:\n  make: {engine: command, run: [python, make.py]}\n"
    (folder / "lab.yaml").write_text(lab_file)
    (folder / "make.py").write_text(REPORTING_PRODUCER)
    small_lab.up(seed=0)
    services = json.loads(small_lab.cli("status", "--json").stdout)["services"]
    (folder / "victim").write_text(str(services["journal"]["pid"]))
    small_lab.produce(seed=seed)
    small_lab.up()

    assert [each["eventType"] for each in small_lab.events()] == ["START", "COMPLETE"] * 2
    assert [job.state for job in small_lab.graph().jobs] == ["COMPLETED"]
    small_lab.assert_edges("make", outputs=["batch-1" if keeps_its_events else "batch-0"])
    assert ("lineageLab_orchestrator" in small_lab.events()[-1]["run"]["facets"]) != keeps_its_events


def test_a_killed_producer_has_failed_and_an_event_that_is_no_event_blocks_nothing(small_lab):
    folder = small_lab.home.parent
    lab_file = "version: 1\nproducer: make\npipelines:\n  make: {engine: command, run: [python, make.py]}\n"
    (folder / "lab.yaml").write_text(lab_file)
    (folder / "make.py").write_text(REPORTING_PRODUCER)
    small_lab.up(seed=0)
    (small_lab.home / "unsent-events").mkdir()
    (small_lab.home / "unsent-events" / "1.json").write_text('{"eventTime": "\\udce9"}')
    assert "1.refused" in small_lab.cli("up").stderr
    (folder / "victim").write_text("0")
    small_lab.cli("produce", exit_code=3)
    assert [job.state for job in small_lab.graph().jobs] == ["FAILED"]
