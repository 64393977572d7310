"""In Chromium, the page answers what the commands answer, and never looks better than things are."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from lab.core.checks import Check
from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.graph import Name
from lab.lineage.model.nodes import find_node
from lab.lineage.model.sources import lineage_of
from lab.lineage.questions.causes import diagnose
from lab.lineage.questions.diff import diff
from lab.lineage.questions.walk import Walk
from lab.report.page import diff_html, marks, page_around, page_html
from lab.report.page.live import HeldEvent, Live
from lab.report.page.model import page_model
from lab.report.page.raw_events import RawEvents
from tests.report import graphs

pytestmark = pytest.mark.browser

FIVE_RUNS = Path(__file__).resolve().parents[3] / "shared" / "cases" / "five-runs.jsonl"
LAKE = Name(graphs.WAREHOUSE, "shop/orders")


def live_model(**state):
    lineage = lineage_of(graphs.shop(), store="journal")
    return page_model(lineage, load_contract(graphs.CONTRACT), RawEvents(), live=Live(**state))


@pytest.mark.parametrize("source", ["own", "five-runs"])
def test_a_dataset_shows_all_the_causes_of_lab_why_in_its_order(screen, show, source):
    if source == "five-runs" and not FIVE_RUNS.exists():
        pytest.skip("the cases are not in ../shared/cases")
    events = (
        graphs.troubled() if source == "own" else list(map(json.loads, FIVE_RUNS.read_text().splitlines()))
    )
    lineage = lineage_of(events, store="events")
    causes = [each.summary for each in diagnose(lineage, find_node(lineage.index, "dashboard")).findings]
    page = show(events, address="#select=dashboard")
    shown = page.locator(".why summary")
    assert len(causes) == 6
    assert [text.partition(" ")[2] for text in shown.all_text_contents()] == causes
    expect(shown.last).to_be_in_viewport()
    assert page.locator("#tally .tag").all_inner_texts() == ["2 failed", "1 stale", "2 changed"]
    assert screen.node("dataset orders").locator(".tag").all_inner_texts() == ["failed", "changed"]


def test_a_large_graph_counts_marks_out_of_view_and_says_where_it_has_not_ranked(screen, show, monkeypatch):
    monkeypatch.setattr(marks, "WHY_STEPS", -1)
    events = graphs.hub(70)
    for event in events[-20:]:
        event["eventType"] = "FAIL"
    page = show(events)
    assert page.locator("#tally").inner_text() == "20 failed"
    page.get_by_label("Filter 20 findings").fill("read_069")
    page.locator(".marked-nodes summary").click()
    screen.click(page.locator(".marked-nodes .link"))
    assert screen.are_in_view(screen.node("job read_069"))
    screen.find("out_069")
    expect(page.locator(".why")).to_contain_text("lab why out_069 does.failed read_069 failed")


def test_a_job_shows_its_history_its_sql_and_its_parents_whole_error(screen, show):
    message, trace = "<b>x</b> " * 600 + "end", "at Last.frame"
    sql = (
        "select a, coalesce(b, 'x, from y') as b, "
        + "c" * 70
        + " from t left join u on t.k = u.k where a < 1"
    )
    app = graphs.run(
        "app", 0, kind="FAIL", at_s=9, errorMessage=graphs.facet(message=message, stackTrace=trace)
    )
    parent = graphs.facet(run={"runId": app["run"]["runId"]}, job={"namespace": "lab", "name": "app"})
    job, output = "app.execute_insert_into_hadoop_fs_relation_command.db_out", graphs.dataset("db", "out", {})
    page = show(
        [
            graphs.run(job, 0, [], [output], sql="select 1"),
            graphs.run(job, 1, [], [output], "FAIL", 8, sql, parent=parent),
            app,
        ],
        address=f"#select={job}",
    )
    assert screen.node(f"job {job}").inner_text().splitlines()[:2] == ["app", "insert into"]
    assert page.locator(".history .state").all_inner_texts() == ["✗ FAILED", "✓ COMPLETED"]
    lines = [line.strip() for line in page.locator(".sql pre").inner_text().splitlines()]
    assert lines[1::2] == ["coalesce(b, 'x, from y') as b,", "from t", "where a < 1"]
    assert " ".join(lines) == sql
    expect(page.locator(".error")).to_contain_text("The error of its parent, app:")
    page.get_by_text("Read the whole error").click()
    assert page.locator("#reader pre").inner_text() == f"{message}\n\n{trace}"


def test_a_diff_draws_what_was_added_removed_and_changed(screen, load):
    after = [event for event in graphs.shop(hashed=False) if event["job"]["name"] != "archive-orders"]
    after.append(graphs.event("export", [], [graphs.dataset("db", "export", {})]))
    old, new = (lineage_of(events, store="events") for events in (graphs.shop(), after))
    page = load(diff_html(old, new, diff(old, new)))
    assert page.locator("#tally .tag").all_inner_texts() == ["2 removed", "2 added", "1 changed"]
    assert page.locator(".node.removed strong").all_inner_texts() == ["archive-orders", "orders"]
    assert sorted(page.locator(".edge text").all_text_contents()) == ["added", "removed", "removed"]
    assert page.locator(".row:has(.changed)").all_text_contents() == ["customer_hashchanged"]
    assert page.locator(".edge.column.changed").count() == 2
    expect(page.locator(".marked-nodes")).to_contain_text("no longer masked")


def test_a_walk_is_lit_as_the_command_took_it_and_a_click_lights_both_ways(screen, load):
    lineage = lineage_of(graphs.shop(), store="events")
    for name, downstream, lit in (
        ("kafka::orders", False, ["dataset orders", "job produce-orders"]),
        (
            "shop.orders.price",
            True,
            ["dataset shop.orders", "dataset shop.supplier_summary", f"job {graphs.SPARK_JOB}"],
        ),
    ):
        walk = Walk(lineage.index, find_node(lineage.index, name), downstream=downstream, depth=1)
        page = load(page_html(lineage, walk=walk))
        assert screen.lit_nodes() == lit
    assert screen.lit_rows() == ["price", "aggregation", "revenue"]
    screen.click(page.get_by_text("Light both ways"))
    assert len(screen.lit_rows()) == 5


def test_every_held_back_event_is_listed_and_is_on_its_job(screen, load):
    jobs = ["ingest-orders"] * 69 + ["<i>unseen</i>"]
    held = [HeldEvent(at, Name("lab", job), True, job, "it has no run") for at, job in enumerate(jobs)]
    page = load(page_around(live_model(held_back=held, relay_error="Marquez refuses connections.")))
    assert page.locator("#verdict.bad").inner_text() == "✗ 70 held back · Relay failing"
    expect(page.locator("#panel")).to_contain_text("Marquez refuses connections.")
    page.get_by_text("Show 10 more").click()
    assert page.locator("[data-list='held-back events'] li").count() == 70
    expect(screen.node("job ingest-orders")).to_contain_text("69 held back")
    screen.click(screen.node("job <i>unseen</i>").locator(".title"))
    expect(page.locator("#panel")).to_contain_text("Event 69 of <i>unseen</i> was held back: it has no run")


def test_the_verdict_follows_the_data_checks_and_is_not_green_without_an_answer(screen):
    page, answers = (
        screen.page,
        [live_model(rows={LAKE: 1200}, data_checks=[(Check("data.lake", "passed", ""), LAKE)])],
    )
    html = page_around(answers[0], "updates")

    def answer(route):
        if answers[-1] is None:
            page.clock.fast_forward(5000)
        else:
            route.fulfill(body=answers[-1])

    page.clock.install()
    page.route("http://localhost/", lambda route: route.fulfill(body=html, content_type="text/html"))
    page.route("**/updates", answer)
    screen.open("http://localhost/")
    expect(page.locator("#verdict.good")).to_have_text("✓ Contract and data hold")
    expect(screen.node("dataset shop.orders")).to_contain_text("1,200 rows")
    for model, look, verdict in (
        (live_model(data_checks=[(Check("data.lake", "failed", ""), LAKE)]), "bad", "✗ Data: 1 failed"),
        (live_model(data_checks=[(Check("data.lake", "skipped", ""), LAKE)]), "unsure", "? Data: 1 skipped"),
        (live_model(data_unchecked="Not yet."), "unsure", "? Data not checked"),
        ("{}", "cut-off", "? No verdict"),
        (live_model(), "good", "✓ Contract holds"),
    ):
        answers.append(model)
        expect(page.locator(f"#verdict.{look}")).to_have_text(verdict)
    # The server hangs.
    answers.append(None)
    expect(page.locator("#verdict")).to_have_text("? No verdict")


def test_lineage_that_the_emitter_could_not_extract_is_warned_of(show):
    page = show([graphs.run("load", 0, extractionError=graphs.facet(totalTasks=2, failedTasks=1))])
    expect(page.get_by_text("could not extract all of its lineage")).to_be_visible()
