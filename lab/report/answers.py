"""This module writes the answers of impact, trace, why and history as text and as JSON."""

from collections import Counter
from typing import Any

import msgspec

from lab.lineage.model.gaps import REASONS
from lab.lineage.model.graph import DERIVED, Column, Name, graph_document
from lab.lineage.model.nodes import Node, column_or_dataset_label
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.causes import Diagnosis
from lab.lineage.questions.node_history import NodeHistory
from lab.lineage.questions.steps import EFFECTS
from lab.lineage.questions.walk import Visit, Walk
from lab.lineage.wording import count, listed, moment, span, timestamp
from lab.report.lines import aligned, joined
from lab.report.text import role

_DEEPEST_INDENT = 24


def walk_text(walk: Walk, lineage: Lineage) -> str:
    """Draw a tree in which each line is one job further from the start."""
    start, side = walk.start, "downstream" if walk.downstream else "upstream"
    owners = lineage.job_owners(start.id) if start.kind == "job" else lineage.dataset_owners(start.id)
    lines = [f"{start.label(walk.index)}{_owned_by(owners)}"]
    rows = _Rows(walk)
    waiting = _branches(rows.of(walk.roots), "")
    while waiting:
        row, indent, last = waiting.pop()
        visit = row[0]
        depth = f"({visit.depth}) " if visit.depth > _DEEPEST_INDENT else ""
        lines.append(f"{indent}{'└─' if last else '├─'} {depth}{_row_text(row, walk, lineage)}")
        deeper = "" if visit.depth >= _DEEPEST_INDENT else "   " if last else "│  "
        waiting += _branches(rows.of(visit.children), indent + deeper)
    if not walk.visits:
        return joined([*lines, "", f"Nothing is {side} of it."])
    jobs = [job for job in walk.jobs if start.kind != "job" or job != start.id]
    sizes = [count(len({place.dataset for place in walk.places}), "dataset"), count(len(jobs), "job")]
    if columns := Counter(walk.effects[place] for place in walk.places if place.field):
        effects = ", ".join(f"{columns[effect]} {effect}" for effect in EFFECTS if columns[effect])
        sizes.insert(0, f"{count(columns.total(), 'column')} ({effects})")
    lines.append("")
    if silent := dict.fromkeys(walk.index.job_label(gap.job) for gap in walk.gaps):
        lines.append(f"Unknown hops: {listed(silent)}.")
    return joined([*lines, f"{side.capitalize()}: {', '.join(sizes)}."])


