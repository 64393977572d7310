"""Marquez's path where no Marquez can be had, on responses recorded from the real server."""

import json

import pytest

from lab.core.errors import InputError, ServiceError
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Column, Name
from lab.lineage.readers.marquez import column_view, read_events, read_graph
from tests.journal.events import KAFKA, repaired
from tests.journal.servers import http_server
from tests.marquez.real import free_port
from tests.marquez.recordings import FOLDER, addresses, read_lines, received, relay, replaying, stated_graph
from tests.marquez.scenarios import SCENARIOS, outline, reach

RECORDINGS = ["demo", "scenarios"]


@pytest.fixture(scope="module")
def scenarios_graph():
    with replaying("scenarios") as url:
        return read_graph(url)


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_relayed_requests_are_those_that_led_to_the_responses(name, tmp_path):
    requests = []

    def collect(method, path, headers, body):
        if method == "GET":
            return 200, {"namespaces": []}
        requests.append(json.loads(body))
        return 201, None

    with http_server(collect) as url:
        relay(received(name), url, tmp_path, addresses(name))
    assert requests == read_lines(FOLDER / name / "requests.jsonl"), (
        f"Only a real Marquez can tell what the new requests do: python -m tests.marquez.record {name}"
    )


@pytest.mark.parametrize("name", RECORDINGS)
def test_both_stores_give_the_same_graph(name):
    with replaying(name) as url:
        graph, stated = read_graph(url), stated_graph(url)
    assert graph.column_edges
    assert graph == stated == fold(repaired(received(name), addresses(name)))


def test_the_graph_has_the_edges_that_marquez_shows_even_where_they_are_outdated():
    with replaying("direct") as url:
        assert "b_extra > b" in outline(read_graph(url), {"b"})[1]


def test_private_misses_nothing_in_a_marquez_that_was_fed_directly():
    with replaying("direct") as url:
        shown, stated = reach(read_graph(url)), reach(stated_graph(url))
    assert stated == reach(fold(received("direct")))
    erased = (Column(KAFKA, "a_in", "id"), Name(KAFKA, "a_out"))
    assert erased in stated - shown


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_ends_in_its_graph(name, scenarios_graph):
    scenario = SCENARIOS[name]
    assert outline(scenarios_graph, scenario.states) == (scenario.states, scenario.edges, scenario.columns)


def test_the_demo_reads_back_whole():
    price = Column(KAFKA, "orders", "price")
    lake_price = Column("s3://warehouse", "shop/orders", "price")
    revenue = Column("s3://warehouse", "shop/supplier_summary", "revenue")
    with replaying("demo") as url:
        graph, view = read_graph(url), column_view(url, revenue.dataset)
    assert (len({edge.job for edge in graph.edges}), len(graph.datasets), len(graph.edges)) == (5, 6, 10)
    assert {(price, lake_price), (lake_price, revenue)} <= view


def test_the_column_view_walks_through_a_dataset_whose_types_were_spelled_in_two_ways():
    with replaying("scenarios") as url:
        assert column_view(url, Name(KAFKA, "f_sum")) == {
            (Column(KAFKA, "f_orders", "price"), Column(KAFKA, "f_lake", "price")),
            (Column(KAFKA, "f_lake", "price"), Column(KAFKA, "f_sum", "revenue")),
        }


def test_events_read_back_are_the_relayed_run_events():
    sent = [each for each in read_lines(FOLDER / "scenarios" / "requests.jsonl") if "run" in each]
    with replaying("scenarios") as url:
        listed = list(read_events(url))
    assert sorted((each["run"]["runId"], each["eventType"]) for each in listed) == sorted(
        (each["run"]["runId"], each["eventType"]) for each in sent
    )


@pytest.mark.parametrize("suffix", ["/", "/api/v1", "/api/v1/lineage"])
def test_the_url_may_be_the_one_that_an_emitter_is_given(suffix, scenarios_graph):
    with replaying("scenarios") as url:
        assert read_graph(url + suffix) == scenarios_graph


def test_the_key_is_sent_and_a_refusal_names_its_setting():
    keys = []

    def refuse(method, path, headers, body):
        keys.append(headers["Authorization"])
        return 401, None

    with http_server(refuse) as url, pytest.raises(ServiceError, match="OPENLINEAGE_API_KEY"):
        read_graph(url, api_key="secret\n")
    assert keys == ["Bearer secret"]


def test_another_kind_of_server_is_named():
    with (
        http_server(lambda *request: (200, "<html>")) as url,
        pytest.raises(InputError, match="as Marquez does"),
    ):
        read_graph(url)


def test_an_absent_server_is_named_without_its_password():
    with pytest.raises(ServiceError, match="does not answer") as raised:
        read_graph(f"http://me:secret@127.0.0.1:{free_port()}")
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("url", ["localhost:5000", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_what_is_no_url_is_bad_input(url):
    with pytest.raises(InputError, match="not the URL of a Marquez"):
        read_graph(url)
