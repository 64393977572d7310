"""Silence in column lineage is an unknown hop, for walks, private columns and snapshots alike."""

import json
from pathlib import Path

import pytest

from lab.lineage.contracts.contract import Contract, DatasetRule, JobRule, PrivacyRule, load_contract
from lab.lineage.contracts.private import scope_of
from lab.lineage.contracts.verification import check_contract
from lab.lineage.model.types import can_hold
from tests.lineage.making import COPY, FILTER, HASH, dataset, dataset_event, event, lineage, source

STAFF = dataset("staff", {"id": "long", "phone": "string", "born": "date"})
ID = {"id": [source("staff.id", COPY)]}
CHOICE = {"type": "INDIRECT", "subtype": "CONDITIONAL"}
CONTRACT = """\
version: 1
datasets:
  staff: {namespace: db, name: staff}
  roster: {namespace: db, name: roster}
jobs:
  fill: {inputs: [staff], outputs: [roster]}
private:
  staff.phone: {allowed_in: []}
"""


def fill(fields, columns, inputs=(STAFF,), **parts):
    output = dataset("roster", fields and {"id": "long"} | fields, columns=columns, **parts)
    return event("fill", inputs=inputs, outputs=[output])


def gaps(*events):
    return [(gap.source.name, gap.reason, gap.fields) for gap in lineage(events).index.gaps()]


def private(events, column="staff.phone", allowed=(), vouched=()):
    found = lineage(events)
    datasets = {each.name: DatasetRule(each.namespace, each.name) for each in found.graph.datasets}
    rules = {column: PrivacyRule(tuple(allowed), tuple(vouched))}
    contract = Contract(version=1, datasets=datasets, jobs={"*": JobRule()}, private=rules)
    return next(check for check in check_contract(contract, found) if ".private." in check.name)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"note": [source("staff.phone", HASH)]}, None),
        ({"NOTE": [source("staff.phone", HASH)]}, None),
        ({"note": []}, None),
        ({"note": [source("staff.phone", CHOICE)]}, None),
        ({"note": [source("roster.note", COPY), source("staff.born", COPY)]}, None),
        ({"note": [source("roster.id", COPY)]}, None),
        ({}, "left_out"),
        ({"note": [source("staff.id", FILTER)]}, "left_out"),
        ({"note": [source("roster.note", COPY)]}, "own_source"),
        ({"note": [source("roster.note", COPY), source("staff.id", CHOICE)]}, "own_source"),
    ],
)
def test_a_column_is_explained_has_no_source_or_is_unknown(columns, reason):
    job = fill({"note": "string"}, ID | columns)
    assert {each[1:] for each in gaps(job)} == ({(reason, ("note",))} if reason else set())
    assert private([job]).status == ("failed" if reason else "passed")


def test_an_output_with_no_column_lineage_or_no_schema_is_unknown():
    assert gaps(fill({"note": "string"}, None)) == [("staff", "no_column_lineage", ("id", "note"))]
    assert gaps(fill(None, ID)) == [("staff", "no_schema", (None,))]
    assert private([fill(None, ID)]).status == "failed"


def test_an_input_that_no_edge_names_may_go_into_any_column_but_a_constant():
    columns = {"id": [source("sites.id", COPY)], "site": [source("sites.name", COPY)], "tag": []}
    job = fill({"site": "string", "tag": "string"}, columns, inputs=[STAFF, "sites"])
    assert gaps(job) == [("staff", "unnamed_input", ("id", "site"))]
    assert private([job]).detail.splitlines()[0].endswith("no column edge names the input] -> roster.site")


def test_a_job_with_no_output_is_unknown_and_one_with_no_input_is_a_source():
    events = [event("hire", outputs=[STAFF]), event("mail", inputs=["staff"])]
    assert gaps(*events) == [("staff", "no_output", ())]
    assert private(events).detail.splitlines() == [
        "unknown where values go from mail: staff.phone -> [mail, unknown: the job names no output] -> ?",
        "  Have the job report this, or list job:mail under vouched_for if the values do not go there.",
    ]
    assert private(events, vouched=["job:ma*"]).status == "passed"


