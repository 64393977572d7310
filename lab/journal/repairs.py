"""Repair an event: one pure function from it and what came before it to what is relayed."""

from datetime import datetime

import msgspec

from lab.core.backend import Backend
from lab.journal.documents import (
    SIDES,
    Document,
    datasets_of,
    is_deleted,
    is_snapshot,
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
from lab.journal.memory import FINAL_STATES, Memory, SeenRun, edges_of
from lab.journal.spelling import map_addresses, unify_shape, unify_types
from lab.journal.status import HeldBack
from lab.journal.store import Received
from lab.lineage.model.graph import Name

# These describe one moment, such as a count of rows, so repeating them would misreport.
_MOMENTARY = ("inputFacets", "outputFacets")


class Outcome(msgspec.Struct, frozen=True):
    """`event` is None if it is held back or skipped. `requests` make the backend show what it says."""

    sequence: int
    event: Document | None = None
    requests: tuple[Document, ...] = ()
    repairs: tuple[str, ...] = ()
    held_back: HeldBack | None = None
    learned: Memory = msgspec.field(default_factory=Memory)


def repair(received: Received, memory: Memory, backend: Backend, *, with_requests: bool = True) -> Outcome:
    """Repair one event. The caller adds `learned` to its memory, unless the backend refuses the event.

    The requests are most of the work, and can be left out where nothing will be relayed or shown.
    """
    event = received.event()
    repairs = _respell(event, received)
    if reason := received.refusal or backend.damage(event):
        subject = name_of(event.get("job") or event["dataset"]).name
        return Outcome(
            received.sequence, held_back=HeldBack(received.sequence, subject, reason, bool(received.refusal))
        )

    learned = Memory()
    requests = backend.requests(memory, learned)
    if not event.get("job"):
        requests.add_dataset_event(event)
    elif not run_id_of(event):
        requests.add_job_event(event)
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
        if with_requests:
            requests.add_run_event(event, joined, run)
        if requests.superseded or is_snapshot(joined):
            # Repeated at this later time, what is outdated would pass for the newest.
            event = joined
        if event is not joined and _substance(event) != _substance(joined):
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
    """Put the event under the run that first spoke for its Flink job."""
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
        earlier, later = objects_at(said, side), objects_at(event, side)
        if is_snapshot(event) and earlier and later:
            earlier, later = ([], later) if time_of(event) >= time_of(said) else (earlier, [])
        for dataset in (*earlier, *later):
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
    facets |= {key: facet for key, facet in new.items() if is_deleted(facet)}
    return with_facets({**earlier, **later}, facets)


def _merged_lineage(old: Document, new: Document) -> Document:
    """A run's column edges are the union of its events', and a backend may show only its last facet."""
    if old == new:
        return new

    fields = {}
    for column in {**object_at(old, "fields"), **object_at(new, "fields")}:
        earlier, later = object_at(old, "fields", column), object_at(new, "fields", column)
        sources = union(objects_at(earlier, "inputFields"), objects_at(later, "inputFields"))
        # An empty list says that the column has no source, so none is made up.
        fields[column] = {**earlier, **later} | ({"inputFields": sources} if sources else {})
    merged = {**old, **new, "fields": fields}
    if whole_rows := union(objects_at(old, "dataset"), objects_at(new, "dataset")):
        merged["dataset"] = whole_rows
    return merged


def _lasting(event: Document) -> Document:
    """Return the part of an event that stays true for the rest of its run."""
    parent = parent_facet(event)
    lasting = {**event, "run": with_facets({"runId": event["run"]["runId"]}, parent and {"parent": parent})}
    lasting["job"] = _lasting_part(event["job"])
    return lasting | {side: list(map(_lasting_part, objects_at(event, side))) for side in SIDES}


def _lasting_part(node: Document) -> Document:
    """Repeated, a deletion would also undo what others have said since."""
    part = {key: value for key, value in node.items() if key not in _MOMENTARY}
    if facets := object_at(node, "facets"):
        part["facets"] = {key: facet for key, facet in facets.items() if not is_deleted(facet)}
    return part


def _substance(event: Document) -> list[object]:
    facets = [object_at(dataset, "facets") for dataset in datasets_of(event)]
    return [edges_of(event), facets, object_at(event, "job", "facets"), parent_facet(event)]


def _is_late_heartbeat(event: Document, run: SeenRun) -> bool:
    return (
        run.ended
        and type_of(event) == "RUNNING"
        and _substance(event)[:2] == _substance(run.event)[:2]
        and not any(dataset.get(key) for dataset in datasets_of(event) for key in _MOMENTARY)
    )


def _precedence(event: Document) -> tuple[bool, bool, datetime]:
    """As in the fold, the first final event settles a run, but Spark can complete a run that failed."""
    return type_of(event) not in FINAL_STATES, type_of(event) != "FAIL", time_of(event)


def _advanced(before: SeenRun | None, event: Document, sequence: int) -> SeenRun:
    said = _lasting(event)
    if before is None:
        return SeenRun(said, time_of(event), sequence, _flink_job_id(event), 1)
    if before.ended and _precedence(before.event) <= _precedence(event):
        said |= {key: before.event[key] for key in ("eventType", "eventTime")}
    return SeenRun(
        said,
        min(before.first_time, time_of(event)),
        before.first_sequence,
        before.flink_job_id or _flink_job_id(event),
        before.event_count + 1,
    )
