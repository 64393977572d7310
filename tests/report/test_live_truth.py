"""The live page never looks better than things are: in its model, and in Chromium."""

import json

import httpx
import pytest
from playwright.sync_api import expect

from lab.core.checks import Check
from lab.experiments.recording import SHIPPED, read_recording
from lab.experiments.stepping import step_starts
from lab.journal.client import JournalClient
from lab.lifecycle.home import write_versioned
from lab.lineage.model.graph import Name
from lab.testing import Lab
from lab.web.data_results import RESULTS_FILE, DataResults
from tests.experiments.commands import await_line, running
from tests.experiments.test_replay import AT_ONCE, await_prompt
from tests.journal.conftest import target  # noqa: F401
from tests.journal.servers import journal_at, until
from tests.report import graphs

# ruff: noqa: F811


def model_of(url):
    return httpx.get(f"{url}/internal/page", trust_env=False, timeout=60).json()


def post_all(journal, events):
    for event in events:
        journal.post(event)


@pytest.fixture
def strict(tmp_path):
    text = graphs.CONTRACT.read_text().replace("allowed_in: [archive, rejected]", "allowed_in: [archive]")
    (tmp_path / "strict.yaml").write_text(text)
    return tmp_path / "strict.yaml"


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "cache"))
    with Lab(tmp_path / "home") as lab:
        yield lab


@pytest.mark.browser
def test_every_held_back_event_shows_on_its_job(screen, tmp_path, target):
    with journal_at(tmp_path / "journal.db", contract=graphs.CONTRACT, forward=target.url) as journal:
        post_all(journal, graphs.shop())
        screen.open(journal.url)
        verdict = screen.page.locator("#verdict")
        expect(verdict).to_contain_text("Contract holds")
        until("the relay", lambda: not journal.status().pending)
        post_all(journal, [graphs.event("ingest-orders", [], [{"namespace": "", "name": "x"}])] * 7)
        target.post_status = lambda body: 422
        journal.post(graphs.event("refused"))
        expect(verdict).to_contain_text("8 held back")
        expect(verdict).not_to_contain_text("holds")
        expect(screen.node("job ingest-orders")).to_contain_text("7 held back")


@pytest.mark.browser
def test_a_failing_relay_and_a_lost_connection_each_take_the_green_away(screen, tmp_path, target):
    target.post_status = lambda body: 503
    with journal_at(tmp_path / "journal.db", contract=graphs.CONTRACT, forward=target.url) as journal:
        post_all(journal, graphs.shop())
        screen.open(journal.url)
        verdict = screen.page.locator("#verdict")
        expect(verdict).to_contain_text("Relay failing")
        expect(screen.page.locator("#panel")).to_contain_text("answers 503")
        target.post_status = lambda body: 201
        expect(verdict).to_contain_text("Contract holds")
    expect(verdict).to_contain_text("No verdict")


@pytest.mark.browser
def test_each_enter_changes_the_picture_and_the_tab_finds_the_next_replay(screen, lab, strict):
    steps = len(list(step_starts(read_recording(SHIPPED).events)))
    assert steps >= 5
    canvas, verdict = screen.page.locator("#canvas"), screen.page.locator("#verdict")
    with running(lab.home, "replay", "--lineage", "journal", "--step") as replay:
        url = await_line(replay, "The page is at").split()[-1]
        screen.open(url)
        for _ in range(steps):
            await_prompt(replay)
            screen.page.reload()
            screen.settle()
            before = canvas.text_content()
            print(file=replay.stdin, flush=True)
            until("the picture to change", lambda before=before: canvas.text_content() != before, 30)
        assert "Enter plays" not in replay.communicate(timeout=60)[1]
    expect(verdict).to_contain_text("Contract holds")
    lab.down()
    assert "FAIL" in lab.cli("replay", *AT_ONCE, "--contract", strict, exit_code=1).stdout
    expect(verdict).to_contain_text("1 failed")