def test_members_inherit_their_structs_sources_and_a_struct_is_explained_by_its_members():
    fields = {"home": "struct", "home.city": "string", "home.zip": "string"}
    born = [source("staff.born", COPY)]
    assert gaps(fill(fields, ID | {"home": born})) == []
    assert gaps(fill(fields, ID | {"home.city": born, "home.zip": []})) == []
    assert gaps(fill(fields, ID | {"home.city": born})) == [("staff", "left_out", ("home.zip",))]
    flat = {"home": "struct<city:string,zip:string>"}
    assert gaps(fill(flat, ID | {"home.city": born})) == [("staff", "left_out", ("home",))]


def test_metadata_columns_do_not_count_but_a_twin_in_another_letter_case_does():
    assert gaps(fill({"_file": "string", "_pos": "long"}, ID)) == []
    assert gaps(fill({"_note": "string", "ID": "string"}, ID)) == [("staff", "left_out", ("ID", "_note"))]


@pytest.mark.parametrize(
    ("holder", "value", "holds"),
    [
        ("BIGINT", "varchar(40)", False),
        ("NUMBER(38,0)", "string", False),
        ("bool", "text", False),
        ("TIMESTAMP(3)", "string", False),
        ("date", "decimal(10,2)", False),
        ("double", "int", True),
        ("timestamptz", "date", True),
        ("string", "long", True),
        ("bytea", "string", True),
        ("array<int>", "string", True),
        ("interval", "string", True),
        (None, "string", True),
        ("long", None, True),
        ("long", "struct", True),
    ],
)
def test_which_types_can_hold_a_value(holder, value, holds):
    assert can_hold(holder, value) == holds


def test_an_unknown_column_leaks_only_what_its_type_can_hold():
    events = [fill({"since": "date"}, ID)]
    statuses = [private(events, f"staff.{column}").status for column in ("phone", "born")]
    assert statuses == ["passed", "failed"]


def test_a_value_that_a_stated_edge_casts_is_followed_in_its_new_type():
    cast = fill({"digits": "long"}, ID | {"digits": [source("staff.phone", COPY)]})
    onward = event("on", inputs=["roster"], outputs=[dataset("far", {"n": "long"})])
    assert private([cast, onward], allowed=["roster"]).detail.startswith("unknown whether values reach far")


def test_a_failure_gives_the_path_and_ways_out_that_work():
    onward = dataset("board", {"line": "string"}, columns={"line": [source("roster.note", COPY)]})
    events = [fill({"note": "string"}, ID), event("show", inputs=["roster"], outputs=[onward])]
    assert private(events, allowed=["roster"]).detail.splitlines() == [
        "unknown whether values reach board: staff.phone -> [fill, unknown: left out of the column lineage]"
        " -> roster.note -> [show] -> board.line",
        "  Have the job report this, or add board to allowed_in,"
        " or list roster.note under vouched_for if the values do not go there.",
    ]
    assert private(events, allowed=["roster", "board"]).status == "passed"
    for entry in ("roster.note", "roster", "job:fill", "job:lab::fill"):
        assert private(events, vouched=[entry]).detail == (
            f"unmasked values stay in staff; vouched for, not checked: {entry}"
        )


def test_vouching_excuses_neither_another_column_nor_a_stated_leak():
    assert (
        "roster.memo"
        in private([fill({"note": "string", "memo": "string"}, ID)], vouched=["roster.note"]).detail
    )
    leak = fill({"note": "string"}, ID | {"note": [source("staff.phone", COPY)]})
    assert private([leak], vouched=["roster.note", "job:fill"]).detail.startswith(
        "unmasked values reach roster"
    )


