"""Read back the events that a Marquez was sent. Unlike its graph, they have lost no edge."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import chain

import msgspec

from lab.lineage.model.events import UNKNOWN_TIME, Event, mapping, parse_time
from lab.lineage.model.graph import Name
from lab.lineage.readers import marquez_notes as notes
from lab.lineage.readers.marquez import declarations, responses
from lab.lineage.readers.marquez.catalog import Catalog, Ends, catalog_of
from lab.lineage.readers.marquez.declarations import GRAPH_FACETS, name_of, node
from lab.lineage.readers.marquez.views import event_count, listed_events

# A job event of unknown time is put this long after the last known event of its job.
_INSTANT_S = 0.001


def read_history(url: str, *, api_key: str | None = None) -> Iterator[Event]:
    """Yield the run events, oldest first, and then the job and dataset events."""
    with catalog_of(url, api_key) as catalog:
        said, count = _Said(), 0
        for listed in listed_events(catalog.api):
            count += 1
            said.add(listed)
            for event in notes.events_behind(listed):
                said.add(event)
                yield event
        # A job with no listed event may also have lost them to Marquez's retention policy.
        if event_count(catalog.api) > count or not said.edges.keys() >= catalog.jobs.keys():
            yield from _unlisted_events(catalog, said)


class _Said:
    """Holds what the known events have said. Whatever else Marquez has came from a job or dataset event."""

    def __init__(self) -> None:
        self.edges: dict[Name, set[tuple[str, Name]]] = defaultdict(set)
        self.latest_s: dict[Name, float] = defaultdict(lambda: UNKNOWN_TIME)
        self.identities: dict[Name, object] = {}
        self._facets: set[tuple[Name, str, int]] = set()

    def add(self, event: Event) -> None:
        job = name_of(mapping(event.get("job")))
        # Marquez calls a child `parent.child`.
        parent = mapping(mapping(mapping(event.get("run")).get("facets")).get("parent"))
        full_name = f"{name_of(mapping(parent.get('job'))).name}.{job.name}"
        for name in (job, Name(job.namespace, full_name)):
            self.latest_s[name] = max(self.latest_s[name], parse_time(event.get("eventTime")) or UNKNOWN_TIME)
            self.edges[name].update((side, name_of(each)) for side, each in declarations.datasets_in(event))
        for _, dataset in declarations.datasets_in(event):
            facets = mapping(dataset.get("facets"))
            self._facets.update(
                _key(name_of(dataset), key, facets[key]) for key in GRAPH_FACETS if key in facets
            )

    def lacks(self, job: Name, ends: Ends) -> bool:
        edges = [("inputs", each) for each in ends.inputs] + [("outputs", each) for each in ends.outputs]
        known = {(side, self.identities.get(name, name)) for side, name in self.edges[job]}
        return any((side, self.identities.get(name, name)) not in known for side, name in edges)

    def is_news(self, dataset: Name, key: str, facet: object) -> bool:
        return _key(dataset, key, facet) not in self._facets


def _key(dataset: Name, key: str, facet: object) -> tuple[Name, str, int]:
    return dataset, key, hash(msgspec.json.encode(_content(facet), order="sorted"))


def _content(value: object) -> object:
    """Leave out who made a facet, and the nulls that Marquez adds to it in the list of events."""
    if isinstance(value, dict):
        kept = (key for key in value if value[key] is not None and key not in ("_producer", "_schemaURL"))
        return {key: _content(value[key]) for key in kept}
    return list(map(_content, value)) if isinstance(value, list) else value


def _unlisted_events(catalog: Catalog, said: _Said) -> Iterator[Event]:
    said.identities = {each.id: each.identity for each in catalog.datasets()}
    facets = catalog.each(catalog.job_facets, catalog.jobs)
    for event in chain.from_iterable(map(notes.events_in, facets.values())):
        said.add(event)
        yield event

    def runless(job: Name) -> list[Ends]:
        return [each for each in catalog.job_versions(job) if not each.latest_run and said.lacks(job, each)]

    def telling(dataset: Name) -> list[responses.Version]:
        versions = catalog.versions(dataset)
        return [each for each in versions if not each.created_by_run or notes.events_in(each.facets or {})]

    shown, declared = catalog.nodes()[0], catalog.each(runless, catalog.jobs)
    versions = catalog.each(telling, said.identities)
    # These jobs' edges are those of a job event.
    last = {name for name in catalog.jobs if said.lacks(name, shown[name])}
    writers = [(name, ends) for name, each in declared.items() for ends in each]
    writers += [(name, shown[name]) for name in last]

    for name, job in catalog.jobs.items():
        time = max(job.created_at, datetime.fromtimestamp(said.latest_s[name] + _INSTANT_S, UTC))
        subject = node(name, facets[name] if name in last else None)
        if said.edges[name] and not (name in last and job.may_end_in_job_event):
            if name not in last and _has_replaced_its_edges(job, shown[name]):
                continue
            # Nothing tells whether the runs' datasets came before these or after them, so both count.
            subject["name"] += " (declared)"
        for ends in [shown[name]] if name in last else declared[name]:
            outputs = {
                each: declarations.declared_by(name, each, versions.get(each, ()), writers)
                for each in ends.outputs
            }
            yield declarations.job_event(subject, time, ends.inputs, outputs)
    for name, each in versions.items():
        if next(catalog.versions(name), None) is None:
            yield from notes.events_in(catalog.dataset(name).facets or {})
        yield from declarations.dataset_events(name, each, writers, partial(said.is_news, name))


def _has_replaced_its_edges(job: responses.Job, shown: Ends) -> bool:
    newest = max(job.latest_runs or (), key=lambda run: run.created_at, default=None)
    return bool(shown.outputs and newest and newest.outputs and job.replaces_edges(newest))
