"""The repairs: one pure function from an event and what came before it to what is relayed."""

from datetime import datetime

import msgspec

from lab.journal.damage import damage
from lab.journal.documents import (
    SIDES,
    Document,
    datasets_of,
    merged_symlinks,
    name_of,
    object_at,
    objects_at,
    parent_facet,
    run_id_of,
    text_at,
    time_of,
    type_of,
    union,
    with_facets,
)
from lab.journal.marquez_requests import Requests
from lab.journal.memory import FINAL_STATES, Memory, Run, edges_of
from lab.journal.spelling import map_addresses, unify_shape, unify_types
from lab.journal.status import HeldBack
from lab.journal.store import Received
from lab.lineage.model.graph import Name

# These describe one moment, such as a count of rows, so repeating them would misreport.
_MOMENTARY = ("inputFacets", "outputFacets")


class Outcome(msgspec.Struct, frozen=True):
    """`event` is None if it is held back or skipped. `requests` make Marquez show what it says."""

    sequence: int
    event: Document | None = None
    requests: tuple[Document, ...] = ()
    repairs: tuple[str, ...] = ()
    held_back: HeldBack | None = None
    learned: Memory = msgspec.field(default_factory=Memory)


def repair(received: Received, memory: Memory) -> Outcome:
    """Changes nothing: the caller adds `learned` to its memory, unless Marquez refuses the event."""
    event = received.event()
    repairs = _respell(event, received)
    if reason := received.refusal or damage(event):
        subject = name_of(event.get("job") or event["dataset"]).name
        return Outcome(received.sequence, held_back=HeldBack(received.sequence, subject, reason))

    learned = Memory()
    requests = Requests(memory, learned)
    if not run_id_of(event):
        requests.add_static_event(event)
    else:
        if (joined := _joined(event, memory)) is not event:
            repairs.append("joined-flink-runs")
        before = memory.runs.get((name_of(joined["job"]), joined["run"]["runId"]))
        event = _with_what_was_said(joined, before.event) if before else joined
        if before and _is_late_heartbeat(event, before):
            return Outcome(received.sequence, repairs=("skipped-late-heartbeat",))
        run = _advanced(before, event, received.sequence)
        learned.runs[run.key] = run
        if run.flink_job_id:
            learned.flink_jobs[run.flink_job_id] = run.key
        requests.add_run_event(event, run)
        if requests.superseded:
            # Repeated at this later time, an old run's schemas would pass for the newest.
            event = joined
        if _substance(event) != _substance(joined):
            repairs.append("repeated-run")
    return Outcome(
        received.sequence, event, tuple(requests.bodies), (*repairs, *sorted(requests.repairs)), None, learned
    )


def _respell(event: Document, received: Received) -> list[str]:
    repairs = set()
    unify_shape(event)
    for dataset in datasets_of(event):
        if received.addresses and map_addresses(dataset, received.addresses):
            repairs.add("mapped-address")
        if unify_types(dataset):
            repairs.add("unified-types")
    return sorted(repairs)


def _flink_job_id(event: Document) -> str | None:
    return text_at(event, "run", "facets", "flink_job", "jobId")


def _joined(event: Document, memory: Memory) -> Document:
    """The event under the run that first spoke for its Flink job."""
    key = memory.flink_jobs.get(_flink_job_id(event) or "")
    own_key = (name_of(event["job"]), event["run"]["runId"])
    if key is None or key == own_key or own_key in memory.runs:
        return event
    run = memory.runs[key]
    # A cluster in application mode can give every start of a job the same id.
    if run.ended and type_of(event) == "START":
        return event
    return {
        **event,
        "run": {**event["run"], "runId": run.id},
        "job": {**event["job"], "namespace": run.job.namespace, "name": run.job.name},
    }


def _with_what_was_said(event: Document, said: Document) -> Document:
    job_facets = {**object_at(said, "job", "facets"), **object_at(event, "job", "facets")}
    merged = {**event, "job": with_facets(event["job"], job_facets)}
    if not parent_facet(event) and (parent := parent_facet(said)):
        merged["run"] = with_facets(event["run"], {**object_at(event, "run", "facets"), "parent": parent})
    for side in SIDES:
        datasets: dict[Name, Document] = {}
        for dataset in (*objects_at(said, side), *objects_at(event, side)):
            name = name_of(dataset)
            datasets[name] = _merged_dataset(datasets.get(name, {}), dataset)
        if datasets:
            merged[side] = list(datasets.values())
    return merged


def _merged_dataset(earlier: Document, later: Document) -> Document:
    old, new = object_at(earlier, "facets"), object_at(later, "facets")
    facets = {**old, **{key: facet for key, facet in new.items() if facet is not None}}
    facets |= merged_symlinks(old, new)
    # An emitter that cannot see into a dataset may still send a schema, empty.
    if "schema" in old and not objects_at(new, "schema", "fields"):
        facets["schema"] = old["schema"]
    if "columnLineage" in old and "columnLineage" in new:
        facets["columnLineage"] = _merged_lineage(
            object_at(old, "columnLineage"), object_at(new, "columnLineage")
        )
    return with_facets({**earlier, **later}, facets)


def _merged_lineage(old: Document, new: Document) -> Document:
    """A run's column edges are the union of its events', and Marquez shows only its last facet."""
    if old == new:
        return new

    fields = {}
    for column in {**object_at(old, "fields"), **object_at(new, "fields")}:
        earlier, later = object_at(old, "fields", column), object_at(new, "fields", column)
        sources = union(objects_at(earlier, "inputFields"), objects_at(later, "inputFields"))
        fields[column] = {**earlier, **later, "inputFields": sources}
    merged = {**old, **new, "fields": fields}
    if whole_rows := union(objects_at(old, "dataset"), objects_at(new, "dataset")):
        merged["dataset"] = whole_rows
    return merged


def _lasting(event: Document) -> Document:
    """The part of an event that stays true for the rest of its run."""
    parent = parent_facet(event)
    lasting = {**event, "run": with_facets({"runId": event["run"]["runId"]}, parent and {"parent": parent})}
    for side in SIDES:
        lasting[side] = [
            {key: value for key, value in dataset.items() if key not in _MOMENTARY}
            for dataset in objects_at(event, side)
        ]
    return lasting


def _substance(event: Document) -> list[object]:
    facets = [object_at(dataset, "facets") for dataset in datasets_of(event)]
    return [edges_of(event), facets, object_at(event, "job", "facets"), parent_facet(event)]


def _is_late_heartbeat(event: Document, run: Run) -> bool:
    return (
        run.ended
        and type_of(event) == "RUNNING"
        and _substance(event)[:2] == _substance(run.event)[:2]
        and not any(dataset.get(key) for dataset in datasets_of(event) for key in _MOMENTARY)
    )


def _precedence(event: Document) -> tuple[bool, bool, datetime]:
    """As in the fold: the first final event settles a run, but Spark can complete a run that failed."""
    return type_of(event) not in FINAL_STATES, type_of(event) != "FAIL", time_of(event)


def _advanced(before: Run | None, event: Document, sequence: int) -> Run:
    said = _lasting(event)
    if before is None:
        return Run(said, time_of(event), sequence, _flink_job_id(event), 1)
    if before.ended and _precedence(before.event) <= _precedence(event):
        said |= {key: before.event[key] for key in ("eventType", "eventTime")}
    return Run(
        said,
        min(before.first_time, time_of(event)),
        before.first_sequence,
        before.flink_job_id or _flink_job_id(event),
        before.event_count + 1,
    )
