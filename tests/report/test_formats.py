"""The formats of `lab graph`, `diff`, `trace` and `impact`, and how --output picks one."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.lineage.conftest import cli, save  # noqa: F401
from tests.report import graphs

pytestmark = pytest.mark.usefixtures("shop")
REVENUE = ("trace", "shop.supplier_summary.revenue", "--from", "shop.jsonl")
COMMANDS = {
    "graph": ("graph", "--from", "shop.jsonl"),
    "diff": ("diff", "shop.jsonl", "shop.jsonl"),
    "trace": REVENUE,
    "impact": ("impact", "ingest-orders", "--from", "shop.jsonl"),
}


@pytest.fixture
def lab(cli):  # noqa: F811
    return cli


@pytest.fixture
def shop(save):  # noqa: F811
    save(graphs.shop(), "shop.jsonl")
    save(graphs.shop(hashed=False), "leaky.jsonl")
    silent = graphs.event(
        "export",
        [graphs.dataset(graphs.KAFKA, "orders", graphs.ORDER)],
        [graphs.dataset("s3://out", "dump", {"line": "string"})],
    )
    save([*graphs.shop(), silent], "silent.jsonl")


@pytest.mark.parametrize(
    ("command", "file", "form"),
    [
        ("graph", "out.SVG", "svg"),
        ("graph", "out.json", "json"),
        ("graph", "out.md", "text"),
        ("graph", "out", "text"),
        ("diff", "out.md", "markdown"),
        ("diff", "out.html", "html"),
        ("diff", "out.svg", "text"),
        ("trace", "out.mmd", "mermaid"),
        ("trace", "out.json", "json"),
        ("impact", "out.gv", "dot"),
        ("impact", "out.html", "html"),
    ],
)
def test_the_files_ending_picks_the_format(lab, command, file, form):
    assert lab(*COMMANDS[command], "--output", file)[:2] == (0, "")
    assert Path(file).read_text(encoding="utf-8") == lab(*COMMANDS[command], "--format", form).out


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("flags", "same"), [(["--format", "text"], []), (["--json"], ["--format", "json"])])
def test_a_format_that_is_given_wins_over_the_ending(lab, command, flags, same):
    lab(*COMMANDS[command], *flags, "--output", "out.html")
    assert Path("out.html").read_text(encoding="utf-8") == lab(*COMMANDS[command], *same).out


@pytest.mark.parametrize(
    "command", [REVENUE, ("diff", "shop.jsonl", "leaky.jsonl"), ("diff", "leaky.jsonl", "shop.jsonl")]
)
def test_no_source_is_overwritten(lab, command):
    before = Path("shop.jsonl").read_bytes()
    assert lab(*command, "--output", "shop.jsonl").code == 2
    assert Path("shop.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "file"), [("trace", "out.png"), ("graph", "out.PDF"), ("diff", "out.svg")]
)
def test_an_ending_without_a_format_gets_text_and_a_warning(lab, command, file):
    assert "the output is plain text" in lab(*COMMANDS[command], "--output", file).err
    assert Path(file).read_text(encoding="utf-8") == lab(*COMMANDS[command]).out
    assert "plain text" not in lab(*COMMANDS[command], "--output", "out.txt").err


def test_a_columns_picture_holds_its_path_and_no_other(lab):
    texts = {each.text for each in ElementTree.fromstring(lab(*REVENUE, "--format", "svg").out).iter()}
    assert {"price", "revenue", "ingest-orders", "aggregation"} <= texts
    assert not {"customer_count", "archive-orders"} & texts
    assert "ingest-orders" not in lab(*REVENUE, "--depth", "1", "--format", "dot").out


@pytest.mark.parametrize("form", ["svg", "dot", "mermaid"])
@pytest.mark.parametrize("node", ["kafka::orders.price", "kafka::orders"])
def test_a_picture_marks_an_unknown_hop(lab, form, node):
    assert lab("impact", node, "--from", "silent.jsonl", "--format", form).out.count("unknown hop") == 1
    assert "unknown hop" not in lab("impact", node, "--from", "shop.jsonl", "--format", form).out


@pytest.mark.parametrize("form", ["svg", "dot", "mermaid", "html"])
@pytest.mark.parametrize("node", ["produce-orders", "kafka::orders.price"])
def test_an_answer_with_no_hop_still_shows_its_start(lab, form, node):
    drawn = lab("trace", node, "--from", "shop.jsonl", "--format", form)
    assert (drawn.code, node.rpartition(".")[2] in drawn.out) == (0, True)


def test_a_diffs_page_keeps_the_exit_code_and_names_the_change(lab):
    words = ("diff", "shop.jsonl", "leaky.jsonl")
    (change,) = lab(*words, "--json").json["changes"]
    assert lab(*words, "--output", "diff.html").code == 1
    assert change["description"].partition(": ")[2] in Path("diff.html").read_text(encoding="utf-8")
