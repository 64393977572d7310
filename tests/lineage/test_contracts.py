import json
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from lab.lineage.contracts.contract import contract_schema, load_contract
from lab.lineage.contracts.verification import check_contract
from tests.lineage.making import (
    COPY,
    HASH,
    HOUR,
    at,
    dataset,
    event,
    ingest,
    lineage,
    produce,
    shop,
    source,
    summarise,
)

CONTRACT = """\
# The shop's pipelines.
version: 1
exact: true
datasets:
  orders: {namespace: db, name: orders}
  lake: {namespace: "s3://*", name: shop/orders, fields: {price: "decimal(10,2)"}}
  summary: {namespace: db, name: summary}
jobs:
  produce: {outputs: [orders]}
  ingest:
    state: RUNNING  # it never ends
    inputs: [orders]
    outputs: [lake]
    columns:
      lake.price: [orders.price]
      lake.customer: {from: [orders.email], masked: true}
    indirect: [orders.price]
  summ*:
    namespace: lab
    state: [COMPLETED, RUNNING]
    inputs: [lake]
    outputs: [summary]
private:
  orders.email: {allowed_in: []}
"""
SCHEMA = Path(__file__).resolve().parents[2] / "docs" / "schemas" / "contract.json"


@pytest.fixture
def failures(save):
    def check(events, *edits, **options):
        text = CONTRACT
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        checks = check_contract(load_contract(save(text, "lineage.yaml")), lineage(events, **options))
        return {each.name.removeprefix("lineage."): each.detail for each in checks if each.status == "failed"}

    return check


def test_the_shop_passes_and_the_store_is_named(save, cli):
    save(CONTRACT, "lineage.yaml")
    verdict = cli("verify", "--from", save(shop()), "--json").json
    assert (verdict["version"], verdict["ok"], verdict["lineage"]) == (1, True, "events")
    assert [check["name"].removeprefix("lineage.") for check in verdict["checks"]] == [
        *("dataset.orders", "dataset.lake", "dataset.summary", "identity", "job.produce"),
        *(
            "job.ingest",
            "state.ingest",
            "columns.ingest",
            "job.summ*",
            "state.summ*",
            "exact",
            "private.orders.email",
        ),
    ]


@pytest.mark.parametrize(
    ("old", "new", "check", "detail"),
    [
        ("inputs: [lake]", "inputs: [lake, orders]", "job.summ*", "missing input: orders"),
        ("inputs: [lake]", "inputs: []", "job.summ*", "extra input: lake"),
        ("{outputs: [orders]}", "{}", "job.produce", "extra output: orders"),
        (
            "price: [orders.price]",
            "price: [orders.price, orders.email]",
            "columns.ingest",
            "missing column edge: lake.price <- orders.email",
        ),
        (
            "price: [orders.price]",
            "price: []",
            "columns.ingest",
            "extra column edge: lake.price <- orders.price",
        ),
        ("lake.price: [orders.price]", "lake.cost: []", "columns.ingest", "missing column: lake.cost"),
        (
            "masked: true",
            "masked: false",
            "columns.ingest",
            "unexpectedly masked: lake.customer <- orders.email",
        ),
        ("indirect: [orders.price]", "indirect: []", "columns.ingest", "extra indirect input: orders.price"),
        ("decimal(10,2)", "double", "dataset.lake", "wrong type: lake.price is DECIMAL(10, 2), not double"),
        ("{price:", "{cost:", "dataset.lake", "missing field: lake.cost; it has customer, price, supplier"),
        (
            "  produce: {outputs: [orders]}\n",
            "",
            "exact",
            "extra job: lab::produce, which reads none and writes orders",
        ),
        (
            "orders.email: {",
            "orders.emial: {",
            "private.orders.emial",
            "missing column: orders.emial; the closest: email",
        ),
    ],
)
def test_one_difference_fails_one_check_that_names_it(failures, old, new, check, detail):
    assert failures(shop(), old, new) == {check: detail}


def test_a_dropped_filter_a_wrong_state_and_a_missing_job_are_named(failures):
    assert failures(shop(filtered=False)) == {"columns.ingest": "missing indirect input: orders.price"}
    assert failures(shop(kind="FAIL", error="boom\n at X")) == {
        "state.ingest": "wrong state: ingest is FAILED, not RUNNING\nboom"
    }
    assert (
        failures(shop(), "produce:", "make:")["job.make"]
        == "missing job: nothing matches make; it may now be lab::produce"
    )
    assert "nothing matches db::summary" in failures(shop()[:2])["dataset.summary"]


