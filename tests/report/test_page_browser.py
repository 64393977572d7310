"""The graph page in Chromium, at a projector's 1280x720."""

import json
from itertools import combinations

import httpx
import pytest
from playwright.sync_api import expect

from lab.report.page import page_frame
from lab.testing import Lab
from lab.web.server import Server, Settings
from tests.experiments.commands import await_line, running
from tests.report import graphs

pytestmark = pytest.mark.browser

REVENUE_PATH = ["price", "transformation", "price", "aggregation", "revenue"]


def test_clicking_revenue_lights_the_path_back_to_the_price_and_no_request_leaves(screen, show):
    page = show(graphs.shop(), graphs.CONTRACT)
    summary = screen.node("dataset shop.supplier_summary")
    screen.click(summary.get_by_text("5 columns"))
    screen.click(summary.get_by_role("button", name="revenue"))
    assert screen.lit_rows() == REVENUE_PATH
    assert page.locator(".edge.lit").count() == 4
    assert page.locator(".upstream .link").all_inner_texts() == ["shop.orders.price", "orders.price"]
    assert page.locator("#verdict").inner_text() == "✓ Contract holds"
    assert screen.requests == [page.url.partition("#")[0]]


def test_a_path_goes_downstream_too_and_takes_in_filters_on_request(screen, show):
    page = show(graphs.shop())
    screen.find("shop.orders.supplier")
    assert screen.lit_rows() == ["supplier", "identity", "supplier", "identity", "supplier"]
    assert page.locator(".edge.indirect").count() == 0
    screen.press("i")
    assert {"filter", "group by", "revenue", "customer_email"} <= set(screen.lit_rows())


def test_jobs_show_state_engine_and_capture_and_their_raw_events(screen, show):
    events = graphs.shop()
    events[0]["run"]["facets"] = {"big": {"nanos": 1767225600123456789, "text": "a, {b}: c"}}
    page = show(events)
    expect(screen.node("job archive-orders")).to_contain_text("Kafka Connect · SMT► RUNNING")
    expect(screen.node("job supplier-stats")).to_contain_text("Flink · listener + by hand")
    screen.click(screen.node("job produce-orders").get_by_role("button"))
    page.locator("#panel").get_by_role("button", name="COMPLETE").click()
    assert json.loads(page.locator("#reader pre").inner_text()) == events[0]


def test_a_failed_contract_is_visible_on_the_graph_in_words(screen, show):
    events = graphs.shop(hashed=False)[:-1]
    events[0]["inputs"] = [graphs.dataset("ns", "stray", {})]
    page = show(events, graphs.CONTRACT)
    assert page.locator("#verdict").inner_text() == "✗ Contract: 5 failed"
    expect(screen.node("dataset shop.orders")).to_contain_text("✗ 1 failure")
    expect(screen.node("dataset shop.orders").locator(".tag")).to_have_text("leak")
    expect(screen.node("dataset orders-rejected").locator(".tag")).to_have_text("private")
    expect(screen.node("job supplier_summary.*")).to_contain_text("✗ missing")
    assert sorted(page.locator(".edge text").all_text_contents()) == ["extra", "missing", "missing"]
    screen.click(screen.node("job ingest-orders").get_by_role("button"))
    expect(page.locator("#panel")).to_contain_text("not masked: lake.customer_hash <- orders.customer_email")


@pytest.mark.parametrize("keys", ["", "c", "ci"])
def test_the_demo_fits_with_no_overlap_and_no_cut_label(screen, show, keys):
    page = show(graphs.shop(), graphs.CONTRACT)
    screen.press(*keys)
    stage, *boxes = page.locator("#stage, .node").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect())"
    )
    assert len(boxes) == 11
    for box in boxes:
        assert stage["left"] <= box["left"] < box["right"] <= stage["right"]
        assert stage["top"] <= box["top"] < box["bottom"] <= stage["bottom"]
    for a, b in combinations(boxes, 2):
        assert (
            a["right"] < b["left"]
            or b["right"] < a["left"]
            or a["bottom"] < b["top"]
            or b["bottom"] < a["top"]
        )
    assert page.locator(".title, .row").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")


