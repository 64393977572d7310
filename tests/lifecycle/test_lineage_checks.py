from lab.components.marquez.routes import marquez_route
from lab.journal.status import HeldBack, JournalStatus
from lab.lifecycle.lineage_checks import check_column_views, check_journal
from lab.lineage.model.graph import Column, ColumnEdge, Dataset, Edge, Field, Graph, Job, Name
from lab.lineage.model.index import Index

JOB = Name("lab", "job")
PRICE, STORED, REVENUE = (Column("s3://b", f"shop/{name}", "price") for name in ("raw", "orders", "summary"))
GRAPH = Graph(
    jobs=(Job("lab", "job"),),
    datasets=tuple(
        Dataset(each.namespace, each.name, (Field("price"),)) for each in (PRICE, STORED, REVENUE)
    ),
    edges=(Edge(JOB, PRICE.dataset, "input"), Edge(JOB, REVENUE.dataset, "output")),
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