def test_a_missing_dataset_or_schema_is_reported_once(failures):
    assert list(failures(shop(), "name: orders}", "name: gone}")) == [
        "dataset.orders",
        "job.produce",
        "job.ingest",
        "private.orders.email",
    ]
    bare = [event("produce", outputs=["s3://warehouse::shop/orders"])]
    assert failures(bare)["dataset.lake"] == "missing fields: no emitter reports a schema for lake"


def test_a_job_pattern_must_match_one_job(failures):
    assert "matches 2" in failures([*shop(), event("summon")])["job.summ*"]


def test_exact_spares_other_namespaces_and_jobs_without_datasets(failures):
    assert failures([*shop(), event("theirs::job", inputs=["summary"]), event("parent")]) == {}


def test_a_dataset_split_in_two_is_explained_with_the_emitter_to_fix(failures):
    stray = event("summarise", time=30, inputs=["s3a://warehouse::shop/orders"], outputs=["summary"])
    assert failures([*shop(), stray]) == {
        "identity": "s3://warehouse::shop/orders and s3a://warehouse::shop/orders "
        "look like one dataset split in two: "
        "s3 and s3a reach the same store. Fix the emitter of summarise (https://example.com/summarise), "
        "which reports s3a://warehouse::shop/orders: use one scheme.",
        "job.summ*": "missing input: lake\nextra input: s3a://warehouse::shop/orders",
    }
    assert "identity" in failures([*shop(), stray], "s3://*", "s3*")
    assert failures([*shop(), stray], "exact: true", "rename: [{match: '^s3a:', to: 's3:'}]") == {}


def test_a_leak_fails_with_its_path(failures):
    found = failures(shop(hashed=False), "allowed_in: []", "allowed_in: [lake]")
    assert found == {
        "columns.ingest": "not masked: lake.customer <- orders.email",
        "private.orders.email": "unmasked values reach summary: "
        "orders.email -> [ingest] -> lake.customer -> [summarise] -> summary.buyer",
    }


def test_a_hop_with_no_column_lineage_fails_unless_its_output_is_allowed(failures):
    events = [*shop(), event("x::copy", inputs=["orders"], outputs=["backup"])]
    allowed = (
        "jobs:",
        "  backup: {namespace: db, name: backup}\njobs:",
        "allowed_in: []",
        "allowed_in: [backup]",
    )
    assert failures(events)["private.orders.email"].startswith("unknown whether values reach db::backup")
    assert failures(events, *allowed) == {}
    onward = event(
        "x::on", inputs=["backup"], outputs=[dataset("far", columns={"c": [source("backup.any", COPY)]})]
    )
    assert "db::far" in failures([*events, onward], *allowed)["private.orders.email"]


@pytest.mark.parametrize(
    ("reference", "how", "leaks"),
    [
        ("orders.email", [HASH], False),
        ("orders.email", [HASH, COPY], True),
        ("orders.email", [], True),
        ("orders.EMAIL", [COPY], True),
        ("orders.price", [COPY], False),
    ],
)
def test_values_travel_unless_every_direct_transformation_masks(failures, reference, how, leaks):
    out = dataset("out", {"c": "string"}, columns={"c": [source(reference, *how)]})
    copy = event("x::copy", inputs=["orders"], outputs=[out])
    assert bool(failures([*shop(), copy])) == leaks


def test_freshness_counts_completed_runs_and_heartbeats_but_not_failures(save, cli):
    fresh = CONTRACT.replace("name: summary}", "name: summary, fresh_within: 1h}").replace(
        "shop/orders,", "shop/orders, fresh_within: 1h 30m,"
    )
    save(fresh, "lineage.yaml")
    events = save([*shop(), ingest(time=2 * HOUR), summarise("FAIL", 2 * HOUR)])

    def statuses(*options):
        checks = cli("verify", "--from", events, "--json", *options).json["checks"]
        return [check["status"] for check in checks if check["name"].startswith("lineage.fresh.")]

    assert statuses("--at", at(HOUR)) == ["passed", "passed"]
    assert statuses("--at", at(3 * HOUR)) == ["passed", "failed"]
    assert statuses() == ["failed", "failed"]
    cli("graph", "--from", events, "--json", "--output", "saved.json")
    assert cli("verify", "--from", "saved.json").code == 2


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("exact:", "exakt:", 3, "Did you mean 'exact'?"),
        ("inputs: [lake]", "inputs: [lak]", 21, "Did you mean 'lake'?"),
        ("price: [orders.price]", "price: [orders]", 15, "names no column"),
        ("state: RUNNING", "state: running", 11, "Did you mean 'RUNNING'?"),
        ("masked: true", "masked: [orders.price]", 16, "is not in 'from'"),
        ("  summary: {", "  shop.summary: {", 7, "a dot"),
        ("name: summary}", "name: summary, fresh_within: 5}", 7, "not a span of time"),
        ("{allowed_in: []}", "{}", 24, "has no 'allowed_in'"),
        ("exact: true", "rename: [{match: '(', to: x}]", 3, "cannot replace"),
        (CONTRACT, "version: 1\njobs: {}\n", 2, "could not fail"),
    ],
)
def test_a_mistake_in_the_contract_exits_2_with_its_line(save, cli, old, new, line, words):
    save(CONTRACT.replace(old, new), "lineage.yaml")
    ran = cli("verify", "--from", save(shop()))
    assert ran.code == 2
    assert f"lineage.yaml, line {line}: " in ran.err
    assert words in ran.err


