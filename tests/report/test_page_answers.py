"""The page is given what the commands answer, within its limits of time and size."""

from random import Random

import pytest

from lab.lineage.model.fold import fold
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage, lineage_of
from lab.lineage.questions import walk
from lab.lineage.questions.causes import diagnose
from lab.lineage.questions.diff import diff
from lab.report.page import diff_html, marks, page_html, texts
from tests.report import graphs
from tests.report.test_page import model_in, model_of, node


def table(name):
    return graphs.dataset("db", name, {"id": "int"})


def random_runs(random):
    """Jobs that may form cycles, and whose runs fail, change their SQL and schemas, and come in any order."""
    events = []
    for job in range(8):
        inputs, outputs = (random.sample(range(8), random.randint(1, 2)) for _ in range(2))
        for number in range(random.randint(1, 4)):
            written = [graphs.dataset("db", f"t{at}", {random.choice("aaab"): "int"}) for at in outputs]
            kind, sql = random.choice(["COMPLETE"] * 5 + ["FAIL"]), f"select {random.choice('aaab')}"
            read = [table(f"t{at}") for at in inputs if at < min(outputs) or random.random() < 0.2]
            events.append(graphs.run(f"j{job}", number, read, written, kind, random.randrange(10**5), sql))
    return events


@pytest.mark.parametrize("seed", range(25))
def test_every_dataset_has_the_causes_that_lab_why_gives(seed):
    events = random_runs(Random(seed))
    lineage, model = lineage_of(events, store="events"), model_of(events)
    for name in lineage.index.datasets:
        found = diagnose(lineage, Node("dataset", name.namespace, name.name)).findings
        shown = [model["remarks"][place] for place in node(model, name.name)["why"]]
        assert [(each["summary"], tuple(each["evidence"])) for each in shown] == [
            (each.summary, each.evidence) for each in found
        ]


def test_a_chain_that_is_stale_throughout_is_marked_in_full_with_few_steps(monkeypatch):
    size, steps, steps_from = 300, [], walk.steps_from
    monkeypatch.setattr(marks, "WHY_STEPS", 1000)
    monkeypatch.setattr(walk, "steps_from", lambda *given: steps.append(1) or steps_from(*given))
    model = model_of(
        [
            graphs.event(f"j{at}", [table(f"t{at}")], [table(f"t{at + 1}")], at_s=size - at)
            for at in range(size)
        ]
    )
    assert [model["remarks"][place]["mark"] for place in model["marked"]] == ["stale"] * (size - 1)
    assert len(steps) < 1000 + 2 * size
    # One that was not diagnosed must not pass for one without causes.
    assert (node(model, "t1")["why"], node(model, "t99")["why"]) == ([], None)


def test_sql_and_errors_are_kept_before_raw_events_and_the_rest_is_said_to_be_left_out(monkeypatch):
    monkeypatch.setattr(texts, "CHARACTERS", 1000)
    error = graphs.facet(message="no space")
    events = [
        graphs.run("plain", 0, at_s=9),
        graphs.run("broken", 0, kind="FAIL", sql="select 1", errorMessage=error),
        graphs.run("wordy", 0, sql="select " + "x" * 2000),
    ]
    warnings = []
    model = model_in(page_html(lineage_of(events, store="events"), events=events, warn=warnings.append))
    assert sorted(model["texts"], key=str) == [None, "no space", "select 1"]
    assert [each["subject"] for each in model["events"]] == ["broken"]
    assert warnings == [model["leftOut"]]
    assert "2 raw events and 1 text of SQL or errors" in model["leftOut"]


def test_a_page_of_a_saved_graph_has_no_sql_and_still_marks_a_failed_job():
    page = page_html(Lineage(fold(graphs.troubled())))
    model = model_in(page)
    assert "from src" not in page
    assert [each["summary"] for each in model["remarks"]] == ["sum failed"]


def test_a_diff_does_not_call_removed_what_a_failure_kept_from_running():
    def link_marks(after):
        old, new = (lineage_of(events, store="events") for events in (before, after))
        return sorted(mark for _, _, mark in model_in(diff_html(old, new, diff(old, new)))["links"])

    before = [
        graphs.event("one", [table("a")], [table("b")]),
        graphs.event("two", [table("b")], [table("c")]),
    ]
    assert link_marks(before[:1]) == ["", "", "removed", "removed"]
    assert link_marks([graphs.event("one", [table("a")], kind="FAIL")]) == ["", *["not compared"] * 3]
