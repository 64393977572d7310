import pytest
from msgspec.structs import replace

from lab.components.marquez.column_view import check_column_views
from lab.components.marquez.routes import marquez_route
from lab.journal.status import HeldBack, JournalStatus
from lab.lifecycle.lineage import RunningLineage
from lab.lifecycle.lineage_checks import check_journal, check_lineage
from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Edge, Field, Graph, Job, Name
from lab.lineage.model.index import Index
from tests.journal.events import KAFKA, event
from tests.journal.servers import journal_at
from tests.marquez.recordings import replaying

JOB = Name("lab", "job")
PRICE, STORED, REVENUE = (Column("s3://b", f"shop/{name}", "price") for name in ("raw", "orders", "summary"))
GRAPH = Graph(
    jobs=(Job("lab", "job", "COMPLETED"),),
    datasets=tuple(
        Dataset(each.namespace, each.name, (Field("price"),)) for each in (PRICE, STORED, REVENUE)
    ),
    edges=(
        Edge(JOB, PRICE.dataset, "input"),
        Edge(JOB, STORED.dataset, "input"),
        Edge(JOB, REVENUE.dataset, "output"),
    ),
    column_edges=(ColumnEdge(PRICE, STORED, JOB), ColumnEdge(STORED, REVENUE, JOB)),
)


def test_a_column_view_that_leads_all_the_way_back_passes():
    assert (
        check_column_views(GRAPH, {REVENUE.dataset: {(PRICE, STORED), (STORED, REVENUE)}}).status == "passed"
    )


def test_a_column_view_that_loses_its_second_hop_fails_and_names_it():
    check = check_column_views(GRAPH, {REVENUE.dataset: {(STORED, REVENUE)}})
    assert check.status == "failed"
    assert check.detail == "the column view of shop/summary lacks shop/raw.price -> shop/orders.price"


def test_a_column_view_need_not_show_what_only_a_job_event_states():
    graph = replace(GRAPH, jobs=(Job("lab", "job"),))
    assert check_column_views(graph, {REVENUE.dataset: set()}).status == "skipped"


def check_in_recorded_marquez(name, events, contract, tmp_path):
    """Check a lab whose journal holds `events`, and whose Marquez is the recording."""
    (tmp_path / "lineage.yaml").write_text(contract)
    with journal_at(tmp_path / "journal.db") as journal, replaying(name) as url:
        for each in events:
            journal.post(each)
        running = RunningLineage("marquez", "lab", None, journal, url, None)
        checks, _ = check_lineage(running, load_contract(tmp_path / "lineage.yaml"))
    return {check.name: check for check in checks}


def test_a_rename_leaves_the_column_views_checked(tmp_path):
    contract = "version: 1\njobs: {f_spark: {}}\n"
    plain, renamed = (
        check_in_recorded_marquez("scenarios", [], contract + rule, tmp_path)["lineage.column_view"]
        for rule in ("", "rename: [{match: f_sum, to: sums}]\n")
    )
    assert plain.status == "passed"
    assert renamed == plain


@pytest.mark.parametrize("is_ours", [True, False])
def test_private_follows_the_journal_s_jobs_and_the_others_in_its_marquez(is_ours, tmp_path):
    # Marquez also shows this job's way from f_lake to f_sum.
    own_run = event("COMPLETE", "f_spark" if is_ours else "another", "1")
    contract = f"""
version: 1
datasets: {{lake: {{namespace: "{KAFKA}", name: f_lake}}}}
jobs: {{f_ingest: {{}}}}
private: {{lake.price: {{allowed_in: []}}}}
"""
    checks = check_in_recorded_marquez("scenarios", [own_run], contract, tmp_path)
    assert checks["lineage.private.lake.price"].status == ("passed" if is_ours else "failed")


def test_repairs_are_listed_and_are_no_failure():
    check = check_journal(JournalStatus(3, 0, None, [], {"mapped-address": 2}))
    assert (check.status, check.detail) == ("passed", "3 events, none held back; repairs: mapped-address 2")


def test_a_held_back_event_fails_with_its_reason():
    check = check_journal(JournalStatus(3, 0, None, [HeldBack(2, "job", "an empty namespace")], {}))
    assert (check.status, check.detail) == ("failed", "event 2 of job is held back: an empty namespace")


def test_a_stuck_relay_fails():
    assert check_journal(JournalStatus(3, 2, "connection refused", [], {})).status == "failed"


def test_links_into_marquez():
    index = Index(GRAPH)
    assert marquez_route(index, None) == "/lineage/dataset/s3%3A%2F%2Fb/shop%2Fraw?depth=10&isFull=true"
    assert marquez_route(index, "job") == "/lineage/job/lab/job?depth=10&isFull=true"
    assert marquez_route(index, "shop/summary.price").startswith(
        "/datasets/column-level/s3%3A%2F%2Fb/shop%2Fsummary?column=datasetField%3As3%3A%2F%2Fb%3Ashop%2Fsummary%3Aprice"
    )
