"""A lineage is a graph from any source, with the runs behind it unless it was saved without them."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial

from lab.core.checks import Store
from lab.core.errors import InputError
from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.events import Event, Watcher
from lab.lineage.model.fold import graph_of
from lab.lineage.model.graph import Graph, Job, Name
from lab.lineage.model.history import History
from lab.lineage.model.index import Index
from lab.lineage.model.renames import Rename, renamed
from lab.lineage.model.timeline import Timeline


class Lineage:
    """`history` is called only when a question needs runs, since a server may hold a great many events."""

    def __init__(
        self,
        graph: Graph,
        store: Store = "events",
        history: Callable[[], History] | None = None,
        *,
        at_s: float | None = None,
        renames: Sequence[Rename] = (),
        stated: Callable[[History], Graph] | None = None,
        all_runs: bool = False,
    ) -> None:
        self.graph = graph
        self.store = store
        self.at_s = at_s
        self.all_runs = all_runs
        self.renames = tuple(renames)
        self._history = cache(history) if history else None
        self._stated = stated
        self._late_renames: tuple[Rename, ...] = ()
        # The lineage as the emitters reported it, where this one also holds what the jobs' SQL says.
        self.reported: Lineage | None = None

    @cached_property
    def index(self) -> Index:
        return Index(self.graph)

    @cached_property
    def stated_index(self) -> Index:
        """The graph that the events state. One that a server shows may have lost a private column's path."""
        if self._stated is None or self._history is None:
            return self.index
        if self.reported:
            return Index(self.reported._with_derived(self.reported.stated_index))
        graph = self._stated(self._history())
        return Index(merge_graphs([graph], self._late_renames) if self._late_renames else graph)

    @cached_property
    def timeline(self) -> Timeline | None:
        if self._history is None:
            return None
        job_name = cache(lambda name: renamed(name, self._late_renames))
        return Timeline(self._history(), job_name, lambda name: self.index.main(job_name(name)))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Return what the events said of lineage that was not understood. The graph may lack a path there."""
        return self.graph.warnings

    @property
    def now_s(self) -> float:
        return time.time() if self.at_s is None else self.at_s

    def require_timeline(self, question: str) -> Timeline:
        if self.timeline is None:
            raise no_runs(question)
        return self.timeline

    def job_owners(self, job: Name) -> tuple[str, ...]:
        return self.timeline.job_owners.get(job, ()) if self.timeline else ()

    def dataset_owners(self, dataset: Name) -> tuple[str, ...]:
        """Return the dataset's own owners or, failing those, the owners of the jobs that write it."""
        own = self.timeline.dataset_owners.get(dataset, ()) if self.timeline else ()
        return own or tuple(
            sorted({name for job in self.index.writers[dataset] for name in self.job_owners(job)})
        )

    def with_renames(self, rules: Sequence[Rename]) -> "Lineage":
        """Return the same lineage under those of the rules that it was not already read with."""
        new = tuple(rule for rule in rules if rule not in self.renames)
        if not new:
            return self
        if self.reported:
            return self.reported.with_renames(new).with_sql()
        lineage = self._with_graph(merge_graphs([self.graph], new))
        lineage.renames += new
        lineage._late_renames += new
        return lineage

    def with_sql(self, wanted: bool = True) -> "Lineage":
        """Return the same lineage with what the jobs' SQL says, if that is wanted."""
        if self.reported or not wanted:
            return self
        lineage = self._with_graph(self._with_derived(self.index))
        lineage.reported = self
        return lineage

    def _with_derived(self, index: Index) -> Graph:
        # sqlglot is slow to load.
        from lab.lineage.witness.amending import amended
        from lab.lineage.witness.evidence import Evidence

        history = self._history() if self._history else History()
        evidence = Evidence(index, history, self._late_renames, all_runs=self.all_runs)
        return amended(index, evidence, self.renames)

    def _with_graph(self, graph: Graph) -> "Lineage":
        lineage = Lineage(
            graph,
            self.store,
            self._history,
            at_s=self.at_s,
            renames=self.renames,
            stated=self._stated,
            all_runs=self.all_runs,
        )
        lineage._late_renames = self._late_renames
        return lineage


def no_runs(question: str) -> InputError:
    return InputError(
        f"{question} needs runs, and a saved graph holds none.", "Read events or a Marquez URL with --from."
    )


def lineage_of(
    events: Iterable[Event],
    *,
    store: Store,
    graph: Graph | None = None,
    all_runs: bool = False,
    at_s: float | None = None,
    renames: Sequence[Rename] = (),
    watch: Watcher | None = None,
) -> Lineage:
    """Fold `events`; or, given the `graph` that Marquez answered, keep them for questions about runs.

    Marquez's graph is the present one, so the events are folded after all for `all_runs` and `at_s`.
    """
    history = History(renames=renames, at_s=at_s, watch=watch)
    if graph is not None and not all_runs and at_s is None:
        graph = merge_graphs([graph], renames) if renames else graph
        return Lineage(
            graph,
            store,
            lambda: history.add(events),
            renames=renames,
            stated=partial(_with_other_jobs, graph),
        )
    folded = graph_of(history.add(events), all_runs=all_runs)
    return Lineage(folded, store, lambda: history, at_s=at_s, renames=renames, all_runs=all_runs)


def _with_other_jobs(shown: Graph, history: History) -> Graph:
    """Fold the history, and add the jobs that others have sent to the same server."""
    folded = graph_of(history)
    own = {*history.runs, *(job.id for job in folded.jobs)}

    def is_own(job: Job) -> bool:
        return not own.isdisjoint(job.names_in_events)

    others = {job.id: job for job in shown.jobs if not is_own(job)}
    index = Index(shown)
    names = {name for job in others for name in (*index.sources[job], *index.targets[job])}
    rest = Graph(
        tuple(others.values()),
        tuple(dataset for dataset in shown.datasets if dataset.id in names),
        tuple(edge for edge in shown.edges if edge.job in others),
        tuple(edge for edge in shown.column_edges if edge.job in others),
    )
    return merge_graphs([rest, folded]) if others else folded
