"""Whether a streaming job has committed all its input, judged by its consumer group or its checkpoints."""

import contextlib
import math
import time
from collections.abc import Callable

import msgspec

from lab.components.kafka.store import Offsets, TopicSpec
from lab.components.kafka.store import topics as kafka
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.definition.lab_file import Pipeline
from lab.pipelines import flink, streams
from lab.pipelines.context import SERVERS, Context, Run
from lab.pipelines.failures import JobFailedError

_STALL_TIMEOUT_S = 150
# So many failures in a row are the job's own; one or two follow any restart of a server.
_HOPELESS_RESTARTS = 5
# A job that has committed no offsets after this many checkpoints reads no topic.
_CHECKPOINTS_WITHOUT_OFFSETS = 3
_PEEK_AFTER_S = 2
_GROUP_AT_REST_S = 1.2


def input_topics(context: Context, name: str, pipeline: Pipeline, run: Run | None) -> list[str]:
    """Those that the pipeline `reads` or, failing that, those that its group has offsets for."""
    declared = [
        spec.topic for each in pipeline.reads if isinstance(spec := context.datasets[each].spec, TopicSpec)
    ]
    if declared or not context.endpoints.kafka or not run or run.engine not in streams.ENGINES:
        return declared
    listed = str(getattr(pipeline, "config", {}).get("topics", "")) if run.engine == "connect" else ""
    group = streams.ENGINES[run.engine].consumer_group(name)
    return sorted(
        {topic for topic, _ in kafka(context.datasets.clients).committed(group)}
        | set(listed.replace(",", " ").split())
    )


def committed_offsets(context: Context, name: str, run: Run) -> Offsets:
    offsets = kafka(context.datasets.clients).committed(streams.ENGINES[run.engine].consumer_group(name))
    for topic, partition, offset in run.checkpointed:
        offsets[topic, partition] = max(offset, offsets.get((topic, partition), 0))
    return offsets


def await_caught_up(context: Context, name: str, pipeline: Pipeline, run: Run) -> Run:
    """Wait as long as the job gets on, and fail with its own error if it does not.

    Return the run with what has been learned of it.
    """
    watch = _Watch(context, name, run)
    if run.engine == "flink" and not input_topics(context, name, pipeline, run):
        watch.await_checkpoints(_CHECKPOINTS_WITHOUT_OFFSETS)
    if topics := input_topics(context, name, pipeline, run):
        watch.await_offsets(topics)
    return watch.run


def await_sinks(context: Context, name: str, run: Run) -> None:
    """Flink's sources and sinks both commit at a checkpoint's end; by the next one the sinks are done."""
    if run.engine == "flink" and run.state == "RUNNING":
        _Watch(context, name, run).await_checkpoints(1)


class _Watch:
    def __init__(self, context: Context, name: str, run: Run) -> None:
        self._context, self._name, self.run = context, name, run
        # How far the job had read, and the number of the last checkpoint that had begun by then.
        self._read: tuple[Offsets, int] | None = None
        self._progress_at = time.monotonic()
        self._failures = self._failures_at_progress = streams.standing(
            context.endpoints, name, run
        ).failed_at_ms

    def await_offsets(self, topics: list[str]) -> None:
        store = kafka(self._context.datasets.clients)
        group = streams.ENGINES[self.run.engine].consumer_group(self._name)
        first, end = store.bounds(topics)
        lags: set[int] = set()

        def caught_up() -> None:
            reached = first | committed_offsets(self._context, self._name, self.run)
            reached = {each: reached[each] for each in first}
            lag = sum(max(end[each] - reached[each], 0) for each in end)
            # Flink's metrics are costly to fetch, and a group that moves needs no second opinion.
            moving = len(lags) > 1 and time.monotonic() - self._progress_at < _GROUP_AT_REST_S
            if lag and not moving and self.run.engine == "flink" and self._checkpoint_covers(reached, end):
                return
            if lag not in lags:
                lags.add(lag)
                self._progress_at = time.monotonic()
            elif time.monotonic() - self._progress_at > _PEEK_AFTER_S:
                # What is left may be transaction markers, which no consumer commits past.
                with contextlib.closing(store.between(reached, end)) as rest:
                    lag = lag if next(rest, None) else 0
            if lag:
                raise NotYet(f"its consumer group, {group}, is {lag:,} records behind")

        self._wait(caught_up)

    def _checkpoint_covers(self, reached: Offsets, end: Offsets) -> bool:
        """A Kafka source with nothing to read tells its group only when its poll ends, up to 10 s late."""
        endpoints = self._context.endpoints
        if not flink.checkpoint_numbers(endpoints, self.run)[0]:
            return False
        said = flink.read_offsets(endpoints, self.run)
        read = {each: said.get((each[0].replace(".", "_"), each[1]), 0) for each in end}
        if any(max(reached[each], read[each]) < end[each] for each in end):
            self._read = None
            return False
        begun, completed = flink.checkpoint_numbers(endpoints, self.run)
        self._read = self._read or (read, begun)
        if completed <= self._read[1]:
            return False
        covered = tuple((*each, offset) for each, offset in sorted(self._read[0].items()) if offset)
        self.run = msgspec.structs.replace(self.run, checkpointed=covered)
        return True

    def await_checkpoints(self, count: int) -> None:
        begun, _ = flink.checkpoint_numbers(self._context.endpoints, self.run)

        def completed() -> None:
            if flink.checkpoint_numbers(self._context.endpoints, self.run)[1] < begun + count:
                raise NotYet("no further checkpoint has completed")

        self._wait(completed)

    def _wait(self, attempt: Callable[[], None]) -> None:
        def watched() -> None:
            progress_at = self._progress_at
            try:
                return attempt()
            except NotYet as seen:
                if not self._has_completed(str(seen), made_progress=self._progress_at != progress_at):
                    raise

        wait_for(f"{self._name} to catch up", watched, timeout_s=math.inf, interval_s=0.2)

    def _has_completed(self, seen: str, *, made_progress: bool) -> bool:
        name = self._name
        standing = streams.standing(self._context.endpoints, name, self.run)
        if made_progress:
            self._failures_at_progress = standing.failed_at_ms
        if standing.failed_at_ms != self._failures:
            # What it had read since its last checkpoint is read again.
            self._read, self._failures = None, standing.failed_at_ms
        if standing.state == "COMPLETED":
            return True
        if (
            standing.state != "RUNNING"
            or len({*standing.failed_at_ms} - {*self._failures_at_progress}) >= _HOPELESS_RESTARTS
        ):
            error = standing.error or f"It is {standing.state}. Start it with `lab run {name}`."
            raise JobFailedError(name, error, log=SERVERS[self.run.engine])
        if time.monotonic() - self._progress_at > _STALL_TIMEOUT_S:
            raise DeadlineError(
                f"{name} has been stuck for {_STALL_TIMEOUT_S} s: {seen}.\n{standing.error or ''}".strip(),
                f"See `lab logs {SERVERS[self.run.engine]}`.",
            )
        return False
