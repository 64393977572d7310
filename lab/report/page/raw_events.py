"""This module keeps the few events of each node that a page carries, and how they were captured."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from lab.lineage.model.events import UNKNOWN_TIME, Event, entries, is_named, mapping, parse_time, text
from lab.lineage.model.graph import Name
from lab.report.lines import printable
from lab.report.picture import Node

KEPT_PER_NODE = 12

_OWN_EMITTER = "urn:lineage-lab:emitters"
_OWN_PLAN_READER = f"{_OWN_EMITTER}#plan"
_CLIENT = r"/client/(python|java)"
_EMITTERS = {
    r"^urn:lineage-lab:connect-smt": "SMT",
    f"^{_OWN_PLAN_READER}": "query plan",
    f"^{_OWN_EMITTER}|{_CLIENT}": "by hand",
    r"^urn:lineage-lab:orchestrator": "",  # It only opens and closes the runs that others describe.
    r"/integration/(flink|spark|hive)": "listener",
    r"/integration/dbt": "dbt artifacts",
    r"airflow": "provider",
}


class RawEvent(NamedTuple):
    """`event` names the nodes. `body` is what is shown, where the journal received something else."""

    time_s: float
    number: int
    event: Event
    body: bytes | None
    repairs: Sequence[str]

    @property
    def text(self) -> str:
        if self.body is not None:
            return self.body.decode(errors="replace")
        return json.dumps(self.event, ensure_ascii=False, separators=(",", ":"), default=str)

    @property
    def datasets(self) -> set[Name]:
        named = (each for side in ("inputs", "outputs", "dataset") for each in entries(self.event.get(side)))
        return {_name(each) for each in named if is_named(each)}

    @property
    def explains(self) -> bool:
        """Tell whether it holds SQL or an error."""
        return "sql" in _facets(self.event, "job") or "errorMessage" in _facets(self.event, "run")


class RawEvents:
    """Of a run's events of one type from one emitter, only the newest is kept, so heartbeats are one."""

    def __init__(self) -> None:
        self.counts: Counter[Node] = Counter()
        self.kept: dict[Node, dict[tuple[str, ...], RawEvent]] = defaultdict(dict)
        self.engines: dict[Name, str] = {}
        self.producers: dict[Name, set[str]] = defaultdict(set)
        # Those that began a run or described a dataset. Flink's listener sends heartbeats for any job.
        self.describers: dict[Name, set[str]] = defaultdict(set)
        self._added = 0
        # The fold keeps only the start of a message, and no stack trace.
        self._errors: dict[str, RawEvent] = {}

    def add(self, event: Event, body: bytes | None = None, repairs: Sequence[str] = ()) -> None:
        producer, run = text(event.get("producer")), mapping(event.get("run"))
        if is_named(event.get("job")):
            node = Node("job", _name(event["job"]))
            self._note_engine(node.name, mapping(event["job"].get("facets")), mapping(run.get("facets")))
            self.producers[node.name].add(producer)
            self.describers[node.name].update(_describers(event))
        elif is_named(event.get("dataset")):
            node = Node("dataset", _name(event["dataset"]))
        else:
            return
        self._added += 1
        self.counts[node] += 1
        raw = RawEvent(parse_time(event.get("eventTime")) or UNKNOWN_TIME, self._added, event, body, repairs)
        kept, key = self.kept[node], (text(run.get("runId")), text(event.get("eventType")), producer)
        kept[key] = max(kept.get(key, raw), raw)
        if mapping(_facets(event, "run").get("errorMessage")):
            self._errors[key[0].lower()] = max(self._errors.get(key[0].lower(), raw), raw)
        if len(kept) > KEPT_PER_NODE:
            oldest = min(kept, key=kept.__getitem__)
            if kept.pop(oldest) is self._errors.get(oldest[0].lower()):
                del self._errors[oldest[0].lower()]

    def error(self, run_id: str) -> str:
        """Return the run's whole message and stack trace, if its event is among those kept."""
        raw = self._errors.get(run_id)
        facet = _facets(raw.event, "run")["errorMessage"] if raw else {}
        message, trace = text(facet.get("message")), text(facet.get("stackTrace"))
        return trace if trace.startswith(message) else f"{message}\n\n{trace}".rstrip()

    def within(self, room: int) -> Iterator[tuple[RawEvent, Node, str]]:
        """Take each node's newest event, then each one's next. Those with SQL or an error come first."""
        newest_first = (
            [(raw, node) for raw in sorted(kept.values(), reverse=True)] for node, kept in self.kept.items()
        )
        in_turns = filter(None, chain.from_iterable(zip_longest(*newest_first)))
        misses = 0
        for raw, node in sorted(in_turns, key=lambda each: not each[0].explains):
            if len(content := raw.text) <= room:
                room -= len(content)
                yield raw, node, content
            elif (misses := misses + 1) > 20:
                return

    def _note_engine(self, job: Name, job_facets: Event, run_facets: Event) -> None:
        engine = mapping(run_facets.get("processing_engine"))
        name = text(mapping(job_facets.get("jobType")).get("integration")) or text(engine.get("name"))
        if name:
            self.engines[job] = "dbt" if name.lower() == "dbt" else name.replace("_", " ").title()


def capture_methods(producers: set[str]) -> str:
    """Give words such as `listener + by hand` for the events' `producer`. An unknown one gives none."""
    found = {
        next((word for pattern, word in _EMITTERS.items() if re.search(pattern, each)), "")
        for each in producers
    }
    return " + ".join(sorted(found - {""}, reverse=True))


def short_label(job: Name, parents: tuple[Name, ...], engine: str) -> tuple[str, str] | None:
    """Spark's listener calls a job `application.plan_node.target`. The target is drawn beside it anyway."""
    if engine.lower() != "spark":
        return None
    named = (each.name for each in parents if job.name.startswith(f"{each.name}."))
    application = next(named, job.name.partition(".")[0])
    action = job.name[len(application) + 1 :].partition(".")[0]
    action = re.sub(r"^(execute|atomic)_|_(command|dynamic|exec|exec_v1)$|_hadoop_fs_relation", "", action)
    return (printable(application), action.replace("_", " ")) if re.fullmatch(r"[a-z0-9_]+", action) else None


def emitter_of(event: Event) -> str:
    """Give the `producer`, and tell the lab's two Flink emitters apart, which share theirs."""
    producer = text(event.get("producer"))
    # Lineage declared by hand is only added to the listener's run. The plan's reader begins and ends a run.
    is_from_plan = "flink_job" in _facets(event, "run") and event.get("eventType") != "RUNNING"
    return _OWN_PLAN_READER if producer == _OWN_EMITTER and is_from_plan else producer


def _describers(event: Event) -> Iterator[str]:
    emitter = emitter_of(event)
    if event.get("eventType") == "START":
        yield emitter
    for dataset in entries(event.get("inputs")) + entries(event.get("outputs")):
        for facet in mapping(dataset.get("facets")).values():
            signed = text(mapping(facet).get("_producer"))
            # OpenLineage's client signs with its own name a facet that an integration left unsigned.
            yield emitter if signed == event.get("producer") or re.search(_CLIENT, signed) else signed


def _facets(event: Event, holder: str) -> Event:
    return mapping(mapping(event.get(holder)).get("facets"))


def _name(node: Event) -> Name:
    return Name(text(node.get("namespace")), text(node["name"]))