def test_a_long_chain_of_leaks_is_cut_short():
    def table(number):
        return dataset(f"t{number}", {"phone": "string"})

    chain = [event(f"j{n}", inputs=[table(n)], outputs=[table(n + 1)]) for n in range(50)]
    assert private(chain, "t0.phone").detail.endswith("\nand 30 more")


def test_a_renamed_table_needs_its_own_allowance():
    previous = {"namespace": "db", "name": "roster"}
    change = {"lifecycleStateChange": "RENAME", "previousIdentifier": previous}
    events = [
        fill({"note": "string"}, ID | {"note": [source("staff.phone", COPY)]}),
        event("swap", time=5, outputs=[dataset("rota", lifecycleStateChange=change)]),
    ]
    assert private(events, allowed=["roster"]).detail.startswith("unmasked values reach rota")
    assert private(events, allowed=["roster", "rota"]).status == "passed"


def test_a_view_with_a_column_left_out_is_an_unknown_hop():
    view = dataset("v", {"id": "long", "note": "string"}, columns=ID)
    events = [event("hire", outputs=[STAFF]), dataset_event(view)]
    assert private(events).detail.startswith("unknown whether values reach v")


def test_the_scope_of_a_rule_has_what_is_allowed_and_what_is_upstream(save):
    events = [event("hire", inputs=["forms"], outputs=[STAFF]), fill({}, ID)]
    contract = load_contract(save(CONTRACT.replace("[]", "[roster]"), "lineage.yaml"))
    scope = scope_of(contract, lineage(events), "staff.phone")
    assert [sorted(each.name for each in part) for part in scope] == [
        ["staff"],
        ["roster", "staff"],
        ["forms"],
    ]


def test_impact_and_trace_follow_an_unknown_hop_and_mark_it(save, cli):
    events = save([fill({"note": "string", "tag": "string"}, ID | {"tag": []})])

    def branches(*question):
        return [line for line in cli(*question, "--from", events).out.splitlines() if "─" in line]

    mark = "via fill  [unknown: left out of the column lineage]"
    assert branches("impact", "staff.phone") == [f"└─ roster.note  {mark}"]
    assert branches("trace", "roster.note") == [f"└─ staff (any column)  {mark}"]
    assert branches("trace", "roster.id") == ["└─ staff.id  via fill  [direct: identity]"]
    assert branches("trace", "roster.tag") == ["└─ written by fill  [no source]"]
    assert branches("impact", "staff") == [
        "└─ roster  via fill  [columns unknown: left out of the column lineage]"
    ]
    assert cli("impact", "staff.phone", "--from", events, "--json").json["unknown"] == [
        {
            "job": {"namespace": "lab", "name": "fill"},
            "from": {"namespace": "db", "name": "staff"},
            "to": {"namespace": "db", "name": "roster"},
            "fields": ["note"],
            "reason": "left_out",
        }
    ]


def test_a_snapshot_lists_what_is_unknown_and_fails_when_that_changes(save, cli):
    def events(**columns):
        return save([fill({"note": "string", "tag": "string"}, ID | columns)])

    job = load_contract(save(cli("snapshot", "--from", events(tag=[])).out, "lineage.yaml")).jobs["fill"]
    assert (job.columns, job.unknown) == ({"roster.id": ("staff.id",), "roster.tag": ()}, ("roster.note",))
    assert cli("verify", "--from", events(tag=[])).code == 0
    assert "extra unknown: roster.tag" in cli("verify", "--from", events()).out
    assert cli("verify", "--from", events(tag=[], note=[source("staff.phone", COPY)])).code == 1


def test_an_update_keeps_what_is_vouched_for_and_vouches_for_nothing(save, cli):
    path = save(CONTRACT.replace("[]", '[], vouched_for: [roster.note, "job:*.test"]'), "lineage.yaml")
    ran = cli("snapshot", "--update", "--from", save([fill({"note": "string", "memo": "string"}, ID)]))
    assert load_contract(path).private["staff.phone"].vouched_for == ("roster.note", "job:*.test")
    assert "a rule that was kept still fails: lineage.private.staff.phone" in ran.err


