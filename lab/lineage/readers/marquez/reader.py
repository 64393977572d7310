"""The graph that Marquez shows. It is restated as an event per job, so that the fold reads its facets."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

from lab.lineage.model.events import entries, mapping
from lab.lineage.model.fold import fold
from lab.lineage.model.graph import Graph, Name
from lab.lineage.readers.marquez import responses
from lab.lineage.readers.marquez.api import Api, Unanswerable, api_of, path_of

_JOBS_PER_PAGE = 200
_LISTING_ATTEMPTS = 3
_DEPTH = 3
_CONCURRENT_REQUESTS = 4
_EVENT_TYPES = {"RUNNING": "RUNNING", "COMPLETED": "COMPLETE", "FAILED": "FAIL", "ABORTED": "ABORT"}
_ANY_TIME = "1970-01-01T00:00:00Z"

Document = dict[str, Any]
Ends = responses.NodeData | responses.Job


def read_graph(url: str, *, api_key: str | None = None) -> Graph:
    with api_of(url, api_key) as api, ThreadPoolExecutor(_CONCURRENT_REQUESTS) as pool:
        return fold(_as_events(api, pool))


def _as_events(api: Api, pool: Executor) -> Iterator[Document]:
    jobs = _jobs(api)
    ends, drawn = _lineage(api, pool, sorted(jobs))
    names = sorted({name for each in ends.values() for name in (*each.inputs, *each.outputs)})
    datasets = dict(zip(names, pool.map(partial(_dataset, api), names), strict=True))
    writers = Counter(name for each in ends.values() for name in each.outputs)
    shared = [name for name in names if writers[name] > 1]
    versions = dict(zip(shared, pool.map(partial(_versions, api), shared), strict=True))

    described = {
        name: _described(name, dataset, drawn[name].fields if writers[name] and name in drawn else None)
        for name, dataset in datasets.items()
    }

    for job in jobs.values():
        outputs = []
        for name in ends[job.id].outputs:
            dataset = datasets[name]
            facets = _facets_by(job, versions[name]) if name in versions else dataset.facets or {}
            lineage = {"columnLineage": _confirmed(mapping(facets.get("columnLineage")), dataset)}
            outputs.append(described[name] | {"facets": described[name]["facets"] | lineage})
        event = {
            "eventTime": _ANY_TIME,
            "job": {"namespace": job.id.namespace, "name": job.id.name},
            "inputs": [described[name] for name in ends[job.id].inputs],
            "outputs": outputs,
        }
        # Marquez lists the run that changed last first, which may be an old one that was closed late.
        if run := max(job.latest_runs or (), key=lambda run: (run.created_at, run.id), default=None):
            event |= {"run": {"runId": run.id}, "eventType": _EVENT_TYPES.get(run.state or "", "OTHER")}
        yield event


def _jobs(api: Api) -> dict[Name, responses.Job]:
    jobs: dict[Name, responses.Job] = {}
    # The list is sorted by last change, so a job can move to a page that was already read.
    for _ in range(_LISTING_ATTEMPTS):
        offset = 0
        while True:
            page = api.get(responses.Jobs, "jobs", limit=_JOBS_PER_PAGE, offset=offset)
            jobs |= {job.id: job for job in page.jobs}
            if len(page.jobs) < _JOBS_PER_PAGE:
                break
            offset += _JOBS_PER_PAGE
        if offset == 0 or len(jobs) >= page.total_count:
            break
    return jobs


def _lineage(
    api: Api, pool: Executor, jobs: list[Name]
) -> tuple[dict[Name, Ends], dict[Name, responses.NodeData]]:
    """The job and dataset nodes of Marquez's graph. The list of jobs has only each last run's datasets."""
    ends: dict[Name, Ends] = {}
    datasets: dict[Name, responses.NodeData] = {}

    def ask(job: Name) -> None:
        if job in ends:
            return
        try:
            node_id = f"job:{job.namespace}:{job.name}"
            for node in api.get(responses.Lineage, "lineage", nodeId=node_id, depth=_DEPTH).graph:
                (ends if node.type == "JOB" else datasets)[Name(node.data.namespace, node.data.name)] = (
                    node.data
                )
        except Unanswerable:
            pass
        if job not in ends:
            ends[job] = api.get(responses.Job, path_of("namespaces", job.namespace, "jobs", job.name))

    # In a small graph the first answer covers nearly every job.
    for job in jobs[:1]:
        ask(job)
    list(pool.map(ask, jobs))
    return {job: ends[job] for job in jobs}, datasets


def _dataset(api: Api, name: Name) -> responses.Dataset:
    return api.get(responses.Dataset, path_of("namespaces", name.namespace, "datasets", name.name))


def _versions(api: Api, name: Name) -> list[responses.Version]:
    path = path_of("namespaces", name.namespace, "datasets", name.name, "versions")
    return api.get(responses.Versions, path, limit=100).versions


def _facets_by(job: responses.Job, versions: list[responses.Version]) -> Document:
    """A dataset's own facets are only its last writer's."""
    runs = {run.id for run in job.latest_runs or ()}
    own = [(version.created_by_run, version.facets or {}) for version in versions if version.created_by_run]
    ranked = {(run.created_at, "columnLineage" in facets): facets for run, facets in own if run.id in runs}
    return ranked[max(ranked)] if ranked else {}


def _confirmed(facet: Document, dataset: responses.Dataset) -> Document:
    """Marquez's column edges never expire, and its facet echoes those that it dropped: require both."""
    stored = {
        (column.name, source.namespace, source.dataset, source.field)
        for column in dataset.column_lineage or ()
        for source in column.input_fields
    }
    fields = {}
    for name, column in mapping(facet.get("fields")).items():
        sources = [
            source
            for source in entries(mapping(column).get("inputFields"))
            if (name, source.get("namespace"), source.get("name"), source.get("field")) in stored
        ]
        fields[name] = mapping(column) | {"inputFields": sources}
    return facet | {"fields": fields}


def _described(name: Name, dataset: responses.Dataset, written: list[Document] | None) -> Document:
    """A graph's node has the fields as last written, where the dataset itself adds all that readers saw."""
    facets = dataset.facets or {}
    # Only the facet has nested fields.
    latest = {field.get("name"): field for field in entries(mapping(facets.get("schema")).get("fields"))}
    if written:
        fields = [latest.get(field["name"], {}) | field for field in written]
    else:
        fields = [latest.get(field["name"], field) for field in dataset.fields or ()]
    return {
        "namespace": name.namespace,
        "name": name.name,
        "facets": {"schema": {"fields": fields}, "symlinks": facets.get("symlinks")},
    }
