"""What a stream of events said, boiled down to runs. Neither order nor repetition of events changes it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from lab.lineage.model import events
from lab.lineage.model.events import UNKNOWN_TIME, Assertion, Derivation, Event, mapping, text
from lab.lineage.model.graph import Direction, Field, Name, RunState
from lab.lineage.model.renames import Rename, renamed

S = TypeVar("S")
T = TypeVar("T")

_FINAL_STATES: dict[str, RunState] = {
    "COMPLETE": "COMPLETED",
    "COMPLETED": "COMPLETED",
    "ABORT": "ABORTED",
    "ABORTED": "ABORTED",
    "FAIL": "FAILED",
    "FAILED": "FAILED",
}
_SIDES: tuple[tuple[Direction, str], ...] = (("input", "inputs"), ("output", "outputs"))
_TIMED_FACETS = ("ownership", "dataQualityAssertions", "dataQualityMetrics", "outputStatistics")
_HEARTBEATS_KEPT = 4
_CACHED_FACET_BYTES = 64 * 1024 * 1024
_ERROR_CHARACTERS = 4000
_encode = msgspec.json.Encoder().encode


class Use(msgspec.Struct, frozen=True, eq=False, gc=False):
    """What one event said of one dataset. Equal ones are shared between runs, and compared by identity."""

    dataset: Name
    direction: Direction
    fields: tuple[Field, ...]
    derivations: frozenset[Derivation]


class Run(msgspec.Struct, eq=False, gc=False):
    """A run. A job event, which has none, is kept as one with an empty id."""

    job: Name
    id: str
    first_s: float
    last_s: float
    parent: str = ""
    parent_job: Name | None = None
    started: bool = False
    final: tuple[float, RunState] | None = None
    processing: str = ""
    heartbeats_s: tuple[float, ...] = ()
    error: tuple[float, str] | None = None
    sql: tuple[float, str] | None = None
    # When each was first and last said.
    uses: dict[Use, tuple[float, float]] = {}
    rows: dict[Name, tuple[float, int]] | None = None

    @property
    def state(self) -> RunState:
        return self.final[1] if self.final else "RUNNING" if self.started else "UNKNOWN"

    @property
    def streaming(self) -> bool:
        return self.processing in ("STREAMING", "SERVICE")

    @property
    def duration_s(self) -> float | None:
        if self.final and self.started and self.first_s != UNKNOWN_TIME:
            return self.final[0] - self.first_s
        return None


def _keep_latest(facts: dict[Any, Any], key: object, timed: tuple[Any, ...]) -> None:
    if key not in facts or timed > facts[key]:
        facts[key] = timed


def _precedence(final: tuple[float, RunState]) -> tuple[bool, float, RunState]:
    # The first final event settles a run, but Spark can send both COMPLETE and FAIL for one that failed.
    return final[1] != "FAILED", *final


class History:
    """Names are as the events spelled them, after renaming: symlinks are listed, and not yet followed."""

    def __init__(
        self,
        *,
        renames: Sequence[Rename] = (),
        at_s: float | None = None,
        watch: events.Watcher | None = None,
    ) -> None:
        self.event_count = 0
        self.newest_s = UNKNOWN_TIME
        self.runs: dict[Name, dict[str | float, Run]] = {}
        self.declarations: set[tuple[float, Use]] = set()
        self.symlinks: set[tuple[Name, Name]] = set()
        self.job_owners: dict[Name, tuple[float, tuple[str, ...]]] = {}
        self.dataset_owners: dict[Name, tuple[float, tuple[str, ...]]] = {}
        self.producers: dict[Name, tuple[float, str]] = {}
        # By dataset and reporter: a job's name, or None for a dataset event.
        self.assertions: dict[tuple[Name, Name | None], tuple[float, tuple[Assertion, ...]]] = {}
        self.measured_rows: set[tuple[Name, float, int]] = set()
        self._renames = renames
        self._at_s = at_s
        self._watch = watch
        self._names: dict[tuple[str, str], Name] = {}
        self._uses: dict[tuple[Name, Direction, int, int], Use] = {}
        self._shared: dict[Any, Any] = {}
        self._facets: dict[tuple[object, bytes], Any] = {}
        self._facet_bytes = 0

    def add(self, stream: Iterable[Event]) -> "History":
        """Take in events, and show each to `watch`. One whose job or dataset has no name is passed over."""
        for event in stream:
            time_s = events.parse_time(event.get("eventTime")) or UNKNOWN_TIME
            if self._at_s is not None and time_s > self._at_s:
                continue
            if events.is_named(event.get("job")):
                self._add_job_event(event, time_s)
            elif events.is_named(event.get("dataset")):
                self.declarations.add((time_s, self._use(event["dataset"], "output", time_s, None)))
            else:
                continue
            if self._watch:
                self._watch(event)
            self.event_count += 1
            self.newest_s = max(self.newest_s, time_s)
        return self

    def _name(self, node: dict[str, Any]) -> Name:
        spelled = (node.get("namespace", ""), node["name"])
        if not (isinstance(spelled[0], str) and isinstance(spelled[1], str)):
            spelled = (text(spelled[0]), text(spelled[1]))
        name = self._names.get(spelled)
        if name is None:
            name = self._names[spelled] = renamed(Name(*spelled), self._renames)
        return name

    def _add_job_event(self, event: Event, time_s: float) -> None:
        job, details = self._name(event["job"]), mapping(event.get("run"))
        run_id = text(details.get("runId")).lower()
        runs = self.runs.setdefault(job, {})
        run = runs.get(run_id or time_s)
        if run is None:
            run = runs[run_id or time_s] = Run(job, run_id, time_s, time_s)
        else:
            run.first_s, run.last_s = min(run.first_s, time_s), max(run.last_s, time_s)
        self._note_type(run, text(event.get("eventType")).upper(), time_s)
        self._note_run_facets(run, mapping(details.get("facets")), time_s)
        self._note_job_facets(run, mapping(event["job"].get("facets")), time_s)
        _keep_latest(self.producers, job, (time_s, text(event.get("producer"))))
        once = (time_s, time_s)
        for direction, side in _SIDES:
            for dataset in events.named_entries(event.get(side)):
                use = self._use(dataset, direction, time_s, run)
                first_s, last_s = run.uses.setdefault(use, once)
                if time_s > last_s:
                    run.uses[use] = (first_s, time_s)
                elif time_s < first_s:
                    run.uses[use] = (time_s, last_s)

    def _note_type(self, run: Run, event_type: str, time_s: float) -> None:
        if event_type in _FINAL_STATES:
            final = (time_s, _FINAL_STATES[event_type])
            run.final = min(run.final, final, key=_precedence) if run.final else final
        elif event_type in ("START", "RUNNING"):
            run.started = True
            if event_type == "RUNNING":
                run.heartbeats_s = tuple(sorted({*run.heartbeats_s, time_s})[-_HEARTBEATS_KEPT:])

    def _note_run_facets(self, run: Run, facets: dict[str, Any], time_s: float) -> None:
        if parent := facets.get("parent") or facets.get("parentRun"):
            run.parent = max(run.parent, text(mapping(mapping(parent).get("run")).get("runId")).lower())
            if events.is_named(job := mapping(parent).get("job")):
                run.parent_job = max(run.parent_job or self._name(job), self._name(job))
        if error := mapping(facets.get("errorMessage")):
            message = (text(error.get("message")) or text(error.get("stackTrace")))[:_ERROR_CHARACTERS]
            run.error = max(run.error or (time_s, ""), (time_s, message))

    def _note_job_facets(self, run: Run, facets: dict[str, Any], time_s: float) -> None:
        if processing := text(mapping(facets.get("jobType")).get("processingType")):
            run.processing = self._share(max(run.processing, processing.upper()))
        if query := text(mapping(facets.get("sql")).get("query")):
            run.sql = max(run.sql or (time_s, ""), (time_s, self._share(query)))
        if "ownership" in facets:
            _keep_latest(self.job_owners, run.job, (time_s, events.owner_names(facets["ownership"])))

    def _use(self, dataset: dict[str, Any], direction: Direction, time_s: float, run: Run | None) -> Use:
        name, facets = self._name(dataset), mapping(dataset.get("facets"))
        use = self._parsed((name, direction), facets, self._new_use)
        if not facets.keys().isdisjoint(_TIMED_FACETS):
            self._note_timed_facets(name, facets, time_s, run)
        for holder in (dataset.get("inputFacets"), dataset.get("outputFacets")):
            if holder:
                self._note_timed_facets(name, mapping(holder), time_s, run)
        return use

    def _new_use(self, subject: tuple[Name, Direction], facets: dict[str, Any]) -> Use:
        name, direction = subject
        # Some facet may differ in every run, such as a version, while the costly ones stay the same.
        fields = self._parsed("schema", facets.get("schema"), self._read_facet)
        column_lineage = facets.get("columnLineage") if direction == "output" else None
        derivations = self._parsed("columnLineage", column_lineage, self._read_facet)
        for alias in events.named_entries(mapping(facets.get("symlinks")).get("identifiers")):
            self.symlinks.add((name, self._name(alias)))
        key = (name, direction, id(fields), id(derivations))
        return self._uses.get(key) or self._uses.setdefault(key, Use(name, direction, fields, derivations))

    def _read_facet(self, kind: str, facet: object) -> Any:
        if kind == "schema":
            return self._share(events.schema_fields(facet))
        return self._share(events.derivations(facet, self._name))

    def _note_timed_facets(self, name: Name, facets: dict[str, Any], time_s: float, run: Run | None) -> None:
        if "ownership" in facets:
            _keep_latest(self.dataset_owners, name, (time_s, events.owner_names(facets["ownership"])))
        if "dataQualityAssertions" in facets:
            results = events.assertions(facets["dataQualityAssertions"])
            _keep_latest(self.assertions, (name, run.job if run else None), (time_s, results))
        if "dataQualityMetrics" in facets:
            rows = events.row_count(facets["dataQualityMetrics"])
            if rows is not None:
                self.measured_rows.add((name, time_s, rows))
        if run and "outputStatistics" in facets:
            rows = events.row_count(facets["outputStatistics"])
            if rows is not None:
                run.rows = run.rows or {}
                _keep_latest(run.rows, name, (time_s, rows))

    def _parsed(self, subject: S, facets: Any, parse: Callable[[S, Any], T]) -> T:
        """Runs repeat their facets, and encoding them for a look-up costs far less than reading them."""
        try:
            key = (subject, _encode(facets))
        except (UnicodeEncodeError, TypeError):
            return parse(subject, facets)
        value: T | None = self._facets.get(key)
        if value is None:
            self._facet_bytes += len(key[1])
            if self._facet_bytes > _CACHED_FACET_BYTES:
                self._facets, self._facet_bytes = {}, 0
            value = self._facets[key] = parse(subject, facets)
        return value

    def _share(self, value: T) -> T:
        shared: T = self._shared.setdefault(value, value)
        return shared
