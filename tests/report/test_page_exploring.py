"""In Chromium, a finding can be shared, and a large graph has no dead ends."""

import struct

import pytest
from playwright.sync_api import expect

from lab.lineage.model.nodes import find_node
from lab.lineage.model.sources import lineage_of
from lab.lineage.questions.walk import Walk
from lab.report.page import texts
from tests.report import graphs

pytestmark = pytest.mark.browser


def test_the_address_holds_the_view_for_reload_and_back(screen, show):
    page = show(graphs.shop())
    screen.find("supplier_summary.revenue")
    assert page.url.endswith("#select=shop.supplier_summary.revenue")
    direct = screen.lit_rows()
    screen.press("i", "c", "+")
    page.wait_for_url("**at=*")
    lit, box = screen.lit_rows(), screen.node("dataset shop.orders").bounding_box()
    page.reload()
    screen.settle()
    assert screen.lit_rows() == lit != direct
    assert screen.node("dataset shop.orders").bounding_box() == pytest.approx(box, abs=2)
    page.go_back()
    page.go_back()
    expect(page.locator(".row.lit")).to_have_count(len(direct))
    page.go_back()
    expect(page.locator(".row.lit")).to_have_count(0)


def test_any_name_survives_the_address_and_an_unknown_one_is_reported(screen, show):
    page = show(graphs.awkward(), address="#select=<b>gone</b>&after=x&at=1,NaN")
    expect(page.locator("#panel")).to_contain_text("The address names “<b>gone</b>”")
    screen.press("c")
    screen.find("job:#35")
    page.reload()
    screen.settle()
    assert page.locator(".node.selected").get_attribute("aria-label") == f"job {graphs.AWKWARD[2]}"
    assert page.locator(".row.column").count() == len(graphs.AWKWARD) + 1


def test_the_lit_path_is_saved_as_a_picture(screen, show):
    page = show(graphs.awkward([*graphs.AWKWARD[:2], "half \ud800"]), address="#select=start.id")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    picture = saved.value.path().read_bytes()
    width, height = struct.unpack(">II", picture[16:24])
    assert (saved.value.suggested_filename, picture[1:4]) == ("lineage-start.id.png", b"PNG")
    assert width > 4 * height
    lit_pixels = page.evaluate(
        """async (bytes) => {
            const image = await createImageBitmap(new Blob([Uint8Array.fromHex(bytes)]));
            const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
            context.drawImage(image, 0, 0);
            const pixels = new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
            return pixels.filter((pixel) => pixel === 0xffb3e9ff).length;
        }""",
        picture.hex(),
    )
    assert lit_pixels > 10_000


def test_search_takes_each_spelling_that_the_commands_take(screen, show):
    page = show(graphs.shop())
    index = lineage_of(graphs.shop(), store="events").index
    for spelling, first in {
        "s3::orders": "ordersdataset in s3://landing",
        "kafka://kafka:9092::orders::price": "orders.pricecolumn in kafka://kafka:9092",
        "http://catalog:8181::shop.orders.price": "shop.orders.pricecolumn in s3://warehouse",
        "SHOP/ORDERS.item": "shop.orders.itemcolumn in s3://warehouse",
        "job:supplier-stats": "supplier-statsjob in lab",
        "dataset:supplier-stats": "supplier-statsdataset in kafka://kafka:9092",
        "lab::ingest-orders": "ingest-ordersjob in lab",
    }.items():
        page.fill("#search", spelling)
        assert page.locator("#matches li").first.text_content() == first
        found = find_node(index, spelling)
        assert first.endswith(f"{found.kind} in {found.namespace}")


def test_a_hub_opens_in_view_and_closes_and_its_lists_have_no_end(screen, show):
    page = show(graphs.hub(100))
    nodes = page.locator("#canvas .node")
    at_first = nodes.count()
    screen.click(page.get_by_label("Show more after hub"))
    assert nodes.count() == at_first + 12
    assert screen.are_in_view(nodes.filter(has_text="hub").or_(nodes.filter(has_text="_011")))
    screen.click(page.get_by_label("Hide what was opened after hub"))
    assert nodes.count() == at_first
    page.fill("#search", "job:read")
    page.get_by_text("and 88 more").click()
    assert page.get_by_role("option").count() == 100
    page.fill("#search", "hub")
    screen.press("Enter")
    readers = page.locator("[data-list=readers] .link")
    page.locator("[data-list=readers]").get_by_text("Show 40 more").click()
    assert readers.count() == 100
    page.get_by_label("Filter 100 readers").press_sequentially("d_099")
    screen.click(readers)
    assert screen.are_in_view(screen.node("job read_099"))


def test_a_tables_path_is_lit_between_open_datasets(screen, show):
    page = show(graphs.shop())
    screen.press("c")
    screen.find("shop.supplier_summary")
    # Two lines for each column of the two tables, and the producer's.
    assert page.locator(".edge.lit").count() == 2 * (6 + 5) + 1
    assert screen.are_in_view(page.locator(".node.lit"))
    assert screen.scale() >= 0.75


def test_a_long_path_is_legible_and_whole_and_is_the_one_of_lab_trace(screen, show):
    events = graphs.warehouse(100)
    page = show(events, address="#select=layer9.table_99.column_3")
    index = lineage_of(events, store="events").index
    walk = Walk(index, find_node(index, "layer9.table_99.column_3"), downstream=False)
    assert page.locator(".upstream .link").all_inner_texts() == list(map(index.column_label, walk.places))
    assert page.locator(".node").count() == 2 * len(walk.places) + 1 > 10
    assert screen.are_in_view(page.locator(".node"))
    assert screen.scale() >= 0.75


def test_the_page_says_that_raw_events_were_left_out(screen, show, monkeypatch):
    monkeypatch.setattr(texts, "CHARACTERS", 100)
    page = show(graphs.troubled())
    expect(page.locator("#panel")).to_contain_text("Left out of the page for size: 13 raw events")
    screen.find("job:sum")
    expect(page.locator("#panel")).to_contain_text("no currency")
    expect(page.locator("#panel")).to_contain_text("Raw events: 0 of 5Left out of the page for size")


def test_beyond_an_unknown_hop_a_path_takes_in_all_that_lab_trace_does(screen, show):
    raw, clean, mart, report = (
        graphs.dataset("db", name, dict.fromkeys(fields, "int"))
        for name, fields in (("raw", "b"), ("clean", "ab"), ("mart", "a"), ("report", "a"))
    )
    events = [
        graphs.event("clean", [raw], [graphs.derived(clean, {"a": [], "b": [graphs.use(raw, "b")]})]),
        graphs.event("mart", [clean], [graphs.derived(mart, {"a": [graphs.use(clean, "a")]})]),
        graphs.event("report", [mart], [report]),
    ]
    page, index = show(events, address="#select=report.a"), lineage_of(events, store="events").index
    walk = Walk(index, find_node(index, "report.a"), downstream=False)
    assert page.locator(".upstream .link").all_inner_texts() == [each.name for each in walk.places]
    assert len(screen.lit_nodes()) == 7
