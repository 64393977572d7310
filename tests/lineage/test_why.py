import pytest

from lab.lineage.model.nodes import Node
from lab.lineage.questions.causes import diagnose
from tests.journal.events import repaired
from tests.lineage.making import (
    DAY,
    HOUR,
    ORDERS,
    at,
    dataset,
    dataset_event,
    event,
    ingest,
    lineage,
    produce,
    shop,
    summarise,
)
from tests.marquez.recordings import addresses, received

RENAMED = {"email": "string", "amount": "decimal(10,2)", "supplier": "string"}


def causes(events):
    return [
        (each.kind, each.node.name)
        for each in diagnose(lineage(events), Node("dataset", "db", "summary")).findings
    ]


def quality(time, success):
    results = {"assertions": [{"assertion": "totals", "success": success, "description": "off by 0.01"}]}
    return dataset_event(dataset("catalog::shop.orders", dataQualityAssertions=results), time)


def measured(*counts):
    return [
        dataset_event(dataset("summary", dataQualityMetrics={"rowCount": rows}), 30 + n)
        for n, rows in enumerate(counts)
    ]


def sink():
    return [
        event("sink", "RUNNING", n * 5, ["orders"], [dataset("summary", rows=n)], run="s", streaming=True)
        for n in range(1, 5)
    ]


def daily(days, *, took=60, rows=1000, sql="select a from t where day = '2025-03-0{day}'"):
    return [
        event(
            "load",
            kind,
            day * DAY + offset,
            ["raw"],
            [dataset("summary", rows=rows)],
            run=f"r{day}",
            sql=sql.format(day=day),
        )
        for day in days
        for kind, offset in (("START", 0), ("COMPLETE", took))
    ]


HEALTHY = {
    "first run": shop(),
    "heartbeats go on": [*shop(), *(ingest(time=n * 600) for n in range(1, 9))],
    "restarted": [*shop(), ingest("ABORT", 30), ingest(time=40, run="ingest-2")],
    "a small batch after a large one": [*shop(), produce(30, rows=10), summarise(time=40)],
    "a failure that was mended": [*shop(), summarise("FAIL", 30), summarise(time=40)],
    "an assertion that passes again": [*shop(), quality(30, False), quality(40, True)],
    "an old schema change": [*shop(), produce(30, RENAMED), summarise(time=40), summarise(time=50)],
    "types respelled": [*shop(), ingest(time=30, price="numeric(10,2)")],
    "a table that was loaded again": [*shop(), *measured(990, 990, 990, 5000)],
    "a sink with nothing to report": [produce(), *sink(), event("other", time=HOUR)],
    "dates in SQL": daily(range(1, 6)),
    "a daily job with a newer input": [
        *daily(range(1, 6)),
        event("feed", time=5 * DAY + HOUR, outputs=["raw"]),
    ],
    "a failure elsewhere": [*shop(), event("other", "FAIL", 30, ["orders"], ["aside"])],
    "a cycle": [
        event("a", time=0, inputs=["t"], outputs=["summary"]),
        event("b", time=9, inputs=["summary"], outputs=["t"]),
    ],
}


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_graph_has_no_finding(case):
    assert causes(HEALTHY[case]) == []


STALE = [("stale", "shop/orders"), ("stale", "summary")]
SICK = {
    "failed": ([*shop(), summarise("FAIL", 30)], [("failed_run", "summarise")]),
    "stopped": ([*shop(), ingest("ABORT", 30), produce(40)], [("stopped_run", "ingest"), *STALE]),
    "stopped with a savepoint": (
        [*shop(), ingest("COMPLETE", 30), produce(40)],
        [("stopped_run", "ingest"), *STALE],
    ),
    "the furthest failure first": (
        [*shop(), ingest("FAIL", 30), summarise("FAIL", 40)],
        [("failed_run", "ingest"), ("failed_run", "summarise")],
    ),
    "silent": (
        [*shop(), ingest(time=20), ingest(time=30), event("other", time=HOUR)],
        [("silent_run", "ingest")],
    ),
    "new data behind a stream": ([*shop(), produce(30)], [("stale", "summary")]),
    "schema": ([*shop(), produce(30, RENAMED)], [("schema_change", "orders"), ("stale", "summary")]),
    "an added column comes last": (
        [*shop(), produce(30, {**ORDERS, "note": "string"})],
        [("stale", "summary"), ("schema_change", "orders")],
    ),
    "assertion": ([*shop(), quality(30, False)], [("failed_assertion", "shop/orders")]),
    "sql": ([*daily([1, 2]), *daily([3], sql="select b from t")], [("sql_change", "load")]),
    "rows": ([*daily([1, 2, 3]), *daily([4], rows=12)], [("row_count", "summary")]),
    "a table shrank": ([*shop(), *measured(990, 990, 40)], [("row_count", "summary")]),
    "a table doubled": ([*shop(), *measured(990, 1000, 2020)], [("row_count", "summary")]),
    "a silent sink with input waiting": ([produce(), *sink(), produce(HOUR)], [("silent_run", "sink")]),
    "no rows": ([*daily([1]), *daily([2], rows=0)], [("row_count", "summary")]),
    "duration": ([*daily([1, 2, 3]), *daily([4], took=900)], [("duration", "load")]),
    "overdue": ([*daily([1, 2, 3]), event("other", time=9 * DAY)], [("stale", "summary")]),
}


