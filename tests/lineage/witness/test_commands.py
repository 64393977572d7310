"""`--sql` and `sql: true`, as users meet them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.lineage.making import source
from tests.lineage.witness.jobs import TABLES, job

CASES = Path(__file__).resolve().parents[4] / "shared" / "cases"
MARK = "derived from SQL"
HASHED = "insert into mart.out select id, md5(email) from crm.people where name > ''"
RAW = HASHED.replace("md5(email)", "email")
CONTRACT = """
version: 1
datasets:
  people: {namespace: db, name: crm.people}
  leads: {namespace: db, name: crm.leads}
  out: {namespace: db, name: mart.out}
jobs:
  fill: {inputs: [people, leads], outputs: [out]}
private:
  leads.email: {allowed_in: []}
"""


@pytest.fixture
def cases():
    if not CASES.is_dir():
        pytest.skip("the captured events are not in ../shared/cases")
    return CASES


def check(ran, name):
    (found,) = (each for each in ran.json["checks"] if each["name"] == f"lineage.{name}")
    return found["status"], found["detail"]


def test_a_dropped_hash_fails_the_diff_of_real_dbt_events(cli, cases):
    pair = (cases / "dbt-before.jsonl", cases / "dbt-sql-changed.jsonl")
    assert cli("diff", *pair).code == 0
    ran = cli("diff", *pair, "--sql", "--json")
    (change,) = (each for each in ran.json["changes"] if each["kind"] == "transformation")
    assert ran.code == 1
    assert "stg_customers.email_hash <- shop.main.raw_customers.email" in change["description"]
    assert "no longer masked" in change["description"]


def test_the_leak_of_a_real_merge_has_its_path(cli, cases):
    files = ("--from", cases / "spark-merge-leak.json", "--contract", cases / "spark-merge-leak.yaml")
    assert check(cli("verify", *files, "--sql", "--json"), "private.shop_customers.email") == (
        "failed",
        "unmasked values reach shop_enriched: shop_customers.email"
        f" -> [enrich.replace_data.lake_shop_enriched, {MARK}] -> shop_enriched.email_hash",
    )


def test_the_real_merge_passes_once_it_hashes(cli, cases, save):
    events = (cases / "spark-merge-leak.json").read_text().replace("c.email AS", "sha2(c.email, 256) AS")
    files = ("--from", save(events), "--contract", cases / "spark-merge-leak.yaml", "--json")
    assert check(cli("verify", *files), "private.shop_customers.email")[0] == "failed"
    assert check(cli("verify", *files, "--sql"), "private.shop_customers.email")[0] == "passed"


def test_the_branch_that_dbt_leaves_out_of_a_union_is_a_leak(cli, save):
    sql = (
        "with more as (select id, email from crm.leads)"
        " select l.id, name as contact from crm.people join (select id from crm.leads) l using (id)"
        " union all select * from more"
    )
    columns = {"id": [source("crm.leads.id")], "contact": [source("crm.people.name")]}
    events = save([job(sql, "duckdb", columns=columns)])
    assert cli("verify", "--from", events, "--contract", save(CONTRACT, "plain.yaml")).code == 0
    ran = cli("verify", "--from", events, "--contract", save(f"{CONTRACT}sql: true\n", "sql.yaml"), "--json")
    assert check(ran, "private.leads.email") == (
        "failed",
        f"unmasked values reach out: leads.email -> [fill, {MARK}] -> out.contact",
    )
    for told in (
        ran.err,
        check(ran, "sql")[1],
        cli("diff", events, events, "--sql", "--format", "markdown").out,
    ):
        assert "the SQL takes it from crm.leads.email, which the emitter leaves out" in told
    assert "which the emitter leaves out" in cli("graph", "--from", events, "--sql", "--format", "html").out


@pytest.mark.parametrize(
    "command",
    [
        ("graph",),
        ("trace", "mart.out.contact"),
        ("impact", "crm.people.name"),
        ("impact", "crm.people"),
        *(("graph", "--format", form) for form in ("svg", "mermaid", "dot")),
        *(("graph", "--format", form, "--level", "column") for form in ("svg", "mermaid", "dot")),
    ],
    ids=" ".join,
)
def test_each_output_marks_derived_edges(cli, save, command):
    events = save([job(HASHED)])
    assert MARK in cli(*command, "--from", events, "--sql").out
    assert "derived" not in cli(*command, "--from", events).out


def test_the_page_marks_derived_edges(cli, save):
    page = cli("graph", "--from", save([job(HASHED)]), "--sql", "--format", "html").out
    assert f"masked, {MARK}" in page


def test_a_saved_graph_keeps_what_was_derived(cli, save):
    events = save([job(HASHED), job("select * from crm.seed", name="copy", target="mart.copy")])
    assert "derived" not in cli("graph", "--from", events, "--json").out
    ran = cli("graph", "--from", events, "--sql", "--json")
    assert {each["derived"] for edge in ran.json["column_edges"] for each in edge["transformations"]} == {
        True
    }
    saved = save(ran.out, "saved.json")
    for more in ((), ("--sql",)):
        assert cli("graph", "--from", saved, "--json", *more).json == ran.json
    assert cli("diff", saved, events, "--sql", "--fail-on", "any").code == 0
    assert "Compare them with --sql" in cli("diff", saved, events).err


def test_a_graph_saved_without_it_has_no_order_of_columns(cli, save):
    saved = save(cli("graph", "--from", save([job(HASHED)]), "--json").out, "saved.json")
    assert cli("trace", "mart.out.contact", "--from", saved, "--sql", "--json").json["unknown"]


def test_a_snapshot_holds_the_mask_and_says_where_it_is_from(cli, save):
    events = save([job(HASHED)])
    text = cli("snapshot", "--from", events, "--sql").out
    assert "\nsql: true\n" in text
    assert "mart_out.contact: {from: [crm_people.email], masked: true}" in text
    assert "derived: [mart_out, mart_out.contact, mart_out.id]" in text
    contract = save(text, "lineage.yaml")
    assert cli("verify", "--from", events).code == 0
    assert "up to date" in cli("snapshot", "--from", events, "--update").err
    assert "not masked: mart_out.contact" in cli("verify", "--from", save([job(RAW)], "raw.jsonl")).out
    contract.write_text(text.replace(", mart_out.id]", "]"))
    assert "extra derived: mart_out.id" in cli("verify", "--from", events).out


def test_why_and_history_take_it_too(cli, save):
    events = save([job(HASHED, reads={"crm.people": TABLES["crm.people"]})])
    assert [cli(name, "mart.out", "--from", events, "--sql").code for name in ("why", "history")] == [0, 0]


@pytest.mark.parametrize("options", [[], ["--sql"]])
def test_sqlglot_is_loaded_only_on_request(save, options):
    command = [sys.executable, "-X", "importtime", "-m", "lab", "snapshot", "--from", save([job(HASHED)])]
    ran = subprocess.run([*command, *options], capture_output=True, text=True, check=True)
    assert ("sqlglot" in ran.stderr) == bool(options)
