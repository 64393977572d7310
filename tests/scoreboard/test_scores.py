"""The scores, the page and the command, without a server."""

import shutil

import pytest
from msgspec.structs import replace

from benchmarks.scoreboard import emitters, page
from benchmarks.scoreboard.__main__ import main
from benchmarks.scoreboard.duck import SHAPES
from benchmarks.scoreboard.emitters import EMITTERS
from benchmarks.scoreboard.reports import report_of_witness
from benchmarks.scoreboard.scores import Score, score
from lab.lifecycle.session import load_lab
from lab.lineage.model.sources import Lineage


@pytest.fixture
def copies(tmp_path, monkeypatch):
    for name in ("PAGE", "SCORES"):
        shutil.copy(getattr(page, name), tmp_path / name)
        monkeypatch.setattr(page, name, tmp_path / name)


def without_note(shapes):
    report = report_of_witness(shapes)
    graph = report.lineage.graph
    rest = tuple(each for each in graph.column_edges if each.source.field != "note")
    return report._replace(lineage=Lineage(replace(graph, column_edges=rest)))


def with_other_rows(shapes):
    report = report_of_witness(shapes)
    return report._replace(rows={name: rows[1:] for name, rows in report.rows.items()})


def test_the_witness_has_its_recorded_scores():
    report = report_of_witness(list(SHAPES.values()))
    assert {name: score(name, report) for name in SHAPES} == page.recorded()["witness"]


def test_the_page_shows_a_score_for_every_shape_that_applies():
    board = page.recorded()
    assert page.page(board) == page.PAGE.read_text()
    assert {name: list(scores) for name, scores in board.items()} == {
        name: [shape.name for shape in each.shapes()] for name, each in EMITTERS.items()
    }


@pytest.mark.parametrize("name", [name for name, each in EMITTERS.items() if each.is_own])
def test_our_own_emitters_miss_nothing(name):
    assert {
        shape: each for shape, each in page.recorded()[name].items() if each.missing or each.untested
    } == {}


@pytest.mark.parametrize(
    ("report", "expected", "shown"),
    [
        (report_of_witness, Score(5), ""),
        (
            without_note,
            Score(4, (), ("orders.note -> note",), ("orders.note -> note",)),
            "`orders.note -> note` †",
        ),
        (with_other_rows, Score(untested="its rows differ from DuckDB's"), "untested, as its rows differ"),
    ],
)
def test_a_lost_edge_or_other_rows_fail_the_command_and_show_on_the_page(
    copies, monkeypatch, report, expected, shown
):
    board = page.recorded()
    monkeypatch.setattr(emitters, "report_of_witness", report)
    assert main(["--emitters", "witness", "--shapes", "star"]) == bool(shown)
    assert page.recorded() == board | {"witness": board["witness"] | {"star": expected}}
    assert (f"- `witness`: {shown}" in page.PAGE.read_text()) == bool(shown)


def test_the_labs_that_it_writes_are_valid(tmp_path):
    assert main(["--write", str(tmp_path)]) == 0
    labs = {each.parent.name: load_lab(each) for each in tmp_path.glob("*/lab.yaml")}
    assert labs.keys() == EMITTERS.keys() - {"witness"}
    for name, lab in labs.items():
        assert lab.file.datasets.keys() > {shape.name for shape in EMITTERS[name].shapes()}


@pytest.mark.parametrize(
    "arguments", ["--shapes stra", "--emitters dbt --shapes merge_star", "--emitters witness --write out"]
)
def test_a_choice_that_leaves_nothing_to_do_is_refused(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
