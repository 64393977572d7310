"""A new lab's servers start beside its downloads, which here never arrive."""

import threading
from dataclasses import replace

import pytest

from lab.artifacts.fetching import Fetcher
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle import register
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.home import Home
from lab.lifecycle.up import up
from lab.runtimes.processes import started_in

NEEDS_A_DOWNLOAD = "version: 1\ndatasets: {files: {bucket: files}}\npipelines: {}\n"


class States(Progress):
    def __init__(self):
        self.seen, self.changed = {}, threading.Condition()

    def status(self, kind, name, state):
        with self.changed:
            self.seen[name] = state
            self.changed.notify_all()


def up_until(error, small_lab, monkeypatch, journal):
    """The download ends in `error` once the journal is in that state. Return the last states."""
    folder, states = small_lab.home.parent, States()

    def ensure(self, name):
        with states.changed:
            assert states.changed.wait_for(lambda: states.seen.get("journal") in (journal, "ready"), 60)
        raise error

    monkeypatch.setattr(Fetcher, "ensure", ensure)
    (folder / "lab.yaml").write_text(NEEDS_A_DOWNLOAD)
    settings = replace(read_settings(), home=small_lab.home, cache=folder / "cache")
    with pytest.raises(type(error)):
        up(settings, StartOptions("native", "journal", folder / "lab.yaml"), [], states)
    return states.seen


@pytest.mark.parametrize("journal", ["starting", "ready"])
@pytest.mark.parametrize(
    "error", [ServiceError("No network."), KeyboardInterrupt()], ids=["failed", "ctrl-c"]
)
def test_a_server_waits_for_its_own_downloads_alone_and_a_broken_fetch_leaves_no_lab(
    small_lab, monkeypatch, error, journal
):
    seen = up_until(error, small_lab, monkeypatch, journal)
    assert seen["minio"] == "waiting"
    assert seen["journal"] in (journal, "ready")
    assert not small_lab.home.exists()
    assert (started_in(small_lab.home), register.entries(small_lab.home)) == ([], [])


def test_a_lab_that_exists_fetches_first_and_outlives_a_broken_fetch(small_lab, monkeypatch):
    small_lab.up()
    before = Home(small_lab.home).state
    assert up_until(ServiceError("No network."), small_lab, monkeypatch, None) == {}
    assert Home(small_lab.home).state == before
