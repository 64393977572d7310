"""Make the requests after which Marquez 0.50 shows what an event means. docs/marquez.md has the causes."""

import hashlib

import msgspec

from lab.components.marquez.datasets import LINEAGE, QUALITY, KnownDatasets
from lab.components.marquez.edges import after_job_event, after_run_event
from lab.components.marquez.form import PRODUCER, is_own_parent, marquez_form
from lab.journal.documents import (
    SIDES,
    Document,
    is_snapshot,
    name_of,
    object_at,
    objects_at,
    run_id_of,
    schema_fields,
    text_at,
    type_of,
    with_facets,
)
from lab.journal.memory import CurrentEdges, Memory, SeenRun, edges_of
from lab.lineage.model.graph import Name
from lab.lineage.readers import marquez_notes as notes

# How long a streaming run may take to tell its outputs' fields, as a job does after its listener's START.
_EVENTS_TO_AWAIT_SCHEMA = 5


class Requests:
    """Collects the `bodies` for one event. It reads `memory` and writes only to `learned`."""

    def __init__(self, memory: Memory, learned: Memory) -> None:
        self.bodies: list[Document] = []
        self.repairs: set[str] = set()
        self.superseded = False
        self._memory = memory
        self._learned = learned
        self._datasets = KnownDatasets(memory, learned)

    def add_dataset_event(self, event: Document) -> None:
        # A dataset event replaces everything that Marquez shows of the dataset.
        dataset = event["dataset"]
        self._datasets.describe(dataset, written=True)
        facets = object_at(dataset, "facets") | self._datasets[name_of(dataset)].facets
        if facets != object_at(dataset, "facets"):
            self.repairs.add("repeated-dataset")
        # Of events that differ only in their time and their test results, the latest is enough.
        lasting = {key: facet for key, facet in object_at(dataset, "facets").items() if key not in QUALITY}
        self._send({**event, "dataset": with_facets(dataset, facets | _noted(event, lasting))})
        self._repeat_awaiting_runs()

    def add_job_event(self, event: Document) -> None:
        job = name_of(event["job"])
        self._datasets.learn(event, None)
        noted = self._memory.job_events.get(job, {}) | _noted(event, event | {"eventTime": None})
        self._learned.job_events[job] = noted
        subject = with_facets(event["job"], object_at(event, "job", "facets") | noted)
        self._send(self._with_known_facets(event) | {"job": subject})
        if current := after_job_event(self._memory.jobs.get(job), event):
            self._learned.jobs[job] = current
            if edges_of(event) and edges_of(event) != current.edges:
                self._state_edges(event, current)
        # A job event makes no version the current one, so its datasets would show no fields.
        for side in SIDES:
            for dataset in objects_at(event, side):
                is_new = name_of(dataset) not in self._memory.datasets
                if schema_fields(dataset) and (side == "outputs" or is_new):
                    self._state_dataset(event, name_of(dataset))
        self._repeat_awaiting_runs()

    def add_run_event(self, event: Document, received: Document, run: SeenRun) -> None:
        """`event` has all that the run has said, and `received` only what it said this time."""
        # State follows arrival order there, so a latecomer goes under the type and time of the run's end.
        event = event | {key: run.event[key] for key in ("eventType", "eventTime") if run.ended}
        if job_events := self._memory.job_events.get(run.job):
            self._learned.job_events[run.job] = {}
            event[notes.JOB_EVENTS] = notes.events_in(job_events)
        before = self._memory.jobs.get(run.job)
        current = after_run_event(before, run)
        if current is None:
            self._send(_standing_for(event, received))
            return
        self._learned.jobs[run.job] = current
        latest = current.executions[-1]
        self.superseded = bool(edges_of(event)) and latest.id != run.execution
        if not self.superseded:
            self._datasets.learn(event, run)
        event = _without_undescribed_outputs(self._with_known_facets(event), run)
        event = _standing_for(event, received)

        has_changed = before is None or before.edges != current.edges
        # Marquez adds up the datasets of a run's events, where a snapshot replaces them.
        adds_up_wrongly = is_snapshot(event) and (has_changed or run.ended)
        if edges_of(event) == current.edges and not (self.superseded or adds_up_wrongly):
            written_by_marquez = run.ended and not run.streaming
            if has_changed and not written_by_marquez:
                self._state_edges(event, current)
            self._send_run(event, run)
        else:
            self._send_run(event, run)
            self._state_edges(event, current)
            if self.superseded and latest.run_id:
                self._repeat(self._run((run.job, latest.run_id)))
        self._repeat_awaiting_runs()

    def _run(self, key: tuple[Name, str]) -> SeenRun:
        return self._learned.runs.get(key) or self._memory.runs[key]

    def _send(self, event: Document) -> None:
        if not event.get("job"):
            event = event | {"dataset": _marked(event["dataset"])}
        else:
            event = event | {"inputs": list(map(_as_read, objects_at(event, "inputs")))}
            if not run_id_of(event):
                event |= {side: list(map(_marked, objects_at(event, side))) for side in SIDES}
        self.bodies.append(marquez_form(event))

    def _with_known_facets(self, event: Document) -> Document:
        inputs, outputs = objects_at(event, "inputs"), objects_at(event, "outputs")
        known = self._datasets
        filled = {
            "inputs": [known.filled(dataset) for dataset in inputs],
            "outputs": [known.respelled(known.filled(dataset, QUALITY)) for dataset in outputs],
        }
        if filled != {"inputs": inputs, "outputs": outputs}:
            self.repairs.add("repeated-dataset")
        return event | filled

    def _send_run(self, event: Document, run: SeenRun) -> None:
        self._send(event)
        for dataset in event["outputs"]:
            key, facets = (run.id, name_of(dataset)), object_at(dataset, "facets")
            form = [
                schema_fields(dataset),
                text_at(facets, "dataSource", "name"),
                text_at(facets, "lifecycleStateChange", "lifecycleStateChange"),
            ]
            versions = self._memory.versions.get(key, frozenset()) | {msgspec.json.encode(form)}
            self._learned.versions[key] = versions
            # Of several versions by one run, Marquez makes an arbitrary one current, at every event.
            if len(versions) > 1 and (run.streaming or type_of(event) == "COMPLETE"):
                self._state_dataset(event, name_of(dataset))

    def _state_dataset(self, cause: Document, name: Name) -> None:
        self.repairs.add("repeated-dataset")
        self._send(_static(cause) | {"dataset": self._datasets.whole(name)})

    def _state_edges(self, cause: Document, current: CurrentEdges) -> None:
        """Only a job event sets a job's edges whatever Marquez has seen before."""
        self.repairs.add("restated-edges")
        edges = sorted(current.edges)
        datasets = {
            side: [self._datasets.whole(name) for its, name in edges if its == side] for side in SIDES
        }
        noted = self._learned.job_events.get(name_of(current.job), {})
        job = with_facets(current.job, object_at(current.job, "facets") | noted)
        self._send(_static(cause) | {"job": job} | datasets)

    def _repeat(self, run: SeenRun) -> None:
        self.repairs.add("repeated-run")
        event: Document = self._with_known_facets(run.event) | {notes.STANDS_FOR: []}
        self._send_run(event, run)
        current = self._learned.jobs.get(run.job) or self._memory.jobs[run.job]
        if current.edges != edges_of(event) or is_snapshot(event):
            self._state_edges(event, current)

    def _repeat_awaiting_runs(self) -> None:
        """Marquez has dropped the column edges that came before their input's fields."""
        due: dict[tuple[Name, str], None] = {}
        for name, now in list(self._learned.datasets.items()):
            before = self._memory.datasets.get(name)
            if before and before.awaited_by and before.facets.get("schema") != now.facets.get("schema"):
                due |= dict.fromkeys(before.awaited_by)
        for key in due:
            run = self._run(key)
            outputs = [name_of(dataset) for dataset in run.event["outputs"]]
            is_latest = self._memory.jobs[run.job].executions[-1].run_id == run.id
            is_current = is_latest and key not in self._learned.runs and run.job not in self._learned.jobs
            if is_current and all(self._datasets[name].writer == key for name in outputs):
                self._repeat(run)


