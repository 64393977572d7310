"""How the SQL is weighed against the emitter, and against the job's other runs."""

import random

from msgspec.structs import replace

from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.renames import Rename
from lab.lineage.model.sources import lineage_of
from tests.lineage.making import COPY, HASH, dataset, event, lineage, source
from tests.lineage.witness.jobs import OUT, job, sources, unknown, witnessed

RAW = "select id, email as contact from crm.people"
HASHED = "select id, md5(email) as contact from crm.people"


def says(field, *how):
    return {
        "id": [source("crm.people.id", *how[:1] and [COPY])],
        "contact": [source(f"crm.people.{field}", *how)],
    }


def disagreement(found):
    (warning,) = found.warnings
    return warning.removeprefix("lab::fill: SQL and emitter disagree on mart.out.contact: ")


def test_an_untyped_edge_gets_its_mask():
    found = witnessed(job(HASHED, columns=says("email")))
    assert (sources(found), found.warnings) == (["#people.email"], ())


def test_an_untyped_edge_that_only_chooses_carries_no_values():
    sql = "select id, case when email is null then 'no' else 'yes' end as contact from crm.people"
    assert sources(witnessed(job(sql, columns=says("email")))) == []


def test_a_typed_column_that_the_sql_confirms_stays_as_it_is():
    sent = job(f"{HASHED} where name > ''", columns=says("email", HASH))
    assert witnessed(sent).graph.column_edges == lineage([sent]).graph.column_edges


def test_a_mask_that_the_sql_lacks_is_lifted():
    found = witnessed(job(RAW, columns=says("email", HASH)))
    assert sources(found) == ["people.email"]
    assert disagreement(found) == "the emitter calls crm.people.email masked, and the SQL does not"


def test_a_mask_by_a_function_that_only_the_emitter_knows_stands():
    found = witnessed(job(RAW.replace("email", "tokenize(email)"), "spark", columns=says("email", HASH)))
    assert (sources(found), found.warnings) == (["#people.email"], ())


def test_a_copy_that_the_sql_masks_stays_a_copy():
    found = witnessed(job(HASHED, columns=says("email", COPY)))
    assert sources(found) == ["people.email"]
    assert disagreement(found) == "the SQL masks crm.people.email, and the emitter does not"


def test_each_keeps_the_source_that_the_other_lacks():
    found = witnessed(job(RAW, columns=says("name", COPY)))
    assert sources(found) == ["people.email", "people.name"]
    assert [each.rpartition(": ")[2] for each in found.warnings] == [
        "the SQL takes it from crm.people.email, which the emitter leaves out",
        "the emitter takes it from crm.people.name, and the SQL does not",
    ]


def test_an_edge_into_a_struct_need_not_hold_for_each_member():
    out = {"p": "struct", "p.a": "string", "p.b": "string"}
    columns = {"p": [source("crm.people.email", COPY), source("crm.people.name", COPY)]}
    sql = "select {'a': email, 'b': name} as p from crm.people"
    assert witnessed(job(sql, "duckdb", out=out, columns=columns)).warnings == ()


def test_the_lost_argument_of_an_unknown_function_is_added():
    sql = "select id, name || shout(email) as contact from crm.people"
    assert sources(witnessed(job(sql, columns=says("name", COPY)))) == ["people.email", "people.name"]


def test_a_branch_that_cannot_be_followed_makes_an_untyped_column_unknown():
    sent = job(f"{HASHED} union all select * from elsewhere", columns=says("email"))
    assert unknown(lineage([sent])) == set()
    found = witnessed(sent)
    assert (sources(found), unknown(found)) == (["people.email"], {"id", "contact"})


def test_every_text_of_a_run_counts():
    found = witnessed(job(RAW, kind="START", run="r"), job(HASHED, run="r", time=1))
    assert sources(found) == ["people.email"]


def test_a_failed_run_does_not_mask_what_the_last_good_one_wrote():
    assert sources(witnessed(job(RAW), job(HASHED, kind="FAIL", time=1))) == ["people.email"]


def test_superseded_sql_counts_only_with_all_runs():
    events = (job(RAW), job(HASHED, time=1))
    assert sources(witnessed(*events)) == ["#people.email"]
    assert sources(witnessed(*events, all_runs=True)) == ["people.email"]


def test_a_run_without_sql_beside_one_with_it_keeps_the_columns_unknown():
    silent = event("fill", inputs=["crm.people"], outputs=[dataset("mart.out", OUT)], run="b", parent="p")
    found = witnessed(job(HASHED, parent="p"), silent)
    assert (sources(found), unknown(found)) == ([], {"id", "contact"})


def test_deleted_sql_says_nothing():
    later = job(HASHED, run="r", time=1)
    later["job"]["facets"]["sql"] = {"_deleted": True}
    assert unknown(witnessed(job(HASHED, run="r", kind="START"), later)) == {"id", "contact"}


def test_the_order_of_events_does_not_matter():
    events = [job(RAW, kind="START", run="r"), job(HASHED, run="r", time=1), job(HASHED, kind="FAIL", time=2)]
    expected = witnessed(*events).graph
    for seed in range(5):
        assert witnessed(*random.Random(seed).sample(events * 2, 6)).graph == expected


def test_a_servers_graph_gets_its_evidence_from_the_events():
    events = [job("insert into mart.out select id, md5(email) from crm.people", parent="x")]
    # Marquez calls a child `parent.child`, and need not have kept its SQL.
    shown = merge_graphs([lineage(events).graph], [Rename("^fill$", "p.fill")])
    shown = replace(shown, jobs=tuple(replace(each, sql=()) for each in shown.jobs))
    found = lineage_of(events, store="marquez", graph=shown).with_sql()
    assert (sources(found), unknown(found)) == (["#people.email"], set())
    assert [edge.masked for edge in found.stated_index.graph.column_edges] == [True, False]