@pytest.mark.parametrize("case", SICK)
def test_causes_are_found_and_ranked(case):
    events, expected = SICK[case]
    assert causes(events) == expected


def test_nothing_in_the_recorded_demo_has_a_finding():
    demo = lineage(repaired(received("demo"), addresses("demo")))
    nodes = [Node("dataset", each.namespace, each.name) for each in demo.graph.datasets]
    assert [diagnose(demo, node).findings for node in nodes] == [()] * 6


def test_why_shows_the_error_and_the_owner(save, cli):
    assert cli("why", "summary", "--from", save([*shop(), ingest("FAIL", 30, error="Disk full")])).out == (
        "Likely causes for summary, likeliest first (3 jobs and 3 datasets examined):\n\n"
        "1. ingest failed\n"
        "   run ingest-1 ended FAILED at 2025-03-01T00:00:30Z\n"
        "   Disk full\n"
        "   owner: team:lake\n"
    )


def test_a_contract_says_what_stale_means(save, cli):
    contract = (
        "version: 1\ndatasets: {s: {namespace: db, name: summary, fresh_within: 1h}}\njobs: {produce: {}}"
    )
    arguments = ["why", "summary", "--from", save(shop()), "--contract", save(contract, "c.yaml"), "--json"]
    assert cli(*arguments, "--at", at(HOUR)).json["causes"] == []
    assert [each["kind"] for each in cli(*arguments, "--at", at(2 * HOUR)).json["causes"]] == ["stale"]


def test_the_history_of_a_job(save, cli):
    events = save([*daily([1]), *daily([2], took=90, rows=7, sql="select b from t")])
    assert cli("history", "load", "--from", events).out == (
        "load\n\n"
        "STARTED               STATE      TOOK    ROWS   RUN\n"
        "2025-03-02T00:00:00Z  COMPLETED  1m      1,000  r1\n"
        "2025-03-03T00:00:00Z  COMPLETED  1m 30s  7      r2\n\n"
        "Changes\n"
        "2025-03-03T00:00:00Z  SQL of load\n"
        "    - select a from t where day = '2025-03-01'\n"
        "    + select b from t\n"
    )


def test_a_change_that_two_reporters_tell_of_is_listed_once(save, cli):
    declared = [
        dataset_event(dataset("orders", fields), time) for time, fields in ((0, ORDERS), (30, RENAMED))
    ]
    events = save([*shop(), produce(30, RENAMED), *declared])
    assert len(cli("history", "orders", "--from", events, "--json").json["changes"]) == 1


def test_the_history_of_a_column_has_only_its_own_schema_changes(save, cli):
    events = save([*shop(), produce(30, RENAMED, rows=5)])
    past = cli("history", "orders.price", "--from", events, "--json").json
    assert [(run["rows"], run["ended"]) for run in past["runs"]] == [
        (1000, "2025-03-01T00:00:00.000Z"),
        (5, "2025-03-01T00:00:30.000Z"),
    ]
    assert [change["summary"] for change in past["changes"]] == [
        "schema of orders: price removed, amount added"
    ]
    assert cli("history", "orders.email", "--from", events, "--json").json["changes"] == []


def test_a_failure_without_a_message_shows_the_exception_of_its_parent_run():
    frames = '  File "job.py", line 1, in main\n    write()\n' * 8
    error = f"Traceback (most recent call last):\n{frames}ValueError: no number"
    events = [
        event("application", "FAIL", 2, run="application-1", error=error),
        event("write", "FAIL", 1, outputs=["summary"], parent="application-1"),
    ]
    (finding,) = diagnose(lineage(events), Node("dataset", "db", "summary")).findings
    assert finding.evidence[1:] == ("ValueError: no number",)