def test_the_keyboard_alone_is_enough(screen, show):
    page = show(graphs.shop())
    screen.find("shop.supplier_summary")
    screen.press("ArrowDown", "Enter", *["ArrowDown"] * 4, "Enter")
    assert screen.lit_rows() == REVENUE_PATH
    fitted = screen.camera()
    screen.press("+", "Shift+ArrowLeft")
    assert screen.camera() != fitted
    screen.press("0")
    assert screen.camera() == fitted
    screen.press("Escape", "t")
    assert screen.lit_rows() == []
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_dragging_moves_the_view_and_selects_nothing(screen, show):
    page = show(graphs.shop())
    before = screen.node("job ingest-orders").bounding_box()
    page.mouse.move(before["x"] + 20, before["y"] + 20)
    page.mouse.down()
    page.mouse.move(before["x"] + 120, before["y"] + 20, steps=4)
    page.mouse.up()
    assert screen.node("job ingest-orders").bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=1)
    assert page.locator(".node.selected").count() == 0


def test_names_stay_text(screen, show):
    page = show(graphs.awkward())
    screen.press("c")
    assert page.locator(".job strong").all_text_contents() == graphs.AWKWARD
    assert page.locator(".row.column").all_text_contents() == ["id", *graphs.AWKWARD]
    screen.find("onerror")
    assert page.locator("img").count() == 0
    assert screen.requests == [page.url.partition("#")[0]]


def test_cycles_wide_tables_and_nothing_at_all_are_drawn(screen, show):
    table = graphs.dataset("ns", "wide", {f"c{number:03}": "int" for number in range(300)})
    columns = {f"c{number:03}": [] for number in range(299)} | {"c299": [graphs.use(table, "c298")]}
    page = show([graphs.event("merge", [table], [graphs.derived(table, columns)])])
    screen.find("c299")
    assert sorted(screen.lit_rows()) == ["c298", "c299", "identity"]
    screen.click(page.get_by_text("300 columns"))
    screen.click(page.get_by_text("… 282 more"))
    assert page.locator(".row.column").count() == 300
    expect(show([]).locator("#empty")).to_have_text("The graph is empty.")


def test_500_datasets_are_explored_from_one_node(screen, show):
    page = show(graphs.warehouse(500))
    expect(page.locator("#scope")).to_contain_text("of 950 nodes")
    screen.find("layer9.table_499")
    expect(screen.node("dataset layer9.table_499")).to_be_in_viewport()
    shown = page.locator("#canvas .node").count()
    assert shown < 20
    screen.click(page.locator(".beyond.before").first)
    assert page.locator("#canvas .node").count() > shown
    screen.find("table_499.column_3")
    assert set(screen.lit_rows()) == {"column_3", "identity"}
    expect(page.locator(".upstream li").last).to_contain_text("layer0.")


def test_of_very_many_column_edges_only_the_lit_ones_are_drawn(screen, show):
    page = show(graphs.warehouse(100))
    screen.click(page.get_by_role("button", name="Show all"))
    screen.press("c")
    screen.find("table_99.column_3")
    screen.click(page.get_by_role("button", name="Show the rest"))
    expect(page.locator("#scope")).to_contain_text("190 of 190 nodes; column edges only on a lit path")
    assert page.locator(".edge.column").count() == page.locator(".edge.column.lit").count() > 0


def test_the_proof_matrix_in_a_notebook_frame(screen, show, tmp_path):
    def end(name, field):
        return {"namespace": graphs.WAREHOUSE, "name": name, "field": field}

    proof = [
        {"from": end("shop/orders", source), "to": end("shop/supplier_summary", target), "verdict": verdict}
        for source, target, verdict in (
            ("price", "revenue", "confirmed"),
            ("item", "revenue", "missing"),
            ("item", "bid_date", "unconfirmed"),
        )
    ]
    (tmp_path / "proof.json").write_text(json.dumps({"ok": False, "graph_digest": "", "pairs": proof}))
    frame = show(
        graphs.shop(),
        proof=tmp_path / "proof.json",
        wrap=lambda page: f"<meta charset=utf-8>{page_frame(page)}",
    ).frame_locator("iframe")
    expect(frame.locator("#canvas .node")).to_have_count(11)
    expect(frame.locator("thead th")).to_have_text(
        ["from shop.orders", "shop.supplier_summary", "revenue", "bid_date"]
    )
    assert frame.locator("tbody tr").all_text_contents() == ["price✓", "item✗?"]
    frame.get_by_role("group", name="job ingest-orders").click()
    with screen.page.expect_download():
        frame.get_by_role("button", name="Save").click()