def test_a_journal_checks_the_contract_that_it_is_given(tmp_path, strict):
    words = ("journal", "--port", "0", "--store", tmp_path / "journal.db", "--contract")
    with running(tmp_path, *words, strict) as process:
        url = await_line(process, "OPENLINEAGE_URL").strip().rpartition("=")[2]
        post_all(JournalClient(url), graphs.shop())
        failed = [each["name"] for each in model_of(url)["checks"] if each["status"] == "failed"]
    assert failed == ["lineage.private.orders.customer_email"]


@pytest.mark.parametrize("command", ["journal", "replay"])
def test_a_contract_that_cannot_be_read_starts_nothing(lab, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert "none.yaml" in lab.cli(command, "--contract", "none.yaml", exit_code=2).stderr
    assert not lab.home.exists()
    assert not (tmp_path / "journal.db").exists()


def test_data_checks_are_shown_only_while_nothing_may_have_changed_the_data(lab, tmp_path):
    pipelines = {"quiet": {"engine": "command", "run": ["true"]}}
    (tmp_path / "lab.yaml").write_text(
        json.dumps({"version": 1, "checks": "checks.py", "pipelines": pipelines})
    )
    (tmp_path / "checks.py").write_text("def check_total(data): pass")
    lab.cli("up", "--file", tmp_path / "lab.yaml", "--lineage", "journal")
    journal = JournalClient(lab.env()["OPENLINEAGE_URL"])

    def shown():
        model = model_of(journal.url)
        return [each["status"] for each in model["checks"]], "may have changed" in json.dumps(model)

    assert shown() == (["passed"], False)
    journal.post(graphs.event("stream", kind="RUNNING"))
    assert shown() == (["passed"], False)
    journal.post(graphs.event("by hand"))
    assert shown() == ([], True)

    lab.cli("up")
    assert shown() == (["passed"], False)
    lab.cli("run", "quiet")
    assert shown() == ([], True)


def test_what_lab_verify_fails_is_failed_on_the_page_until_it_passes(lab, tmp_path):
    pipelines = {"quiet": {"engine": "command", "run": ["python", "quiet.py"]}}
    (tmp_path / "lab.yaml").write_text(
        json.dumps({"version": 1, "checks": "checks.py", "pipelines": pipelines})
    )
    (tmp_path / "quiet.py").write_text("pass")
    (tmp_path / "checks.py").write_text("def check_total(data): pass")
    lab.cli("up", "--file", tmp_path / "lab.yaml", "--lineage", "journal")
    url = lab.env()["OPENLINEAGE_URL"]

    def shown_after_verify(exit_code):
        lab.cli("verify", exit_code=exit_code)
        return {each["name"]: each["status"] for each in model_of(url)["checks"]}

    (tmp_path / "quiet.py").write_text("print()")
    (tmp_path / "checks.py").write_text("def check_total(data): assert False")
    assert shown_after_verify(1) == {"pipeline.quiet": "failed", "data.total": "failed"}
    (tmp_path / "quiet.py").write_text("pass")
    (tmp_path / "checks.py").write_text("def check_total(data): pass")
    assert shown_after_verify(0) == {"data.total": "passed"}
    lab.cli("run", "quiet")
    assert shown_after_verify(0) == {}
    assert model_of(url)["dataUnchecked"]


def test_row_counts_go_with_the_checks_and_an_old_failure_stays(tmp_path):
    lake = Name(graphs.WAREHOUSE, "shop/orders")
    checks = (
        (Check("data.lake", "failed", "3 rows are missing"), lake),
        (Check("data.all", "passed", ""), None),
    )
    results = DataResults(time_s=1e9, events=len(graphs.shop()), checks=checks, rows=((lake, 997),))

    def shown():
        model = model_of(journal.url)
        rows = [each["rows"] for each in model["nodes"] if each.get("rows") is not None]
        return [each["name"] for each in model["checks"]], rows

    with journal_at(tmp_path / "journal.db", proof=tmp_path / "proof.json") as journal:
        post_all(journal, graphs.shop())
        write_versioned(tmp_path / RESULTS_FILE, results)
        assert shown() == (["data.lake", "data.all"], [997])
        journal.post(graphs.event("late", kind="START"))
        assert shown() == (["data.lake"], [])
        (tmp_path / RESULTS_FILE).write_text("{")
        assert "has not been checked" in json.dumps(model_of(journal.url))
