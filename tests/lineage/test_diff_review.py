"""What a reviewer needs from a diff: changed SQL, failed runs, partial runs, and older saved graphs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lab.lineage.questions.diff import diff
from tests.lineage.making import COPY, dataset, event, lineage, source

TEXT = {"a": "string"}


def step(job, reads, writes, kind="COMPLETE", **extras):
    output = dataset(writes, TEXT, columns={"a": [source(f"{reads}.a", COPY)]})
    return event(job, kind, 5, [dataset(reads, TEXT)], [output], **extras)


def chain(sql="select a\nfrom raw"):
    """raw -> clean -> mart -> board, and raw -> backup beside them."""
    return [
        step("clean", "raw", "clean", sql=sql),
        step("mart", "clean", "mart"),
        step("board", "mart", "board"),
        step("backup", "raw", "backup"),
    ]


def changes(old, new, **options):
    return [
        (each.change, each.kind, each.description) for each in diff(lineage(old), lineage(new), **options)
    ]


def as_the_first_release_saved(text):
    graph = json.loads(text)
    graph["jobs"] = [{key: job[key] for key in ("namespace", "name", "state")} for job in graph["jobs"]]
    for each in graph["datasets"]:
        del each["dropped"]
    return json.dumps(graph)


def test_changed_sql_is_shown_and_fails_only_on_any(save, cli):
    files = save(chain(), "old.jsonl"), save(chain("select upper(a) a\nfrom raw"), "new.jsonl")
    assert cli("diff", *files).out.splitlines()[:4] == [
        "~ SQL changed: clean",
        "    - select a",
        "    + select upper(a) a",
        "    downstream: clean, mart, board",
    ]
    assert [cli("diff", *files, "--fail-on", each).code for each in ("loss", "change", "any")] == [0, 0, 1]
    (change,) = cli("diff", *files, "--json").json["changes"]
    assert (change["kind"], change["details"]) == ("sql", ["- select a", "+ select upper(a) a"])


def test_spacing_and_a_schedulers_dates_are_no_change_of_sql():
    assert changes(chain("select a where d = '2025-01-01'"), chain("select  a\nwhere d = '2025-01-02'")) == []


def test_a_saved_graph_holds_the_sql_and_markdown_keeps_it_in_its_block(save, cli):
    save(cli("graph", "--from", save(chain()), "--json").out, "lineage.json")
    comment = cli("diff", "lineage.json", save(chain("select '```' a\nfrom raw")), "--format", "markdown").out
    assert comment.endswith("SQL changed: `clean`\n\n``````diff\n- select a\n+ select '```' a\n``````\n")


def test_what_an_older_saved_graph_could_not_record_is_no_difference(save, cli):
    stamped = dataset("stamped", TEXT | {"b": "string"}, columns={"a": [source("raw.a", COPY)], "b": []})
    events = save([*chain(), event("stamp", inputs=["raw"], outputs=[stamped], parent="p")])
    older = save(as_the_first_release_saved(cli("graph", "--from", events, "--json").out), "older.json")
    for sides in ((older, events), (events, older)):
        ran = cli("diff", *sides, "--fail-on", "any")
        assert (ran.code, ran.out) == (0, "No difference in lineage.\n")


def test_jobs_after_a_failed_run_are_not_deleted_but_an_unrelated_one_is(save, cli):
    new = [chain()[0], event("mart", "FAIL", 9, error="no such column\n  at line 1\n  at line 2")]
    assert changes(chain(), new) == [
        ("failed", "run", "mart"),
        ("skipped", "job", "board did not run, after mart failed"),
        ("removed", "job", "lab::backup"),
        ("removed", "dataset", "db::backup"),
        ("removed", "edge", "backup writes db::backup"),
        ("removed", "edge", "backup reads raw"),
    ]
    ran = cli("diff", save(chain(), "old.jsonl"), save([*new, chain()[3]]), "--fail-on", "loss")
    assert ran.code == 1
    assert ran.out.splitlines()[:2] == ["! run failed: mart", "    no such column"]
    assert ran.out.endswith("Lineage differs: 1 failed, 1 skipped.\n")


def test_the_children_of_a_failed_parent_are_not_deleted():
    old = [step("one", "a", "b", parent="r"), step("two", "c", "d", parent="r"), event("n::p", run="r")]
    new = [old[0], event("n::p", "FAIL", 9, run="r")]
    assert changes(old, new) == [
        ("failed", "run", "p"),
        ("skipped", "job", "two did not run, after p failed"),
    ]


def test_a_job_that_had_failed_already_is_no_difference():
    failed = [*chain()[:2], step("board", "mart", "board", "FAIL")]
    assert changes(failed, failed) == []


def test_a_failed_run_that_states_its_columns_still_shows_what_it_lost():
    two = {"a": "string", "b": "string"}
    columns = {name: [source(f"raw.{name}", COPY)] for name in two}
    old = [event("j", inputs=["raw"], outputs=[dataset("t", two, columns=columns)])]
    new = [event("j", "FAIL", inputs=["raw"], outputs=[dataset("t", TEXT, columns={"a": columns["a"]})])]
    assert [(verb, kind) for verb, kind, _ in changes(old, new)] == [
        ("failed", "run"),
        ("removed", "column"),
        ("removed", "column_edge"),
    ]


def test_partial_compares_only_the_jobs_that_ran_and_names_the_others(save, cli):
    old = save(chain(), "old.jsonl")
    ran = cli("diff", old, save(chain()[1:2]), "--partial", "--fail-on", "any")
    assert (ran.code, ran.out) == (0, "No difference in lineage.\n")
    assert "not compared, as NEW has no run of them: backup, board, clean." in ran.err
    assert cli("diff", old, save(chain()[1:2])).code == 1
    assert ("removed", "edge", "mart reads db::clean") in changes(
        chain(), [step("mart", "raw", "mart")], partial=True
    )


def test_partial_refuses_to_compare_nothing(save, cli):
    ran = cli("diff", save(chain(), "old.jsonl"), save([step("other::clean", "raw", "clean")]), "--partial")
    assert (ran.code, "no job in common" in ran.err) == (2, True)


@pytest.mark.parametrize("was", [{"b": []}, None])
def test_a_column_that_becomes_unknown_is_reported(was):
    def job(fields, columns):
        output = dataset("t", fields, columns={"a": [source("raw.a", COPY)]} | columns)
        return [event("j", inputs=["raw"], outputs=[output])]

    wider = TEXT | {"b": "string"}
    found = changes(job(wider, was) if was else job(TEXT, {}), job(wider, {}))
    assert found[-1] == ("added", "unknown_hop", "t.b, in j: left out of the column lineage")


def test_no_difference_comes_with_a_warning_where_one_could_not_show(save, cli):
    events = save([*chain(), event("script", inputs=["raw"], outputs=["export"])])
    ran = cli("diff", events, events, "--json")
    assert ran.json["ok"]
    assert ran.json["warnings"] == ["column lineage is unknown in script, so a change there may not show."]


def test_the_workflow_of_the_docs_comments_on_changed_sql(save, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "ci.md").read_text()
    (save_graph,) = re.findall(r"^lab graph .*", page, re.MULTILINE)
    (compare,) = re.findall(r"run: (lab diff .*)", page)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for script, sql in ((save_graph, "select md5(a) a"), (compare, "select a")):
        save(chain(sql))
        subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment, check=True)
    assert "```diff\n- select md5(a) a\n+ select a\n```" in (tmp_path / "diff.md").read_text()


def test_a_run_that_was_aborted_before_it_named_an_output_has_deleted_nothing():
    assert changes(chain(), [chain()[0], event("mart", "ABORT"), chain()[3]]) == [
        ("failed", "run", "mart (aborted)"),
        ("skipped", "job", "board did not run, after mart failed"),
    ]
    assert changes(chain()[1:2], [step("mart", "clean", "mart", "ABORT")]) == []
