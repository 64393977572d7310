"""Read the graph that Marquez shows. Its jobs are restated as events, so that the fold reads their facets."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import chain

from lab.lineage.model.events import UNKNOWN_TIME, Event, entries, mapping, parse_time
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Graph, Name
from lab.lineage.readers import marquez_notes as notes
from lab.lineage.readers.marquez import declarations, responses
from lab.lineage.readers.marquez.catalog import Catalog, Ends, Facets, catalog_of
from lab.lineage.readers.marquez.declarations import LINEAGE_FACETS, node

_EVENT_TYPES = {"RUNNING": "RUNNING", "COMPLETED": "COMPLETE", "FAILED": "FAIL", "ABORTED": "ABORT"}


def read_graph(url: str, *, api_key: str | None = None) -> Graph:
    with catalog_of(url, api_key) as catalog:
        return fold(_Restatement(catalog).events())


class _Restatement:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._ends, self._drawn = catalog.nodes()
        self._writers: dict[Name, list[tuple[Name, Ends]]] = defaultdict(list)
        for job, ends in self._ends.items():
            for name in ends.outputs:
                self._writers[name].append((job, ends))
        names = {name for ends in self._ends.values() for name in (*ends.inputs, *ends.outputs)}
        self._described = catalog.each(self._describe, sorted(names))

    def events(self) -> Iterator[Event]:
        catalog = self._catalog
        yield from chain.from_iterable(catalog.each(self._job_events, catalog.jobs).values())
        # A view need not be connected to any job. No run has ever modified it.
        unwritten = {each.id for each in catalog.datasets() if each.last_modified_at is None}
        names = sorted(unwritten | self._described.keys())
        yield from chain.from_iterable(catalog.each(self._dataset_events, names).values())

    def _describe(self, name: Name) -> Facets:
        """A graph's node has the fields as last written, where the dataset adds all that readers saw."""
        dataset = self._catalog.dataset(name)
        if dataset.current_version is None:
            # Only a run or a dataset event makes a version the current one.
            facets = next((version.facets or {} for version in self._catalog.versions(name)), {})
            return {key: facets.get(key) for key in ("schema", "symlinks")}
        facets = dataset.facets or {}
        # Only the facet has nested fields.
        latest = {field.get("name"): field for field in entries(mapping(facets.get("schema")).get("fields"))}
        if name in self._writers and name in self._drawn and (written := self._drawn[name].fields):
            fields = [latest.get(field["name"], {}) | field for field in written]
        else:
            fields = [latest.get(field["name"], field) for field in dataset.fields or ()]
        return {"schema": {"fields": fields}, "symlinks": facets.get("symlinks")}

    def _dataset_events(self, name: Name) -> list[Event]:
        facets = self._catalog.dataset(name).facets or {}
        events = notes.events_in(facets)
        if not events and name not in self._writers and any(facets.get(key) for key in LINEAGE_FACETS):
            newest = next(self._catalog.versions(name), None)
            events += declarations.dataset_events(name, [newest] if newest else [], ())
        return events

    def _job_events(self, name: Name) -> list[Event]:
        job, ends = self._catalog.jobs[name], self._ends[name]
        runs = _telling_runs(job)
        events = [self._run_event(name, run) for run in runs]
        noted = notes.events_in(self._catalog.job_facets(name))
        declared_at = _time_of(noted[-1]) if noted else job.created_at
        if not runs or (noted and declared_at > runs[-1].created_at):
            events.append(self._job_event(job, declared_at))
        starts = [
            {
                "eventType": "START",
                "eventTime": run.created_at.isoformat(),
                "run": {"runId": run.id},
                "job": node(name),
            }
            for run in runs
        ]
        # Marquez may also show the edges of a job event, or of a run that is old or has been superseded.
        stated = {(edge.direction, edge.dataset) for edge in fold(starts + events).edges}
        events[-1]["inputs"] += [node(each) for each in ends.inputs if ("input", each) not in stated]
        events[-1]["outputs"] += [
            node(each, self._last_said_by(name, each))
            for each in ends.outputs
            if ("output", each) not in stated
        ]
        for event in events:
            for _, dataset in declarations.datasets_in(event):
                described = self._described[declarations.name_of(dataset)]
                dataset["facets"] |= {key: facet for key, facet in described.items() if facet}
        return starts + events

    def _run_event(self, job: Name, run: responses.Run) -> Event:
        ends = self._ends[job]
        return {
            "eventType": _EVENT_TYPES.get(run.state or "", "OTHER"),
            "eventTime": run.updated_at.isoformat(),
            "run": {"runId": run.id, "facets": {"parent": run.parent_facet}},
            "job": node(job, self._catalog.job_facets_of_run(run)),
            "inputs": [node(each.owner) for each in run.inputs if each.owner in ends.inputs],
            "outputs": [
                node(each.owner, self._said_in(job, each))
                for each in run.outputs
                if each.owner in ends.outputs
            ],
        }

    def _job_event(self, job: responses.Job, time: datetime) -> Event:
        ends, subject = self._ends[job.id], node(job.id, self._catalog.job_facets(job.id))
        outputs = {name: self._declared_by(job.id, name) for name in ends.outputs}
        return declarations.job_event(subject, time, ends.inputs, outputs)

    def _declared_by(self, job: Name, dataset: Name) -> Facets:
        for event in reversed(notes.events_in(self._catalog.job_facets(job))):
            for output in entries(event.get("outputs")):
                if declarations.name_of(output) == dataset:
                    return mapping(output.get("facets"))
        return declarations.declared_by(job, dataset, self._catalog.versions(dataset), self._writers[dataset])

    def _said_in(self, job: Name, wanted: responses.VersionId) -> Facets:
        for version in self._catalog.versions(wanted.owner):
            if version.version == wanted.version:
                return self._own(job, wanted.owner, version.facets or {})
        return self._last_said_by(job, wanted.owner)

    def _last_said_by(self, job: Name, dataset: Name) -> Facets:
        for version in self._catalog.versions(dataset):
            if (run := version.created_by_run) and run.job_version and run.job_version.owner == job:
                return self._own(job, dataset, version.facets or {})
        # A version that was written under an alias is not listed, and a dataset shows its last writer's.
        is_alone = len(self._writers[dataset]) == 1
        return self._declared_by(job, dataset) or (is_alone and self._catalog.dataset(dataset).facets) or {}

    def _own(self, job: Name, dataset: Name, facets: Facets) -> Facets:
        """A version also takes its readers' facets, and a MERGE repeats its own lineage on what it reads."""
        foreign = declarations.sources_in(facets).difference(self._ends[job].inputs)
        merges = (ends for other, ends in self._writers[dataset] if other != job and dataset in ends.inputs)
        if any(not foreign.isdisjoint(ends.inputs) for ends in merges):
            return {key: facet for key, facet in facets.items() if key not in LINEAGE_FACETS}
        return facets


def _time_of(event: Event) -> datetime:
    return datetime.fromtimestamp(parse_time(event.get("eventTime")) or UNKNOWN_TIME, UTC)


def _telling_runs(job: responses.Job) -> list[responses.Run]:
    """Return the latest runs, oldest first, back to those that have replaced the edges of all before them."""
    # Marquez lists the run that changed last first, which may be an old one that was closed late.
    runs = sorted(job.latest_runs or (), key=lambda run: (run.created_at, run.id))
    for run in reversed(runs):
        if run.outputs and job.replaces_edges(run):
            return runs[[each.execution for each in runs].index(run.execution) :]
    return runs
