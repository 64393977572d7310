"""Work out what job and dataset events have said. Marquez keeps only their traces: versions with no run."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime

from lab.lineage.model.events import Event, entries, mapping, named_entries, text
from lab.lineage.model.graph import Name
from lab.lineage.readers import marquez_notes as notes
from lab.lineage.readers.marquez import responses
from lab.lineage.readers.marquez.catalog import Ends, Facets

LINEAGE_FACETS = ("columnLineage", "lineage")
# The facets of a dataset that can change the graph.
GRAPH_FACETS = (*LINEAGE_FACETS, "schema", "symlinks", "lifecycleStateChange")


def name_of(node: Mapping[str, object]) -> Name:
    return Name(text(node.get("namespace")), text(node.get("name")))


def node(name: Name, facets: Facets | None = None) -> Event:
    return {"namespace": name.namespace, "name": name.name, "facets": notes.without_notes(facets or {})}


def sources_in(facets: Facets) -> set[Name]:
    """Name the datasets that a dataset's column lineage draws on."""
    lineage = mapping(facets.get("columnLineage"))
    lists = [mapping(column).get("inputFields") for column in mapping(lineage.get("fields")).values()]
    return {name_of(source) for each in (*lists, lineage.get("dataset")) for source in entries(each)}


def is_declared(version: responses.Version) -> bool:
    """Tell whether an emitter's job or dataset event may have made the version, or else its first reader."""
    return version.created_by_run is None and notes.REPEATED_FACET not in (version.facets or {})


def claimants(dataset: Name, facets: Facets, jobs: Iterable[tuple[Name, Ends]]) -> set[Name]:
    """Name the jobs that could have said this of the dataset: they write it, and read all of its sources."""
    sources = sources_in(facets)
    return {job for job, ends in jobs if dataset in ends.outputs and sources.issubset(ends.inputs)}


def declared_by(
    job: Name, dataset: Name, versions: Iterable[responses.Version], jobs: Collection[tuple[Name, Ends]]
) -> Facets:
    """Find the facets that a job event gave an output. Where another job's may have, they are unknown."""
    for version in filter(is_declared, versions):
        facets = version.facets or {}
        if job in (possible := claimants(dataset, facets, jobs)):
            return facets if possible == {job} else {"schema": facets.get("schema")}
    return {}


def job_event(job: Event, time: datetime, inputs: Iterable[Name], outputs: Mapping[Name, Facets]) -> Event:
    return {
        "eventTime": time.isoformat(),
        "job": job,
        "inputs": [node(name) for name in inputs],
        "outputs": [node(name, facets) for name, facets in outputs.items()],
    }


def dataset_events(
    dataset: Name,
    versions: Iterable[responses.Version],
    jobs: Collection[tuple[Name, Ends]],
    is_news: Callable[[str, object], bool] = lambda key, facet: True,
) -> Iterator[Event]:
    """Yield those that the journal has noted, and one for each other version that none of `jobs` made."""
    for version in versions:
        facets = version.facets or {}
        yield from notes.events_in(facets)
        if is_declared(version) and not claimants(dataset, facets, jobs):
            news = {key: facets[key] for key in GRAPH_FACETS if facets.get(key) and is_news(key, facets[key])}
            if news:
                yield {"eventTime": version.created_at.isoformat(), "dataset": node(dataset, news)}


def datasets_in(event: Event) -> Iterator[tuple[str, Event]]:
    return ((side, each) for side in ("inputs", "outputs") for each in named_entries(event.get(side)))
