"""A history boils events down to runs. Neither the order nor the repetition of events changes it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import msgspec

from lab.lineage.model import events, facets
from lab.lineage.model.events import UNKNOWN_TIME, Event, mapping, text
from lab.lineage.model.explicit import dataset_lineage, job_lineage
from lab.lineage.model.facets import Assertion
from lab.lineage.model.graph import Name, RunState
from lab.lineage.model.records import MOST_QUERIES, Final, JobRun, Role, Use
from lab.lineage.model.renames import Rename, renamed

S = TypeVar("S")
T = TypeVar("T")
Facets = dict[str, Any]

_FINAL_STATES: dict[str, RunState] = {
    "COMPLETE": "COMPLETED",
    "COMPLETED": "COMPLETED",
    "ABORT": "ABORTED",
    "ABORTED": "ABORTED",
    "FAIL": "FAILED",
    "FAILED": "FAILED",
}
_SIDES: tuple[tuple[Role, str], ...] = (("input", "inputs"), ("output", "outputs"))
_TIMED_FACETS = ("ownership", "dataQualityAssertions", "dataQualityMetrics", "outputStatistics")
_HEARTBEATS_KEPT = 4
_CACHED_FACET_BYTES = 64 * 1024 * 1024
_ERROR_CHARACTERS = 4000
_encode = msgspec.json.Encoder().encode


def keep_latest(facts: dict[Any, Any], key: object, timed: Any) -> None:
    if key not in facts or timed > facts[key]:
        facts[key] = timed


def _precedence(final: Final) -> tuple[bool, float, RunState]:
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
        self.runs: dict[Name, dict[str | float, JobRun]] = {}
        # What dataset events said, and when.
        self.declarations: set[tuple[float, Use]] = set()
        self.declared_assertions: dict[Name, tuple[float, tuple[Assertion, ...]]] = {}
        # When each facet was last marked `_deleted`, by its holder and its key.
        self.job_deletions: dict[tuple[Name, str], float] = {}
        self.dataset_deletions: dict[tuple[Name, str], float] = {}
        self.job_owners: dict[Name, tuple[float, tuple[str, ...]]] = {}
        self.dataset_owners: dict[Name, tuple[float, tuple[str, ...]]] = {}
        self.producers: dict[Name, tuple[float, str]] = {}
        self.measured_rows: set[tuple[Name, float, int]] = set()
        self._renames = renames
        self._at_s = at_s
        self._watch = watch
        self._names: dict[tuple[str, str], Name] = {}
        self._uses: dict[tuple[object, ...], Use] = {}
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
                uses = self._dataset(event["dataset"], "output", time_s, None, None)
                self.declarations.update((time_s, use) for use in uses)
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
            run = runs[run_id or time_s] = JobRun(job, run_id, time_s, time_s)
        else:
            run.first_s, run.last_s = min(run.first_s, time_s), max(run.last_s, time_s)
        self._note_type(run, text(event.get("eventType")).upper(), time_s)
        if run_facets := mapping(details.get("facets")):
            self._note_run_facets(run, run_facets, time_s)
        job_facets, deleted = facets.without_deleted(mapping(event["job"].get("facets")))
        for key in deleted:
            keep_latest(self.job_deletions, (job, key), time_s)
        uses = self._note_job_facets(run, job_facets, time_s)
        keep_latest(self.producers, job, (time_s, text(event.get("producer"))))
        tests = run_facets.get("test")
        for role, side in _SIDES:
            for dataset in events.named_entries(event.get(side)):
                uses += self._dataset(dataset, role, time_s, run, tests)
        once = (time_s, time_s)
        for use in uses:
            first_s, last_s = run.uses.setdefault(use, once)
            if time_s > last_s:
                run.uses[use] = (first_s, time_s)
            elif time_s < first_s:
                run.uses[use] = (time_s, last_s)
        if pattern := mapping(job_facets.get("jobType")).get("emissionPattern"):
            self._note_pattern(run, text(mapping(pattern).get("eventContentMode")).upper(), uses, time_s)
        # The test facet names no dataset, so its results can be placed only where the event has just one.
        if tests and len(tested := {use.dataset for use in uses}) == 1 and not _has_assertions(event):
            self._note_assertions(tested.pop(), facets.results_of_tests(tests), time_s, run, tests)

    def _note_type(self, run: JobRun, event_type: str, time_s: float) -> None:
        if event_type in _FINAL_STATES:
            final = (time_s, _FINAL_STATES[event_type])
            run.final = min(run.final, final, key=_precedence) if run.final else final
        elif event_type == "START":
            run.sent_start = True
        elif event_type == "RUNNING":
            run.heartbeats_s = tuple(sorted({*run.heartbeats_s, time_s})[-_HEARTBEATS_KEPT:])

    def _note_run_facets(self, run: JobRun, held: Facets, time_s: float) -> None:
        if parent := mapping(held.get("parent") or held.get("parentRun")):
            run.parent = max(run.parent, _run_id(parent))
            run.root = max(run.root, _run_id(mapping(parent.get("root"))))
            if events.is_named(job := parent.get("job")):
                run.parent_job = max(run.parent_job or self._name(job), self._name(job))
        if error := mapping(held.get("errorMessage")):
            message = (text(error.get("message")) or text(error.get("stackTrace")))[:_ERROR_CHARACTERS]
            run.error = max(run.error or (time_s, ""), (time_s, message))
        extraction = mapping(held.get("extractionError"))
        if extraction.get("failedTasks") or extraction.get("errors"):
            run.warnings |= {
                "its emitter could not extract all of its lineage (see the extractionError facet)"
            }
        if "lineage" in held or "columnLineage" in held:
            run.warnings |= {"lineage among the facets of a run is not understood"}
        if facets.lineage_keys(tuple(held)):
            run.warnings |= set(facets.unknown_facets("the run", held))

    def _note_job_facets(self, run: JobRun, held: Facets, time_s: float) -> list[Use]:
        """Return the uses that a `lineage` facet states."""
        if kind := mapping(held.get("jobType")):
            run.processing = self._share(max(run.processing, text(kind.get("processingType")).upper()))
            run.integration = self._share(max(run.integration, text(kind.get("integration")).upper()))
        if "sql" in held and (query := text(mapping(held["sql"]).get("query"))):
            run.sql = max(run.sql or (time_s, ""), (time_s, self._share(query)))
            said = (self._share(query), text(mapping(held["sql"]).get("dialect")).lower())
            if said not in run.queries:
                run.queries = self._share(frozenset(sorted({*run.queries, said})[: MOST_QUERIES + 1]))
        if "ownership" in held:
            keep_latest(self.job_owners, run.job, (time_s, facets.owner_names(held["ownership"])))
        if "lineage" in held or facets.lineage_keys(tuple(held)):
            run.warnings |= set(facets.unknown_facets("the job", held))
        if held.get("lineage") is None:
            return []
        uses, warnings = self._parsed(run.job, held["lineage"], self._read_job_lineage)
        run.warnings |= warnings
        return list(uses)

    def _read_job_lineage(self, job: Name, facet: object) -> tuple[tuple[Use, ...], frozenset[str]]:
        uses, warnings = job_lineage(job, facet, self._name)
        return tuple(map(self._shared_use, uses)), warnings

    def _note_pattern(self, run: JobRun, mode: str, uses: list[Use], time_s: float) -> None:
        if mode == "COMPLETE_SNAPSHOT":
            run.snapshots_s = run.snapshots_s or {}
            for use in uses:
                keep_latest(run.snapshots_s, use.role, time_s)
                if use.role == "output":
                    keep_latest(run.snapshots_s, "explicit", time_s)
        elif mode not in ("ACCUMULATIVE", ""):
            run.warnings |= {
                f"the eventContentMode '{mode:.40}' is not understood, and was read as ACCUMULATIVE"
            }

    def _dataset(
        self, dataset: dict[str, Any], role: Role, time_s: float, run: JobRun | None, tests: object
    ) -> tuple[Use, ...]:
        name, held = self._name(dataset), mapping(dataset.get("facets"))
        uses, deleted = self._parsed((name, role), held, self._read_dataset)
        for key in deleted:
            keep_latest(self.dataset_deletions, (name, key), time_s)
        if not held.keys().isdisjoint(_TIMED_FACETS):
            self._note_timed_facets(name, facets.without_deleted(held)[0], time_s, run, tests)
        for holder in (dataset.get("inputFacets"), dataset.get("outputFacets")):
            if holder:
                self._note_timed_facets(name, mapping(holder), time_s, run, tests)
        return uses

    def _read_dataset(
        self, subject: tuple[Name, Role], held: Facets
    ) -> tuple[tuple[Use, ...], tuple[str, ...]]:
        name, role = subject
        held, deleted = facets.without_deleted(held)
        warnings = list(facets.dataset_warnings(name, held))
        # Some facet may differ in every run, such as a version, while the costly ones stay the same.
        fields, order = self._parsed("schema", held.get("schema"), self._read_facet)
        derivations, readable = self._parsed("columnLineage", held.get("columnLineage"), self._read_facet)
        if not readable:
            warnings.append(facets.unreadable("columnLineage", name))
        links = events.named_entries(mapping(held.get("symlinks")).get("identifiers"))
        use = Use(
            name,
            role,
            fields,
            derivations,
            tuple(map(self._name, links)),
            *facets.lifecycle_change(held.get("lifecycleStateChange"), self._name),
            is_view=text(mapping(held.get("datasetType")).get("datasetType")).upper() == "VIEW",
            warnings=tuple(warnings),
            order=order,
        )
        uses = [use]
        if held.get("lineage") is not None and role == "output":
            uses.append(dataset_lineage(name, held["lineage"], self._name))
        return tuple(map(self._shared_use, uses)), deleted

    def _read_facet(self, kind: str, facet: object) -> Any:
        if kind == "schema":
            return self._share(facets.schema_fields(facet)), self._share(facets.field_order(facet))
        return self._share(facets.column_lineage(facet, self._name))

    def _note_timed_facets(
        self, name: Name, held: Facets, time_s: float, run: JobRun | None, tests: object
    ) -> None:
        if "ownership" in held:
            keep_latest(self.dataset_owners, name, (time_s, facets.owner_names(held["ownership"])))
        if "dataQualityAssertions" in held:
            self._note_assertions(
                name, facets.assertions(held["dataQualityAssertions"], tests), time_s, run, tests
            )
        if "dataQualityMetrics" in held:
            rows = facets.row_count(held["dataQualityMetrics"])
            if rows is not None:
                self.measured_rows.add((name, time_s, rows))
        if run and "outputStatistics" in held:
            rows = facets.row_count(held["outputStatistics"])
            if rows is not None:
                run.rows = run.rows or {}
                keep_latest(run.rows, name, (time_s, rows))

    def _note_assertions(
        self, name: Name, results: tuple[Assertion, ...], time_s: float, run: JobRun | None, tests: object
    ) -> None:
        if run is None:
            keep_latest(self.declared_assertions, name, (time_s, results))
        # A run whose tests were all skipped leaves the earlier results standing.
        elif results or not tests:
            run.assertions = run.assertions or {}
            keep_latest(run.assertions, name, (time_s, self._share(results)))

    def _parsed(self, subject: S, facet: Any, parse: Callable[[S, Any], T]) -> T:
        """Runs repeat their facets, and encoding them for a look-up costs far less than reading them."""
        try:
            key = (subject, _encode(facet))
        except (UnicodeEncodeError, TypeError):
            return parse(subject, facet)
        value: T | None = self._facets.get(key)
        if value is None:
            self._facet_bytes += len(key[1])
            if self._facet_bytes > _CACHED_FACET_BYTES:
                self._facets, self._facet_bytes = {}, 0
            value = self._facets[key] = parse(subject, facet)
        return value

    def _shared_use(self, use: Use) -> Use:
        # Schemas are shared already, so their identity stands for them and spares hashing each field.
        name, role, fields, *rest = msgspec.structs.astuple(use)
        return self._uses.setdefault((name, role, id(fields), *rest), use)

    def _share(self, value: T) -> T:
        shared: T = self._shared.setdefault(value, value)
        return shared


def _run_id(holder: dict[str, Any]) -> str:
    return text(mapping(holder.get("run")).get("runId")).lower()


def _has_assertions(event: Event) -> bool:
    return any(
        "dataQualityAssertions" in mapping(dataset.get(holder))
        for _, side in _SIDES
        for dataset in events.named_entries(event.get(side))
        for holder in ("facets", "inputFacets", "outputFacets")
    )
