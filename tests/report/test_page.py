"""What the page is given, and the live page's routes. test_page_browser.py has what it makes of that."""

import hashlib
import json
import os
import re
from pathlib import Path

import httpx
import pytest

from lab import report
from lab.lineage.contracts.contract import load_contract
from lab.lineage.model.fold import fold
from lab.lineage.model.sources import Lineage, lineage_of
from lab.report.page import page_html, texts
from lab.web.server import Server, Settings
from tests.report import graphs

FRESH = "version: 1\ndatasets: {o: {namespace: '*', name: shop/orders, fresh_within: 1h}}\njobs: {none: {}}\n"


def model_in(page):
    return json.loads(re.search(r'<script id="model" type="application/json">([^<]*)</script>', page)[1])


def model_of(events, contract=None):
    return model_in(page_html(lineage_of(events, store="events"), contract, events=events))


def node(model, title):
    return next(each for each in model["nodes"] if each["title"] == title)


def test_the_layout_library_is_the_published_build_that_the_notice_names():
    build = Path(report.__file__).parent / "assets" / "elkjs" / "elk.bundled.js"
    digest = "b1032b7cfd2a57c54c6f0e8369d7665e19a579954f7cd20a6dae28f1912ea0d7"
    assert hashlib.sha256(build.read_bytes()).hexdigest() == digest
    assert "elkjs 0.13.0" in (Path(__file__).parents[2] / "NOTICE").read_text()


def test_names_cannot_end_the_data_element():
    names = [*graphs.AWKWARD, "half \ud800"]
    assert [
        each["title"] for each in model_of(graphs.awkward(names))["nodes"] if each["kind"] == "job"
    ] == names


def test_private_columns_are_followed_until_they_are_masked():
    def tagged(events):
        nodes = model_of(events, load_contract(graphs.CONTRACT))["nodes"]
        return sorted((name, tag) for each in nodes for name, _, tag in each["columns"] if tag)

    allowed = [("customer_email", "private")] * 2 + [("payload", "private")]
    assert tagged(graphs.shop()) == allowed
    assert tagged(graphs.shop(hashed=False)) == sorted([*allowed, ("customer_hash", "leak")])


def test_heartbeats_do_not_crowd_out_the_start():
    beats = [graphs.event("stream", kind="RUNNING", at_s=second) for second in range(1, 100)]
    model = model_of([*reversed(beats), graphs.event("stream", kind="START")])
    assert [(each["type"], json.loads(each["text"])["eventTime"][14:19]) for each in model["events"]] == [
        ("START", "00:00"),
        ("RUNNING", "01:39"),
    ]
    assert node(model, "stream")["eventCount"] == 100


def test_a_listener_that_only_sends_heartbeats_did_not_capture_the_job():
    start = graphs.event("table", kind="START", engine="FLINK", producer=graphs.BY_HAND)
    beat = graphs.event("table", kind="RUNNING", engine="FLINK", producer=graphs.OFFICIAL + "flink", at_s=1)
    assert node(model_of([start, beat]), "table")["capture"] == "by hand"
    beat["inputs"] = [
        {"namespace": "ns", "name": "in", "facets": {"schema": {"_producer": beat["producer"]}}}
    ]
    assert node(model_of([start, beat]), "table")["capture"] == "listener + by hand"


@pytest.mark.parametrize(
    ("folder", "job", "capture"),
    [
        ("templates/cdc", "lab.marts.marts.revenue.build.run", "dbt artifacts"),
        ("templates/cdc", "enrich-orders", "query plan"),
        ("templates/cdc", "change-orders", "by hand"),
        ("jobs", "ingest-orders", "query plan"),
        ("jobs", "supplier-stats", "listener + by hand"),
    ],
)
def test_only_lineage_that_somebody_declared_is_captured_by_hand(folder, job, capture):
    recording = json.loads((graphs.CONTRACT.parents[1] / folder / "recording.json").read_text())
    assert node(model_of(recording["events"]), job)["capture"] == capture


def test_a_dataset_has_the_events_that_name_it_by_any_alias():
    reader = graphs.event("reader", [{"namespace": "http://catalog:8181", "name": "shop.orders"}], at_s=9)
    model = model_of([*graphs.shop(), reader])
    subjects = [model["events"][place]["subject"] for place in node(model, "shop.orders")["events"]]
    assert subjects == ["ingest-orders", graphs.SPARK_JOB, "reader"]


def test_with_little_room_each_job_keeps_its_newest_event(monkeypatch):
    monkeypatch.setattr(texts, "CHARACTERS", 1400)
    events = [
        graphs.event(job, kind=kind, at_s=at) for job in "ab" for at, kind in enumerate(["START", "FAIL"])
    ]
    assert [(each["subject"], each["type"]) for each in model_of(events)["events"]] == [
        ("a", "FAIL"),
        ("b", "FAIL"),
    ]


def test_a_saved_graph_is_drawn_though_it_cannot_answer_the_contract(tmp_path):
    (tmp_path / "fresh.yaml").write_text(FRESH)
    model = model_in(page_html(Lineage(fold(graphs.shop())), load_contract(tmp_path / "fresh.yaml")))
    assert (model["store"], len(model["links"]), model["checks"]) == ("a saved graph", 10, [])
    assert "fresh_within needs runs" in model["notices"][0]


@pytest.fixture
def live(tmp_path):
    (tmp_path / "lineage.yaml").write_bytes(graphs.CONTRACT.read_bytes())
    settings = Settings(
        tmp_path / "journal.db",
        contract=tmp_path / "lineage.yaml",
        addresses={"127.0.0.1:4000": "kafka:9092"},
    )
    server = Server(settings)
    with server.in_background(), httpx.Client(base_url=server.url, trust_env=False, timeout=30) as client:
        yield client


def test_the_live_model_changes_with_events_and_shows_them_as_received(live):
    etag = live.get("/internal/page").headers["etag"]
    assert live.get("/internal/page", headers={"if-none-match": etag}).status_code == 304
    body = json.dumps(graphs.shop()[0], indent=1).replace("kafka:9092", "127.0.0.1:4000")
    live.post("/api/v1/lineage", content=body).raise_for_status()
    model = live.get("/internal/page", headers={"if-none-match": etag}).json()
    assert model == model_in(live.get("/").text)
    (event,) = model["events"]
    assert (event["text"], len(event["repairs"])) == (body, 1)
    assert (node(model, "orders")["namespace"], node(model, "orders")["events"]) == (graphs.KAFKA, [0])


def test_the_live_page_names_a_held_back_event_and_a_contract_that_was_broken_meanwhile(live, tmp_path):
    live.post("/api/v1/lineage", json=graphs.shop()[0]).raise_for_status()
    assert live.get("/internal/page").json()["checks"]
    live.post("/api/v1/lineage", json=graphs.event("bad", [], [{"namespace": "", "name": "x"}]))
    (tmp_path / "lineage.yaml").write_text("version: 1\njobz: {}\n")
    os.utime(tmp_path / "lineage.yaml", (1, 1))
    model = live.get("/internal/page").json()
    assert (model["checks"], len(model["nodes"])) == ([], 3)
    assert "jobz" in model["notices"][0]
    assert [each[:2] for each in model["heldBack"]] == [[2, "bad"]]