def test_the_live_page_follows_events_and_keeps_the_view(screen, tmp_path):
    server = Server(Settings(tmp_path / "journal.db", contract=graphs.CONTRACT))
    page, (*earlier, last) = screen.page, graphs.shop()

    def post(*events):
        for event in events:
            httpx.post(f"{server.url}/api/v1/lineage", json=event, trust_env=False).raise_for_status()

    with server.in_background():
        screen.open(server.url)
        expect(page.locator("#empty")).to_have_text("Waiting for the first event…")
        post(*earlier)
        expect(screen.node("job ingest-orders")).to_contain_text("RUNNING")
        screen.find("shop.orders.price")
        screen.press("+")
        place = screen.node("dataset shop.orders").bounding_box()
        post(last)
        expect(page.locator("#verdict")).to_have_text("✓ Contract holds")
        expect(screen.node(f"job {graphs.SPARK_JOB}")).to_contain_text("COMPLETED")
        assert screen.lit_rows()[:3] == REVENUE_PATH[:3]
        now = screen.node("dataset shop.orders").bounding_box()
        assert (now["x"], now["y"]) == pytest.approx((place["x"], place["y"]), abs=1)
        expect(page.locator(".row[aria-pressed=true]")).to_be_focused()
        post(*(graphs.run("ingest-orders", at, [], [{"namespace": "", "name": "x"}]) for at in range(7)))
        expect(page.locator("#verdict")).to_have_text("✗ 7 held back")
        expect(screen.node("job ingest-orders")).to_contain_text("7 held back")
    expect(page.locator("#connection")).to_have_text("○ Not connected")
    expect(page.locator("#verdict")).to_have_text("? No verdict")
    assert all(url.startswith(server.url) for url in screen.requests)


def test_the_live_page_follows_a_replay(screen, tmp_path):
    page = screen.page
    with (
        Lab(tmp_path / "home") as lab,
        running(lab.home, "replay", "--lineage", "journal", "--step") as replay,
    ):
        url = await_line(replay, "The page is at").split()[-1]
        screen.open(url)
        expect(page.locator("#empty")).to_have_text("Waiting for the first event…")
        replay.communicate(timeout=60)
        expect(page.locator("#verdict")).to_have_text("✓ Contract holds")
        screen.settle()
        screen.find("supplier_summary.revenue")
        assert screen.lit_rows() == REVENUE_PATH
    assert all(each.startswith(url) for each in screen.requests)


def test_a_path_follows_an_unknown_hop_and_marks_it(screen, show):
    people = graphs.dataset("db", "people", {"id": "long", "email": "string"})
    members = graphs.dataset("db", "members", {"id": "long", "contact": "string", "origin": "string"})
    mailing = graphs.dataset("db", "mailing", {"to": "string"})
    columns = {"id": [graphs.use(people, "id")], "origin": []}
    page = show(
        [
            graphs.event("upsert", [people], [graphs.derived(members, columns)]),
            graphs.event(
                "export", [members], [graphs.derived(mailing, {"to": [graphs.use(members, "contact")]})]
            ),
        ]
    )
    assert [screen.node(f"job {job}").locator(".tag.unknown").count() for job in ("upsert", "export")] == [
        1,
        0,
    ]
    screen.find("people.email")
    assert screen.lit_rows() == ["email", "unknown", "contact", "identity", "to"]
    assert page.locator(".edge.unknown.lit").count() == 2
    assert "left out of the column lineage" in page.locator(".downstream").inner_text()
    for column, sources in (("mailing.to", ["members.contact", "people"]), ("members.origin", [])):
        screen.find(column)
        assert page.locator(".upstream .link").all_inner_texts() == sources


def test_a_tables_path_keeps_unrelated_copies_apart_and_a_member_has_its_structs_source(screen, show):
    fields = {"home": "struct", "home.city": "string"}
    a, b = (graphs.dataset("db", name, fields) for name in "ab")
    copies = [
        graphs.derived(
            graphs.dataset("db", f"{each['name']}_copy", fields), {"home": [graphs.use(each, "home")]}
        )
        for each in (a, b)
    ]
    page = show([graphs.event("bulk", [a, b], copies)])
    screen.click(screen.node("dataset a").locator(".title"))
    lit = page.locator(".node.lit").evaluate_all("nodes => nodes.map(node => node.ariaLabel)")
    assert sorted(lit) == ["dataset a", "dataset a_copy", "job bulk"]
    screen.find("b_copy.home.city")
    assert page.locator(".upstream .link").all_inner_texts() == ["b.home"]
