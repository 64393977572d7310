import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from lab.experiments.recording import SHIPPED, read_recording, write_recording
from lab.journal.client import JournalClient
from lab.journal.documents import time_of
from lab.resources import JOBS
from lab.testing import Lab
from tests.experiments.commands import await_line, running

AT_ONCE = ("--lineage", "journal", "--speed", "inf")


def answer(lab, *arguments, **options):
    return json.loads(lab.cli(*arguments, "--json", **options).stdout)


def test_the_shipped_recording_plays_with_nothing_installed_and_reads_like_a_lab(empty, tmp_path):
    began = datetime.now(UTC)
    verdict = answer(empty, "replay", *AT_ONCE, env={"PATH": str(tmp_path / "no programs")})

    assert (verdict["ok"], verdict["lineage"]) == (True, "journal")
    assert "lineage.private.orders.customer_email" in {check["name"] for check in verdict["checks"]}
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    services = answer(empty, "status")["services"]
    assert list(services) == ["journal"]
    assert "supplier_summary" in httpx.get(services["journal"]["url"], trust_env=False).text
    assert answer(empty, "verify") == verdict
    assert answer(empty, "graph") == answer(empty, "graph", "--from", SHIPPED)

    empty.cli("record", tmp_path / "again.json")
    again, shipped = read_recording(tmp_path / "again.json"), read_recording(SHIPPED)
    assert timedelta(0) <= max(map(time_of, again.events)) - began <= datetime.now(UTC) - began
    assert [each | {"eventTime": ""} for each in again.events] == [
        each | {"eventTime": ""} for each in shipped.events
    ]
    assert answer(empty, "replay", tmp_path / "again.json", *AT_ONCE) == verdict

    empty.down()
    assert list(empty.home.iterdir()) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(services["journal"]["url"], trust_env=False)


def test_a_replay_that_breaks_its_contract_fails_and_outlasts_a_bad_recording(empty, tmp_path):
    recording = read_recording(SHIPPED)
    others = [each for each in recording.events if each.get("job", {}).get("name") != "archive-orders"]
    write_recording(tmp_path / "gap.json", replace(recording, events=others))
    verdict = answer(empty, "replay", tmp_path / "gap.json", *AT_ONCE, exit_code=1)
    assert "lineage.job.archive-orders" in {
        check["name"] for check in verdict["checks"] if check["status"] == "failed"
    }

    (tmp_path / "cut.json").write_bytes(SHIPPED.read_bytes()[:-100])
    assert "is truncated" in empty.cli("replay", tmp_path / "cut.json", *AT_ONCE, exit_code=2).stderr
    assert answer(empty, "verify", exit_code=1) == verdict


def test_a_real_labs_lineage_is_hidden_by_a_replay_and_kept(empty, tmp_path):
    (tmp_path / "lab.yaml").write_text("version: 1\npipelines: {}\n")
    empty.cli("up", "--file", tmp_path / "lab.yaml", "--lineage", "journal", "--runtime", "native")
    assert "no events" in empty.cli("record", tmp_path / "none.json", exit_code=2).stderr
    own = {"eventTime": "2020-01-01T00:00:00Z", "job": {"namespace": "lab", "name": "own"}}
    JournalClient(empty.env()["OPENLINEAGE_URL"]).post(own)

    empty.cli("replay", *AT_ONCE)
    assert "own" not in {job["name"] for job in answer(empty, "graph")["jobs"]}

    empty.cli("up")
    assert [job["name"] for job in answer(empty, "graph")["jobs"]] == ["own"]
    assert "would be overwritten" in empty.cli("record", tmp_path / "lab.yaml", exit_code=2).stderr
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not a recording" in empty.cli("record", tmp_path / "notes.txt", exit_code=2).stderr


def await_prompt(replay):
    said = ""
    while not said.endswith("Enter plays"):
        said += replay.stderr.read(1) or pytest.fail(f"It ended: {said}")


def test_each_enter_plays_one_step(empty):
    with running(empty.home, "replay", "--lineage", "journal", "--step") as replay:
        journal = JournalClient(await_line(replay, "The page is at").split()[-1])
        await_prompt(replay)
        assert journal.status().events == 0
        print(file=replay.stdin, flush=True)
        await_prompt(replay)
        assert journal.status().events == 2, "the first event has no dataset, and would change nothing"
        replay.communicate(timeout=60)
    assert replay.returncode == 0
    assert journal.status().events == len(read_recording(SHIPPED).events)


@pytest.mark.parametrize("options", [("--speed", "0"), ("--speed", "nan"), ("--speed", "2", "--step")])
def test_a_speed_that_makes_no_sense_is_refused(empty, options):
    assert "--speed" in empty.cli("replay", *options, exit_code=2).stderr
    assert not empty.home.exists()


@pytest.mark.marquez
def test_a_replay_into_marquez_gives_the_recordings_graph(tmp_path):
    with Lab(tmp_path / "home") as lab:
        verdict = answer(lab, "replay", "--lineage", "marquez", "--speed", "inf")
        assert (verdict["ok"], verdict["lineage"]) == (True, "marquez")
        marquez = answer(lab, "status")["services"]["marquez"]["url"]
        lab.cli("verify", "--from", marquez, "--contract", JOBS / "lineage.yaml")
        lab.cli("diff", SHIPPED, marquez, "--fail-on", "any")
