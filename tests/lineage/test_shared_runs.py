"""The inputs in ../shared/cases that concern runs and the spec's facets, through the commands."""

from pathlib import Path

import pytest

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the cases are not in ../shared/cases")


@pytest.fixture
def ask(cli):
    def run(cases, *arguments):
        return cli(
            *arguments, *(word for case in cases.split() for word in ("--from", CASES / f"{case}.jsonl"))
        )

    return run


@pytest.fixture
def graph(ask):
    return lambda case: ask(case, "graph", "--format", "json").json


def names(nodes):
    return [node["name"] for node in nodes]


ORDER_FACTS = "shop.main.shop.order_facts.build.run failed"


@pytest.mark.parametrize(
    ("cases", "dataset", "first"),
    [
        ("dropped-table", "shop.stock_report", ["shop.stock was dropped"]),
        ("no-inputs-only-columns", "mart.mailing", ["fill failed"]),
        ("failed-run-without-outputs", "shop.report", ["total failed"]),
        ("mapped-task-failure", "mart.north", ["nightly.load_region failed"]),
        ("mapped-task-failure", "mart.south", []),
        ("parent-failed-child-open", "shop.cart_totals", ["nightly failed"]),
        ("job-per-query", "shop.cart_totals", []),
        ("micro-batch", "lake.clicks", []),
        (
            "dbt-two-tests-one-name",
            "shop.cart_totals",
            ["shop.cart_totals.id failed the assertion relationships"],
        ),
        ("dbt-warn", "shop.cart_totals", ["shop.cart_totals.id failed the assertion unique"]),
        ("dbt-model-failed", "shop.main.revenue", [ORDER_FACTS]),
        ("dbt-before dbt-model-failed", "shop.main.revenue", [ORDER_FACTS]),
        ("five-runs", "dashboard", ["build_revenue failed"]),
    ],
)
def test_the_first_cause(ask, cases, dataset, first):
    assert [each["summary"] for each in ask(cases, "why", dataset, "--json").json["causes"]][:1] == first


def test_the_evidence(ask):
    assert "out of memory" in ask("parent-failed-child-open", "why", "shop.cart_totals").out
    assert "not_null (severity: warn)" in ask("dbt-warn", "why", "shop.cart_totals").out
    assert len(ask("five-runs", "why", "dashboard", "--json").json["causes"]) == 6


@pytest.mark.parametrize(
    ("case", "states"),
    [
        ("mapped-task-failure", {"nightly.load_region": "FAILED"}),
        ("parent-failed-child-open", {"nightly": "FAILED", "nightly.total": "FAILED", "other": "COMPLETED"}),
        ("micro-batch", {"clicks": "RUNNING", "clicks.write": "RUNNING", "producer": "COMPLETED"}),
        ("start-under-other-name", {"totals": "COMPLETED", "totals.insert": "COMPLETED"}),
    ],
)
def test_states(graph, case, states):
    assert {job["name"]: job["state"] for job in graph(case)["jobs"]} == states


@pytest.mark.parametrize("case", ["renamed-table", "view-dataset-event", "quoted-columns"])
def test_a_private_column_is_followed_to_the_mailing(ask, case):
    checks = ask(case, "verify", "--contract", CASES / f"{case}.yaml", "--json").json["checks"]
    (failed,) = [check for check in checks if check["status"] != "passed"]
    assert failed["name"].startswith("lineage.private.")
    assert "mart_mailing.email" in failed["detail"]


def test_a_drop_is_no_write(ask):
    assert ask("dropped-table", "verify", "--contract", CASES / "dropped-table.yaml").code == 1
    past = ask("dropped-table", "history", "shop.stock", "--json").json
    assert (names(run["job"] for run in past["runs"]), past["changes"][0]["kind"]) == (["load"], "lifecycle")


def test_edges_and_datasets(ask, graph):
    assert len(graph("failed-run-without-outputs")["edges"]) == 4
    assert len(graph("job-event-after-run")["column_edges"]) == 1
    assert names(graph("complete-snapshot")["datasets"]) == ["new", "t"]
    assert {"shop.cart_totals", "shop.other"} < set(names(graph("deleted-symlink")["datasets"]))
    assert {
        edge[end]["field"] for edge in graph("column-case")["column_edges"] for end in ("from", "to")
    } == {"EMAIL"}
    reached = ask("explicit-lineage", "impact", "a.people", "--json").json
    assert (names(reached["datasets"]), len(reached["column_edges"])) == (["a.people", "b.people"], 1)
    assert len(ask("start-under-other-name", "history", "totals", "--json").json["runs"]) == 1


@pytest.mark.parametrize("case", ["airflow-dag", "dbt-before", "debezium"])
def test_real_emitters_give_no_warning_of_facets(graph, case):
    assert graph(case)["warnings"] == []