def _static(cause: Document) -> Document:
    return {"eventTime": cause["eventTime"], "producer": PRODUCER}


def _without_undescribed_outputs(event: Document, run: SeenRun) -> Document:
    """Sent now, they would get a version with no fields, which competes with the one that follows."""
    if not run.streaming or run.ended or run.event_count > _EVENTS_TO_AWAIT_SCHEMA:
        return event
    return event | {"outputs": [dataset for dataset in event["outputs"] if schema_fields(dataset)]}


def _as_read(dataset: Document) -> Document:
    """An input's facets join those of the version that it reads, and would replace its writer's lineage."""
    facets = object_at(dataset, "facets")
    if facets.keys().isdisjoint(LINEAGE) or text_at(facets, "datasetType", "datasetType") == "VIEW":
        return dataset
    return dataset | {"facets": {key: facet for key, facet in facets.items() if key not in LINEAGE}}


def _standing_for(request: Document, received: Document) -> Document:
    """Note how to get the received event back from the request."""
    sent = request | {"inputs": list(map(_as_read, objects_at(request, "inputs")))}
    change = {
        key: received.get(key) for key in ("eventType", "eventTime") if received.get(key) != sent.get(key)
    }
    change |= {
        side: objects_at(received, side)
        for side in SIDES
        if objects_at(received, side) != objects_at(sent, side)
    }
    if is_own_parent(request):
        change["run"] = received["run"]
    return request | {notes.STANDS_FOR: [change]} if change else request


def _noted(event: Document, identity: object) -> Document:
    """Make the facet that holds the event. Marquez keeps the latest of those with one identity."""
    digest = hashlib.sha256(msgspec.json.encode(identity, order="sorted")).hexdigest()
    return {notes.EVENT_FACET + digest[:16]: {"event": event}}


def _marked(dataset: Document) -> Document:
    return with_facets(dataset, object_at(dataset, "facets") | {notes.REPEATED_FACET: {}})