def test_vouching_for_an_unlisted_dataset_is_a_mistake_with_its_line(save, cli):
    save(CONTRACT.replace("[]", "[], vouched_for: [rostr.note]"), "lineage.yaml")
    ran = cli("verify", "--from", save([fill({}, ID)]))
    assert (ran.code, "line 8" in ran.err, "Did you mean 'roster'?" in ran.err) == (2, True, True)


def test_a_contract_may_spell_a_column_in_any_case_and_with_quotes(save, cli):
    columns = "columns: {roster.ID: [], 'roster.\"id\"': [staff.Id]}"
    save(CONTRACT.replace("[roster]}", f"[roster], {columns}}}"), "lineage.yaml")
    assert cli("verify", "--from", save([fill({"note": "string"}, ID | {"note": []})])).code == 0


def test_a_dropped_table_fails_unless_the_contract_expects_it(save, cli):
    def dropping(job, **parts):
        gone = dataset("roster", lifecycleStateChange={"lifecycleStateChange": "DROP"})
        return [fill({"note": "string"}, ID | {"note": []}), event(job, time=5, outputs=[gone], **parts)]

    def failure(events, *change):
        save(CONTRACT.replace(*change) if change else CONTRACT, "lineage.yaml")
        checks = cli("verify", "--from", save(events), "--json").json["checks"]
        return next(each["detail"] for each in checks if each["name"] == "lineage.dataset.roster").startswith(
            "dropped"
        )

    assert failure(dropping("tidy"))
    assert failure(dropping("fill", inputs=["staff"]))
    assert not failure(dropping("tidy"), "name: roster}", "name: roster, temporary: true}")
    assert not failure(dropping("tidy"), "jobs:", "jobs:\n  tidy: {outputs: [roster]}")
    save(cli("snapshot", "--from", save(dropping("fill", inputs=["staff"]))).out, "lineage.yaml")
    assert cli("verify", "--from", "events.jsonl").code == 0
    ran = cli("diff", save(dropping("tidy")[:1], "old.jsonl"), save(dropping("tidy")), "--fail-on", "loss")
    assert (ran.code, ran.out.splitlines()[0]) == (1, "- dataset removed: db::roster was dropped")


def test_the_demo_has_no_unknown_hop(cli):
    recording = Path(__file__).parents[2] / "jobs" / "recording.json"
    graph = json.loads(cli("graph", "--from", recording, "--json").out)
    assert len(graph["column_edges"]) > 40
    assert cli("diff", recording, recording, "--json").json["warnings"] == []
    assert "unknown" not in cli("snapshot", "--from", recording).out


def test_the_graph_as_text_names_what_is_unknown_and_shows_views(save, cli):
    view = dataset("v", {"id": "long"}, columns={"id": [source("roster.id", COPY)]})
    lines = cli("graph", "--from", save([fill({"note": "string"}, ID), dataset_event(view)])).out.splitlines()
    assert "└─ unknown: roster.note  (left out of the column lineage)" in lines
    assert lines[lines.index("v (view)  [UNKNOWN]") + 1] == "├─ reads  roster  (db)"


def test_a_dataset_under_two_names_does_not_cut_a_private_path():
    onward = dataset("far", {"line": "string"}, columns={"line": [source("STAFF.phone", COPY)]})
    events = [event("hire", outputs=[STAFF]), event("copy", inputs=["STAFF"], outputs=[onward])]
    assert private(events, allowed=["STAFF"]).detail.splitlines()[0] == (
        "unknown whether values reach far: staff.phone"
        " -> [copy, unknown: the job reads what may be the same data under another name]"
        " -> STAFF.phone -> [copy] -> far.line"
    )
    assert private(events, vouched=["STAFF"]).status == "passed"
