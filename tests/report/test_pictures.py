"""Mermaid, DOT and SVG."""

import json
import re
import shutil
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.lineage.model.fold import fold
from lab.report.diagram import diagram_of
from lab.report.dot import graph_dot
from lab.report.mermaid import graph_mermaid
from lab.report.svg import graph_svg
from tests.report import graphs

SVG = "{http://www.w3.org/2000/svg}"
SOURCE = graphs.dataset("db", "raw", {"email": "text", "day": "date"})
HASHED = graphs.derived(
    graphs.dataset("db", "safe", {"hash": "text"}),
    {"hash": [graphs.use(SOURCE, "email", "TRANSFORMATION", masking=True)]},
    [graphs.use(SOURCE, "day", "FILTER", kind="INDIRECT")],
)
SMALL = [graphs.event("load", [], [SOURCE]), graphs.event("mask", [SOURCE], [HASHED])]


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def test_mermaid_at_table_level():
    assert graph_mermaid(fold(SMALL)).split("\n  ") == [
        "flowchart LR",
        'n0(["load<br>COMPLETED"])',
        'n1["raw<br>db"]',
        'n2(["mask<br>COMPLETED"])',
        'n3["safe<br>db"]',
        *("n0 --> n1", "n1 --> n2", "n2 --> n3"),
    ]


def test_mermaid_at_column_level():
    assert [line.strip() for line in graph_mermaid(fold(SMALL), "column").splitlines()] == [
        "flowchart LR",
        'n0(["load<br>COMPLETED"])',
        *('subgraph n1["raw (db)"]', 'n1c0["day"]', 'n1c1["email"]', "end"),
        *('subgraph n3["safe (db)"]', 'n3c0["hash"]', 'n3c1["(all rows)"]', "end"),
        "n0 --> n1",
        'n1c0 -.->|"mask<br>filter"| n3c1',
        'n1c1 -->|"mask<br>masked"| n3c0',
    ]


def test_mermaid_names_hold_no_syntax():
    labels = re.findall(r'c0\["([^"]*)"\]', graph_mermaid(fold(graphs.awkward()), "column"))
    assert [
        re.sub(r"#(\d+);", lambda code: chr(int(code[1])), each.replace("#8288;", "")) for each in labels
    ] == [
        "id",
        *graphs.AWKWARD,
    ]
    assert not re.search(r"[<>&*`$\\|\[%{]|__|fa:", "".join(labels))


def test_dot_leads_each_column_through_its_job():
    edges = [line.strip() for line in graph_dot(fold(SMALL), "column").splitlines() if ":e -> " in line]
    assert edges == [
        "n0:title:e -> n1:title:w",
        "n1:r1:e -> n2:r0:w",
        "n2:r0:e -> n3:r0:w",
        "n1:r0:e -> n2:r1:w [style=dashed]",
        "n2:r1:e -> n3:r1:w [style=dashed]",
    ]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_names_as_text():
    dot = graph_dot(fold(graphs.awkward()), "column")
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True).stdout
    assert set(graphs.AWKWARD) <= set(texts(drawn))


def test_svg_names_stay_text_and_what_xml_cannot_hold_is_spelled_out():
    svg = graph_svg(fold(graphs.awkward([*graphs.AWKWARD, "bell\x07\ud800\uffff"])), "column")
    assert {*graphs.AWKWARD, "bell\\x07\\ud800\\uffff"} <= set(texts(svg))
    tags = {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(svg).iter()}
    assert tags == {"svg", "title", "style", "rect", "g", "path", "text"}


def test_columns_follow_their_sources_and_the_parent_job_is_left_out():
    boxes = {
        box.title: box for box in diagram_of(fold(graphs.shop()), "column").boxes if box.title != "orders"
    }
    assert "supplier_summary" not in boxes
    columns = [row.label for row in boxes["shop.supplier_summary"].rows]
    assert columns == ["bid_date", "customer_count", "order_count", "revenue", "supplier", "(all rows)"]


tables = st.lists(st.integers(0, 7), max_size=3, unique=True)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(tables, tables), max_size=7), st.sampled_from(["table", "column"]))
def test_svg_of_any_graph_has_every_arrow_and_no_overlap(jobs, level):
    made = [graphs.dataset("db", f"t{at}", {f"c{n}": "int" for n in range(1 + at * 2)}) for at in range(8)]
    events = [
        graphs.event(
            f"job{number}",
            [made[at] for at in inputs],
            [
                graphs.derived(made[at], {"c0": [graphs.use(made[each], "c0") for each in inputs]})
                for at in outputs
            ],
        )
        for number, (inputs, outputs) in enumerate(jobs)
    ]
    graph = fold(events)
    picture = ElementTree.fromstring(graph_svg(graph, level))
    assert len(picture.findall(f"{SVG}path[@class='head']")) == len(diagram_of(graph, level).arrows)
    boxes = [
        (
            *map(int, re.findall(r"-?\d+", group.get("transform"))),
            int(group[0].get("width")),
            int(group[0].get("height")),
        )
        for group in picture.iter(f"{SVG}g")
    ]
    for x, y, width, height in boxes:
        assert 0 < x < x + width < int(picture.get("width"))
        assert 0 < y < y + height < int(picture.get("height"))
    for (x, y, width, height), (x2, y2, width2, height2) in combinations(boxes, 2):
        assert x + width < x2 or x2 + width2 < x or y + height < y2 or y2 + height2 < y


def test_a_chain_longer_than_the_stack_is_drawn():
    assert "n599" in texts(graph_svg(fold(graphs.awkward([f"n{number}" for number in range(600)]))))


@pytest.fixture
def lab_graph(tmp_path):
    (tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, graphs.shop())))

    def run(*options):
        command = [sys.executable, "-m", "lab", "graph", "--from", "events.jsonl", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.parametrize("draw", [graph_mermaid, graph_dot, graph_svg])
def test_the_command_draws_the_same_picture_in_another_process(lab_graph, draw):
    result = lab_graph("--format", draw.__name__.removeprefix("graph_"), "--level", "column")
    assert (result.stdout, result.stderr) == (draw(fold(graphs.shop()), "column") + "\n", "")


def test_the_command_writes_a_page_with_the_contract_and_the_events(lab_graph, tmp_path):
    assert (
        lab_graph("--format", "html", "--contract", graphs.CONTRACT, "--output", "page.html").returncode == 0
    )
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "lineage.private.orders.customer_email" in page
    assert "urn:lineage-lab:connect-smt" in page


@pytest.mark.parametrize("options", [("--level", "column"), ("--format", "svg", "--contract", "x.yaml")])
def test_an_option_that_would_do_nothing_is_refused(lab_graph, options):
    result = lab_graph(*options)
    assert (result.returncode, result.stdout) == (2, "")
    assert "appl" in result.stderr
