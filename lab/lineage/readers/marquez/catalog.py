"""Look up the jobs, datasets and versions in Marquez's own model."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

from lab.lineage.model.graph import Name
from lab.lineage.readers.marquez import responses
from lab.lineage.readers.marquez.api import Api, Unanswerable, api_of, path_of

K = TypeVar("K")
V = TypeVar("V")

_PER_PAGE = 100
_PAGES_KEPT = 64
_DEPTH = 3
_CONCURRENT_REQUESTS = 4

Facets = dict[str, Any]
Ends = responses.NodeData | responses.Job | responses.JobVersion


class Catalog:
    def __init__(self, api: Api, pool: ThreadPoolExecutor) -> None:
        self.api = api
        self._pool = pool
        self.dataset = cache(self._dataset)
        self.job_facets = cache(self._job_facets)
        self._get_page: Callable[..., responses.Page[Any]] = lru_cache(_PAGES_KEPT)(api.get)

    def each(self, ask: Callable[[K], V], keys: Iterable[K]) -> dict[K, V]:
        """Ask about several things side by side. `ask` must not call this in turn."""
        keys = list(keys)
        return dict(zip(keys, self._pool.map(ask, keys), strict=True))

    @cached_property
    def jobs(self) -> dict[Name, responses.Job]:
        return {job.id: job for job in self._paged(responses.Jobs, "jobs")}

    def nodes(self) -> tuple[dict[Name, Ends], dict[Name, responses.NodeData]]:
        """Return the job and dataset nodes of Marquez's graph. `jobs` has only each last run's datasets."""
        ends: dict[Name, Ends] = {}
        datasets: dict[Name, responses.NodeData] = {}

        def ask(job: Name) -> None:
            if job in ends:
                return
            try:
                node_id = f"job:{job.namespace}:{job.name}"
                for node in self.api.get(responses.Lineage, "lineage", nodeId=node_id, depth=_DEPTH).graph:
                    nodes = ends if node.type == "JOB" else datasets
                    nodes[Name(node.data.namespace, node.data.name)] = node.data
            except Unanswerable:
                pass
            if job not in ends:
                ends[job] = self.api.get(responses.Job, _path("jobs", job))

        # In a small graph the first answer covers nearly every job.
        jobs = sorted(self.jobs)
        self.each(ask, jobs[:1])
        self.each(ask, jobs)
        return {job: ends[job] for job in jobs}, datasets

    def _job_facets(self, job: Name) -> Facets:
        """Return the facets of the job's current version, which are all that is left of its job events."""
        return self.api.get(responses.Faceted, _path("jobs", job)).facets or {}

    def job_facets_of_run(self, run: responses.Run) -> Facets:
        path = path_of("jobs", "runs", run.id, "facets")
        return self.api.get(responses.Faceted, path, type="job").facets or {}

    def job_versions(self, job: Name) -> Iterator[responses.JobVersion]:
        return self._paged(responses.JobVersions, _path("jobs", job, "versions"))

    def datasets(self) -> list[responses.Dataset]:
        """List every dataset, connected to a job or not. An alias has an entry of its own."""

        def within(namespace: str) -> list[responses.Dataset]:
            return list(self._paged(responses.Datasets, path_of("namespaces", namespace, "datasets")))

        namespaces = (each.name for each in self._paged(responses.Namespaces, "namespaces"))
        return [dataset for listed in self.each(within, namespaces).values() for dataset in listed]

    def versions(self, dataset: Name) -> Iterator[responses.Version]:
        """Yield the newest first, and ask for older ones only while the caller goes on.

        Marquez lists none if any alias has the dataset's name. Asked for one by id, it fails on any alias.
        """
        return self._paged(responses.Versions, _path("datasets", dataset, "versions"))

    def _dataset(self, name: Name) -> responses.Dataset:
        return self.api.get(responses.Dataset, _path("datasets", name))

    def _paged(self, shape: type[responses.Page[V]], path: str) -> Iterator[V]:
        """Entries can change places between two pages. If one is lost that way, ask for all at once."""
        seen: set[object] = set()
        offset, limit = 0, _PER_PAGE
        while True:
            entries = self._get_page(shape, path, limit=limit, offset=offset).entries()
            yield from (entry for key, entry in dict(entries).items() if key not in seen)
            seen.update(key for key, _ in entries)
            if len(entries) == limit:
                offset += limit
            elif offset and len(seen) < offset + len(entries):
                offset, limit = 0, offset + 2 * limit
            else:
                return


def _path(kind: str, name: Name, *rest: str) -> str:
    return path_of("namespaces", name.namespace, kind, name.name, *rest)


@contextmanager
def catalog_of(url: str, api_key: str | None) -> Iterator[Catalog]:
    with api_of(url, api_key) as api, ThreadPoolExecutor(_CONCURRENT_REQUESTS) as pool:
        yield Catalog(api, pool)
