"""`lab prove` is tested on the corpus: one edge is taken out of a true graph, or a false one put in."""

import dataclasses
import re

import pytest
from msgspec.structs import replace

from benchmarks.scoreboard.duck import SHAPES
from benchmarks.scoreboard.experiment import evidence_of
from benchmarks.scoreboard.page import PAGE
from benchmarks.scoreboard.reports import report_of_witness
from lab.experiments.proving.effects import columns_of
from lab.experiments.proving.findings import Findings
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, ColumnEdge
from lab.lineage.model.index import Index
from tests.lineage.witness.experiment import Shop

# The page's table of the edges whose loss goes unnoticed.
LIMITS = set(re.findall(r"(?m)^\| `(\w+)` \| `(\w+\.\w+ -> \w+)` \|", PAGE.read_text()))


class Mutant:
    def __init__(self, name):
        self.report, self.evidence = report_of_witness([SHAPES[name]]), evidence_of(name)
        self.edges = self.report.lineage.graph.column_edges

    def verdicts(self, edges, source, target):
        """Return the verdicts on the ways between two columns, in a graph of these edges."""
        nodes = self.report.nodes
        trials = [
            each
            for each in self.evidence.trials
            if nodes[each.place.dataset] == source.dataset and overlaps(each.place.column, source.field)
        ]
        index = Index(replace(self.report.lineage.graph, column_edges=tuple(edges)))
        pairs = Findings(dataclasses.replace(self.evidence, trials=trials), index, nodes).pairs()
        return {
            each.verdict for each in pairs if each.target.field and overlaps(each.target.field, target.field)
        }


@pytest.fixture(scope="module")
def shop():
    return Shop()


def test_a_confirmed_direct_edge_that_is_taken_out_is_missing_or_a_stated_limit():
    unnoticed, tried = set(), set()
    for name in SHAPES:
        mutant = Mutant(name)
        for edge in (each for each in mutant.edges if each.direct):
            if "confirmed" in mutant.verdicts(mutant.edges, edge.source, edge.target):
                tried.add(name)
                rest = [each for each in mutant.edges if each != edge]
                if "missing" not in mutant.verdicts(rest, edge.source, edge.target):
                    table = edge.source.name.removeprefix("shop.")
                    unnoticed.add((name, f"{table}.{edge.source.field} -> {edge.target.field}"))
    assert unnoticed == LIMITS
    # The one moves no value, and in the other a changed value finds no partner.
    assert SHAPES.keys() - tried == {"delete_where_in", "set_intersect"}


@pytest.mark.parametrize("name", SHAPES)
def test_an_edge_between_columns_with_no_influence_is_never_confirmed(shop, name):
    """Which columns have an influence is known from another experiment, which shares no code with this."""
    mutant, shape = Mutant(name), SHAPES[name]
    influences = shop.truth(shape.sql, is_query=shape.is_query).changed
    nodes, [job] = mutant.report.nodes, mutant.report.lineage.graph.jobs
    verdicts = {}
    for table, field in {each.place for each in mutant.evidence.trials}:
        source = Column(nodes[table].namespace, nodes[table].name, field)
        for column in columns_of(mutant.evidence.baseline(name)):
            target = Column(nodes[name].namespace, nodes[name].name, column)
            ends = (f"{'contacts' if table == name else table}.{field}", column)
            if source != target and ends not in influences:
                edges = [*mutant.edges, ColumnEdge(source, target, job.id)]
                verdicts[ends] = mutant.verdicts(edges, source, target)
    assert verdicts
    assert {ends: each for ends, each in verdicts.items() if each != {"unconfirmed"}} == {}
