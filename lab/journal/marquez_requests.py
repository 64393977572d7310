"""The requests after which Marquez 0.50 shows what a repaired event means. docs/marquez.md has the causes."""

import msgspec
from msgspec.structs import replace

from lab.journal.documents import (
    SIDES,
    Document,
    column_sources,
    merged_symlinks,
    name_of,
    object_at,
    objects_at,
    parent_facet,
    schema_fields,
    text_at,
    type_of,
    with_facets,
)
from lab.journal.marquez_form import PRODUCER, marquez_form
from lab.journal.memory import CurrentEdges, Described, Edges, Memory, Run, edges_of
from lab.lineage.model.graph import Name

_QUALITY = ("dataQualityAssertions", "dataQualityMetrics")
_OF_ONE_WRITE = ("lifecycleStateChange", "version")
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

    def add_static_event(self, event: Document) -> None:
        if event.get("job"):
            self._learn(event, None)
            self._send(self._with_known_facets(event))
        else:
            # A dataset event replaces everything that Marquez shows of the dataset.
            dataset = event["dataset"]
            self._describe(dataset, written=True)
            facets = object_at(dataset, "facets") | self._dataset(name_of(dataset)).facets
            if facets != object_at(dataset, "facets"):
                self.repairs.add("repeated-dataset")
            self._send({**event, "dataset": with_facets(dataset, facets)})
        self._repeat_awaiting_runs()

    def add_run_event(self, event: Document, run: Run) -> None:
        # State follows arrival order there, so a latecomer goes under the type and time of the run's end.
        event = event | {key: run.event[key] for key in ("eventType", "eventTime") if run.ended}
        before = self._memory.jobs.get(run.job)
        current = self._current_edges(run, before)
        if current is None:
            self._send(event)
            return
        self._learned.jobs[run.job] = current
        latest = self._run((run.job, current.run_id))
        self.superseded = bool(edges_of(event)) and latest.execution != run.execution
        if not self.superseded:
            self._learn(event, run)
        event = self._without_undescribed_outputs(self._with_known_facets(event), run)

        if edges_of(event) == current.edges and not self.superseded:
            written_by_marquez = run.ended and not run.streaming
            if not written_by_marquez and (before is None or before.edges != current.edges):
                self._state_edges(event, latest, current.edges)
            self._send_run(event, run)
        else:
            self._send_run(event, run)
            self._state_edges(event, latest, current.edges)
            if self.superseded:
                self._repeat(latest)
        self._repeat_awaiting_runs()

    def _run(self, key: tuple[Name, str]) -> Run:
        return self._learned.runs.get(key) or self._memory.runs[key]

    def _dataset(self, name: Name) -> Described:
        return self._learned.datasets.get(name) or self._memory.datasets.get(name) or Described()

    def _field_names(self, name: Name) -> set[str | None]:
        return {text_at(field, "name") for field in schema_fields({"facets": self._dataset(name).facets})}

    def _send(self, event: Document) -> None:
        self.bodies.append(marquez_form(event))

    def _current_edges(self, run: Run, before: CurrentEdges | None) -> CurrentEdges | None:
        edges = edges_of(run.event)
        if not edges or before is None:
            return CurrentEdges(edges, run.id) if edges else before
        rival = self._run((run.job, before.run_id))
        latest = max(run, rival, key=lambda each: (each.first_time, each.id))
        if rival.execution == run.execution:
            return CurrentEdges(before.edges | edges, latest.id)
        return CurrentEdges(edges, run.id) if latest is run else before

    def _learn(self, event: Document, run: Run | None) -> None:
        for dataset in objects_at(event, "inputs"):
            self._describe(dataset, written=False)
        for dataset in objects_at(event, "outputs"):
            if run:
                self._note_writer(name_of(dataset), run)
            self._describe(dataset, written=True)
        for dataset in objects_at(event, "outputs") if run else ():
            for source in column_sources(dataset):
                name = name_of(source)
                known = self._dataset(name)
                if run and text_at(source, "field") not in self._field_names(name):
                    awaited_by = tuple(key for key in known.awaited_by if key[0] != run.job)
                    self._learned.datasets[name] = replace(known, awaited_by=(*awaited_by, run.key))

    def _note_writer(self, name: Name, run: Run) -> None:
        known = self._dataset(name)
        if known.writer == run.key:
            return
        facets = {key: facet for key, facet in known.facets.items() if key not in _QUALITY}
        if "columnLineage" in facets:
            # Left out, the old facet would show through.
            facets["columnLineage"] = {"fields": {}}
        self._learned.datasets[name] = replace(known, facets=facets, writer=run.key)

    def _describe(self, dataset: Document, *, written: bool) -> None:
        told = {
            key: facet
            for key, facet in object_at(dataset, "facets").items()
            if facet is not None and key not in _OF_ONE_WRITE and (key != "schema" or schema_fields(dataset))
        }
        known = self._dataset(name_of(dataset))
        told |= merged_symlinks(known.facets, told)
        if not written:
            told.pop("columnLineage", None)
        if "schema" in told and written:
            known = replace(known, schema_is_written=True)
        elif "schema" in told and known.schema_is_written:
            del told["schema"]
        elif "schema" in told:
            # A reader may name only the columns that it asked for.
            fields = schema_fields({"facets": known.facets}) + schema_fields(dataset)
            told["schema"] = told["schema"] | {
                "fields": list({each["name"]: each for each in fields}.values())
            }
        self._learned.datasets[name_of(dataset)] = replace(known, facets=known.facets | told)

    def _with_known_facets(self, event: Document) -> Document:
        """An output with no schema loses its fields, and column edges from such an input are dropped."""

        def filled(dataset: Document, keys: tuple[str, ...]) -> Document:
            own, known = object_at(dataset, "facets"), self._dataset(name_of(dataset)).facets
            missing = {key: known[key] for key in keys if key in known and key not in own}
            if "schema" in known and not schema_fields(dataset):
                missing["schema"] = known["schema"]
            facets = own | missing | merged_symlinks(known, own)
            if facets != own:
                self.repairs.add("repeated-dataset")
            return with_facets(dataset, facets)

        return event | {
            "inputs": [filled(dataset, ()) for dataset in objects_at(event, "inputs")],
            "outputs": [filled(dataset, _QUALITY) for dataset in objects_at(event, "outputs")],
        }

    @staticmethod
    def _without_undescribed_outputs(event: Document, run: Run) -> Document:
        """Sent now, they would get a version with no fields, which competes with the one that follows."""
        if not run.streaming or run.ended or run.event_count > _EVENTS_TO_AWAIT_SCHEMA:
            return event
        return event | {"outputs": [dataset for dataset in event["outputs"] if schema_fields(dataset)]}

    def _send_run(self, event: Document, run: Run) -> None:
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
                self.repairs.add("repeated-dataset")
                self._send(self._static(event) | {"dataset": self._as_known(name_of(dataset))})

    def _as_known(self, name: Name) -> Document:
        return with_facets({"namespace": name.namespace, "name": name.name}, self._dataset(name).facets)

    @staticmethod
    def _static(cause: Document) -> Document:
        return {"eventTime": cause["eventTime"], "producer": PRODUCER}

    def _state_edges(self, cause: Document, run: Run, edges: Edges) -> None:
        """Only a job event sets a job's edges whatever Marquez has seen before."""
        self.repairs.add("restated-edges")
        name, parent = run.job.name, text_at(parent_facet(run.event), "job", "name")
        if parent and name != parent and not name.startswith(f"{parent}."):
            name = f"{parent}.{name}"
        datasets = {
            side: [self._as_known(dataset) for its_side, dataset in sorted(edges) if its_side == side]
            for side in SIDES
        }
        self._send(self._static(cause) | {"job": {**run.event["job"], "name": name}} | datasets)

    def _repeat(self, run: Run) -> None:
        self.repairs.add("repeated-run")
        event = self._with_known_facets(run.event)
        self._send_run(event, run)
        edges = (self._learned.jobs.get(run.job) or self._memory.jobs[run.job]).edges
        if edges != edges_of(event):
            self._state_edges(event, run, edges)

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
            is_current = key not in self._learned.runs and self._memory.jobs[run.job].run_id == run.id
            if is_current and all(self._dataset(name).writer == key for name in outputs):
                self._repeat(run)