def test_no_contract_and_nothing_to_snapshot_are_errors(save, cli):
    assert cli("verify", "--from", save(shop())).code == 2
    assert cli("snapshot", "--from", save([event("idle")])).code == 2


def test_junit_holds_every_check_and_stays_valid_xml(save, cli):
    save(CONTRACT, "lineage.yaml")
    ran = cli(
        "verify", "--from", save([*shop(), event("<x>\x00&", inputs=["summary"])]), "--junit", "out/r.xml"
    )
    suite = ElementTree.parse("out/r.xml").find("testsuite")
    assert (ran.code, suite.get("tests"), suite.get("failures")) == (1, "12", "1")
    assert "lab::<x>\ufffd&" in suite.find("testcase[@name='lineage.exact']/failure").text
    assert ran.out.endswith(
        "Verification failed: 1 failed, 11 passed. Lineage was read from the given events.\n"
    )


@pytest.mark.parametrize("change", [{"hashed": False}, {"filtered": False}, {"price": "DOUBLE"}])
def test_a_snapshot_fails_on_a_dropped_hash_or_filter_until_it_is_updated(save, cli, change):
    save(cli("snapshot", "--from", save(shop())).out, "lineage.yaml")
    changed = save(shop(**change))
    assert cli("verify", "--from", changed).code == 1
    assert cli("snapshot", "--from", changed, "--update").code == 0
    assert cli("verify", "--from", changed).code == 0


def test_an_update_keeps_comments_and_hand_written_rules(save, cli):
    path = save(CONTRACT.replace("\n", "\r\n"), "rules.yaml")
    events = save([*shop(hashed=False), event("report", inputs=["summary"], outputs=["board"])])
    ran = cli("snapshot", "--from", events, "--update", path)
    text, updated = path.read_bytes().decode(), load_contract(path)
    assert "# The shop's pipelines.\r\n" in text
    assert "state: RUNNING  # it never ends" in text
    assert list(updated.jobs) == ["produce", "ingest", "summ*", "report"]
    assert (updated.datasets["lake"].namespace, updated.datasets["lake"].fields["price"]) == (
        "s3://*",
        "decimal(10,2)",
    )
    assert "a rule that was kept still fails: lineage.private.orders.email" in ran.err
    assert "up to date" in cli("snapshot", "--from", events, "--update", "--contract", path).err


def test_an_update_does_not_change_what_an_anchor_shares(save, cli):
    text = (
        "version: 1\ndatasets:\n  a: {namespace: db, name: a}\njobs:\n  j: &both {inputs: [a]}\n  k: *both\n"
    )
    save(text, "lineage.yaml")
    events = save([event("j", inputs=["a", "b"]), event("k", inputs=["a"]), produce()])
    cli("snapshot", "--from", events, "--update")
    assert cli("verify", "--from", events).code == 0


def test_a_snapshot_carries_its_rename_rules(save, cli):
    def day(number):
        return save([event("j", inputs=[f"/in/dt={number}"])])

    cli("snapshot", "--from", day(1), "--rename", r"/dt=\d+", "", "--output", "lineage.yaml")
    assert cli("verify", "--from", day(2)).code == 0


def test_the_published_schema_is_current_and_judges_contracts():
    schema = json.loads(SCHEMA.read_text(encoding="utf-8"))
    assert schema == json.loads(json.dumps(contract_schema())), "docs/contracts.md says how to renew it"
    jsonschema.validate(yaml.safe_load(CONTRACT), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(CONTRACT.replace("inputs:", "input:")), schema)
