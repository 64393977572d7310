"""Marks tie what `lab why` finds, or what `lab diff` reports, to the nodes, columns and edges of a page."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lab.lineage.contracts.contract import Contract
from lab.lineage.contracts.matching import Matching
from lab.lineage.model.graph import Column, ColumnEdge, Name
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.causes.findings import Finding, Kind
from lab.lineage.questions.causes.survey import Survey
from lab.report.picture import Node

# About a second of walking.
WHY_STEPS = 20_000

_WORDS: dict[Kind, str] = {
    "failed_run": "failed",
    "failed_assertion": "failed",
    "stopped_run": "stopped",
    "dropped": "dropped",
    "silent_run": "stale",
    "stale": "stale",
    "schema_change": "changed",
    "sql_change": "changed",
    "row_count": "changed",
    "duration": "changed",
}


class Remark(NamedTuple):
    node: Node
    mark: str
    summary: str
    evidence: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    # Of a diff: what happened to the part of the node that has changed.
    verb: str = ""


@dataclass
class Marks:
    """`why` has None for a dataset that was not diagnosed, and lacks one that is known to have no cause."""

    remarks: list[Remark] = field(default_factory=list)
    why: dict[Name, list[Remark] | None] = field(default_factory=dict)
    columns: dict[Column, str] = field(default_factory=dict)
    links: dict[tuple[Node, ...], str] = field(default_factory=dict)
    flows: dict[ColumnEdge, str] = field(default_factory=dict)


def trouble_marks(lineage: Lineage, contract: Contract | None) -> Marks:
    marks = Marks()
    if lineage.timeline:
        survey = Survey(lineage, Matching(contract, lineage.index).fresh_within_s if contract else {})
        marks.remarks = [_remark(each) for each in survey.findings]
        marks.why = dict.fromkeys(survey.affected)
        for name, diagnosis in survey.diagnoses(WHY_STEPS):
            marks.why[name] = [_remark(each) for each in diagnosis.findings]
    # A job that writes nothing is the cause of no dataset's trouble, and has failed all the same.
    explained = {each.node for each in marks.remarks if each.mark == "failed"}
    for job in lineage.graph.jobs:
        if job.state == "FAILED" and (node := Node("job", job.id)) not in explained:
            marks.remarks.append(Remark(node, "failed", f"{lineage.index.job_label(job.id)} failed"))
    return marks


def _remark(finding: Finding) -> Remark:
    node = Node("job" if finding.node.kind == "job" else "dataset", finding.node.id)
    mark = "warning" if finding.weight == "warning" else _WORDS[finding.kind]
    return Remark(node, mark, finding.summary, finding.evidence, finding.owners)
