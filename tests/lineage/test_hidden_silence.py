"""What one run leaves unsaid stays unknown, whatever other runs and other writers say."""

import json

import msgspec
import pytest

from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.graph import Column, Graph, graph_json
from tests.lineage.making import COPY, HASH, dataset, event, lineage, source
from tests.lineage.test_unknown import ID, STAFF, gaps, private

ROSTER = {"id": "long", "note": "string"}
HASHED = ID | {"note": [source("staff.phone", HASH)]}


def fill(columns, time=0, kind="COMPLETE", fields=ROSTER, inputs=(STAFF,), **extras):
    return event("fill", kind, time, inputs, [dataset("roster", fields, columns=columns)], **extras)


@pytest.mark.parametrize(
    ("columns", "fields"),
    [(ID, ("note",)), (None, ("id", "note")), (ID | {"note": [source("roster.note", COPY)]}, ("note",))],
)
@pytest.mark.parametrize("time", [0, 20])
def test_a_run_does_not_explain_what_the_run_beside_it_wrote(columns, fields, time):
    events = [fill(HASHED, 10, parent="p"), fill(columns, time, parent="p")]
    assert ("staff", "silent_run", fields) in gaps(*events)
    assert private(events).status == "failed"
    assert private(events, vouched=["roster.note"]).status == "passed"


@pytest.mark.parametrize("kind", ["START", "FAIL"])
def test_an_unfinished_run_counts_once_it_has_sent_column_lineage(kind):
    assert gaps(fill(HASHED), fill(None, 10, kind)) == []
    assert gaps(fill(HASHED), fill(ID, 10, kind)) == [("staff", "silent_run", ("note",))]


def test_runs_that_hide_nothing_are_not_unknown():
    assert gaps(fill(ID), fill(HASHED, 10)) == []
    assert gaps(fill(None, 0, "START", run="r"), fill(HASHED, 10, run="r")) == []
    assert gaps(fill(None, inputs=(), parent="p"), fill(HASHED, 10, parent="p")) == []
    assert gaps(fill(ID, fields={"id": "long"}, parent="p"), fill(HASHED, 10, parent="p")) == []
    assert gaps(fill(ID | {"NOTE": []}, parent="p"), fill(HASHED, 10, parent="p")) == []


def test_a_later_writers_schema_does_not_hide_a_column_nor_does_a_rename():
    touch = event("touch", time=10, outputs=[dataset("roster", {"id": "long"})])
    assert gaps(fill(HASHED), touch) == []
    assert gaps(fill(ID), touch) == [("staff", "left_out", ("note",))]
    change = {"lifecycleStateChange": "RENAME", "previousIdentifier": {"namespace": "db", "name": "roster"}}
    swap = event("swap", time=20, outputs=[dataset("rota", lifecycleStateChange=change)])
    assert "-> rota.note" in private([fill(ID), touch, swap], allowed=["roster"]).detail


def test_a_saved_graph_keeps_the_unexplained_columns():
    graph = lineage([fill(HASHED, parent="p"), fill(ID, 10, parent="p")]).graph
    saved = merge_graphs([msgspec.convert(json.loads(graph_json(graph)), Graph)])
    assert saved.jobs[0].unexplained == (Column("db", "roster", "note"),)


def test_a_hash_in_one_run_does_not_mask_a_plain_copy_in_another():
    events = [fill(HASHED, parent="p"), fill(ID | {"note": [source("staff.phone")]}, 10, parent="p")]
    assert private(events).detail == "unmasked values reach roster: staff.phone -> [fill] -> roster.note"


def test_a_star_names_no_column():
    assert gaps(fill(ID | {"note": [source("staff.*", COPY)]})) == [("staff", "wildcard", ("note",))]
    assert gaps(fill(ID | {"note": [source("staff.*", HASH)]})) == []


@pytest.mark.parametrize(
    ("written", "read", "status"),
    [
        ("s3://b::dump/day=1", "s3://b::dump", "failed"),
        ("s3://b::dump", "s3a://b::/dump/day=1/part-0", "failed"),
        ("file::/dump/day=1", "file::/dump/", "failed"),
        ("s3://b::dump/day=1", "s3://b::dump/day=2", "passed"),
        ("s3://b::dumped", "s3://b::dump", "passed"),
        ("s3://b::dump/day=1", "s3://c::dump", "passed"),
    ],
)
def test_a_private_path_runs_between_a_folder_and_what_lies_in_it(written, read, status):
    dump = dataset(written, {"phone": "string"}, columns={"phone": [source("staff.phone", COPY)]})
    far = dataset("far", {"line": "string"}, columns={"line": [source(f"{read}.phone", COPY)]})
    events = [event("dump", inputs=[STAFF], outputs=[dump]), event("copy", inputs=[read], outputs=[far])]
    check = private(events, allowed=[written.partition("::")[2]])
    assert (check.status, "far.line" in check.detail) == (status, status == "failed")