class _Rows:
    """What steers a job is shown once, not under each column, and columns that end alike share a line."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        firsts: dict[tuple[Name, Column | None], Visit] = {}
        for visit in sorted(walk.visits, key=lambda visit: visit.repeated):
            firsts.setdefault((visit.step.job, visit.step.place), visit)
        needed = (each for each in walk.visits if not each.repeated or each.step.effect == "direct")
        self._shown = {*firsts.values(), *(each for each in needed if each.step.place)}

    def of(self, visits: list[Visit]) -> list[list[Visit]]:
        rows: dict[object, list[Visit]] = {}
        for visit in filter(self._shown.__contains__, visits):
            place, key = visit.step.place, object()
            if place and place.field and self._shown.isdisjoint(visit.children):
                key = (visit.step.job, place.dataset, visit.repeated, _effect_text(visit, self._walk))
            rows.setdefault(key, []).append(visit)
        return list(rows.values())


def _branches(rows: list[list[Visit]], indent: str) -> list[tuple[list[Visit], str, bool]]:
    return [(row, indent, row is rows[-1]) for row in reversed(rows)]


def _owned_by(owners: tuple[str, ...]) -> str:
    return f"  owner: {listed(owners)}" if owners else ""


def _row_text(row: list[Visit], walk: Walk, lineage: Lineage) -> str:
    visit = row[0]
    step, index = visit.step, walk.index
    job = index.job_label(step.job)
    if step.place is None:
        is_constant = not walk.downstream and index.sources[step.job]
        mark = _effect_text(visit, walk) if step.gaps else "  [no source]" if is_constant else ""
        verb = "read" if walk.downstream else "written"
        return f"{verb} by {job}{mark}{_owned_by(lineage.job_owners(step.job))}"
    label = column_or_dataset_label(index, step.place)
    if len(row) > 1:
        fields = ", ".join(each.step.place.field or "" for each in row if each.step.place)
        label = f"{index.label(step.place.dataset)}.{{{fields}}}"
    elif walk.start.kind == "column" and step.place.field is None:
        is_unknown = visit.effect == "unknown" and step.effect != "indirect"
        label += " (any column)" if is_unknown else " (all rows)"
    # Upstream, the job is the writer of the line above, whose owners are named there.
    job_owners = lineage.job_owners(step.job) if walk.downstream else ()
    owners = tuple(dict.fromkeys((*job_owners, *lineage.dataset_owners(step.place.dataset))))
    ending = "  (listed elsewhere)" if visit.repeated else _owned_by(owners)
    return f"{label}  via {job}{_effect_text(visit, walk)}{ending}"


def _effect_text(visit: Visit, walk: Walk) -> str:
    is_derived = any(edge.derived for edge in visit.step.edges)
    return _stated_effect(visit, walk) + (f"  [{DERIVED}]" if is_derived else "")


def _stated_effect(visit: Visit, walk: Walk) -> str:
    step = visit.step
    if step.gaps:
        reasons = "; ".join(REASONS[gap.reason] for gap in step.gaps)
        return f"  [{'unknown' if step.effect == 'unknown' else 'columns unknown'}: {reasons}]"
    if walk.start.kind != "column" and step.effect == "direct":
        return "  [unknown]" if visit.effect == "unknown" else ""
    if visit.effect != step.effect and step.effect == "direct":
        return f"  [{visit.effect}]"
    steps = [each for edge in step.edges for each in edge.transformations if each.type == step.effect.upper()]
    how = sorted({role(each.subtype) for each in steps if each.subtype})
    if step.effect == "direct" and all(edge.masked for edge in step.edges):
        how.append("masked")
    return f"  [{step.effect}{': ' if how else ''}{', '.join(how)}]"


def walk_document(walk: Walk, lineage: Lineage) -> dict[str, Any]:
    document: dict[str, Any] = graph_document(walk.graph())
    for kind, owners_of in (("jobs", lineage.job_owners), ("datasets", lineage.dataset_owners)):
        for node in document[kind]:
            if owners := owners_of(Name(node["namespace"], node["name"])):
                node["owners"] = owners
    return document | {"unknown": msgspec.to_builtins(walk.gaps)}


def diagnosis_text(diagnosis: Diagnosis, label: str) -> str:
    examined = f"{count(len(diagnosis.jobs), 'job')} and {count(len(diagnosis.datasets), 'dataset')}"
    if not diagnosis.findings:
        return joined(
            [f"Found no likely cause of trouble in {label} or upstream of it ({examined} examined)."]
        )
    lines = [f"Likely causes for {label}, likeliest first ({examined} examined):"]
    for rank, finding in enumerate(diagnosis.findings, start=1):
        lines += ["", f"{rank}. {finding.summary}", *(f"   {line}" for line in finding.evidence)]
        if finding.owners:
            lines.append(f"   owner: {listed(finding.owners)}")
    return joined(lines)


def diagnosis_document(diagnosis: Diagnosis, dataset: Node) -> dict[str, object]:
    causes = [
        {
            "kind": finding.kind,
            "node": msgspec.to_builtins(finding.node),
            "summary": finding.summary,
            "evidence": finding.evidence,
            "time": timestamp(finding.time_s),
            "distance": finding.distance,
            "owners": finding.owners,
            "severity": "warn" if finding.weight in ("warning", "harmless") else "error",
        }
        for finding in diagnosis.findings
    ]
    return {"node": msgspec.to_builtins(dataset), "causes": causes}


def history_text(past: NodeHistory, lineage: Lineage) -> str:
    index, is_job = lineage.index, past.node.kind == "job"
    rows: list[tuple[str, ...]] = [("STARTED", "STATE", "TOOK", "ROWS", "RUN", "" if is_job else "JOB")]
    for run in past.runs:
        took = "-" if run.duration_s is None else span(run.duration_s)
        written = "-" if run.rows is None else f"{run.rows:,}"
        rows.append(
            (
                moment(run.started_s),
                run.state,
                took,
                written,
                run.run_id,
                "" if is_job else index.job_label(run.job),
            )
        )
    heading, *table = aligned(rows)
    lines = [f"{past.node.label(index)}{_owned_by(past.owners)}", ""]
    lines.append(heading if past.runs else "It has no runs." if is_job else "No run has written it.")
    for run, row in zip(past.runs, table, strict=True):
        lines += [row, *(f"    {line}" for line in (run.error or "").strip().splitlines()[:1])]
    if past.measures:
        lines += [
            "",
            "Measured",
            *(f"{moment(time_s)}  {count(size, 'row')}" for time_s, size in past.measures),
        ]
    lines += ["", "Changes" if past.changes else "No change of schema or SQL."]
    for change in past.changes:
        lines += [f"{moment(change.time_s)}  {change.summary}", *(f"    {line}" for line in change.details)]
    if past.omitted:
        lines += ["", f"Earlier entries left out: {past.omitted:,}. `--limit 0` shows all."]
    return joined(lines)


def history_document(past: NodeHistory) -> dict[str, object]:
    runs = [
        {
            "job": msgspec.to_builtins(run.job),
            "run_id": run.run_id,
            "state": run.state,
            "started": timestamp(run.started_s),
            "ended": timestamp(run.ended_s),
            "duration_s": None if run.duration_s is None else round(run.duration_s, 3),
            "rows": run.rows,
            "error": run.error,
        }
        for run in past.runs
    ]
    changes = [
        {"time": timestamp(each.time_s), "kind": each.kind, "summary": each.summary, "details": each.details}
        for each in past.changes
    ]
    measures = [{"time": timestamp(time_s), "rows": rows} for time_s, rows in past.measures]
    return {
        "node": msgspec.to_builtins(past.node),
        "owners": past.owners,
        "runs": runs,
        "changes": changes,
        "measures": measures,
        "omitted": past.omitted,
    }
