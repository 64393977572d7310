"""Whether a streaming job has committed all its input, judged by its consumer group."""

import contextlib
import math
import time
from collections.abc import Callable

from lab.definition.lab_file import Pipeline
from lab.pipelines import flink, streams
from lab.pipelines.context import Context, Run
from lab.pipelines.failures import JobFailedError
from lab.waiting import DeadlineError, NotYet, wait_for

_STALL_TIMEOUT_S = 150
# So many failures in a row are the job's own; one or two follow any restart of a server.
_HOPELESS_RESTARTS = 5
# A job that has committed no offsets after this many checkpoints reads no topic.
_CHECKPOINTS_WITHOUT_OFFSETS = 3
_PEEK_AFTER_S = 2


def input_topics(context: Context, name: str, pipeline: Pipeline, run: Run | None) -> list[str]:
    """Those that the pipeline `reads` or, failing that, those that its group has offsets for."""
    declared = [topic for each in pipeline.reads if (topic := context.lab.file.datasets[each].topic)]
    if declared or not context.endpoints.kafka or not run or run.engine not in streams.ENGINES:
        return declared
    listed = str(getattr(pipeline, "config", {}).get("topics", "")) if run.engine == "connect" else ""
    group = streams.ENGINES[run.engine].consumer_group(name)
    return sorted(
        {topic for topic, _ in context.datasets.topics.committed(group)}
        | set(listed.replace(",", " ").split())
    )


def await_caught_up(context: Context, name: str, pipeline: Pipeline, run: Run) -> None:
    """Wait as long as the job gets on, and fail with its own error if it does not."""
    watch = _Watch(context, name, run)
    if run.engine == "flink" and not input_topics(context, name, pipeline, run):
        watch.await_checkpoints(_CHECKPOINTS_WITHOUT_OFFSETS)
    if topics := input_topics(context, name, pipeline, run):
        watch.await_offsets(topics)


def await_sinks(context: Context, name: str, run: Run) -> None:
    """Flink's sources and sinks both commit at a checkpoint's end; by the next one the sinks are done."""
    if run.engine == "flink" and run.state == "RUNNING":
        _Watch(context, name, run).await_checkpoints(1)


class _Watch:
    def __init__(self, context: Context, name: str, run: Run) -> None:
        self._context, self._name, self._run = context, name, run
        self._progress_at = time.monotonic()
        self._restarts_at_progress = streams.standing(context.endpoints, name, run).restarts

    def await_offsets(self, topics: list[str]) -> None:
        store = self._context.datasets.topics
        group = streams.ENGINES[self._run.engine].consumer_group(self._name)
        first, end = store.bounds(topics)
        lags: set[int] = set()

        def caught_up() -> None:
            reached = first | {
                each: offset for each, offset in store.committed(group).items() if each in first
            }
            lag = sum(max(end[each] - reached[each], 0) for each in end)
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

    def await_checkpoints(self, count: int) -> None:
        begun, _ = flink.checkpoint_numbers(self._context.endpoints, self._run)

        def completed() -> None:
            if flink.checkpoint_numbers(self._context.endpoints, self._run)[1] < begun + count:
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
        standing = streams.standing(self._context.endpoints, name, self._run)
        if made_progress:
            self._restarts_at_progress = standing.restarts
        if standing.state == "COMPLETED":
            return True
        if (
            standing.state != "RUNNING"
            or standing.restarts >= self._restarts_at_progress + _HOPELESS_RESTARTS
        ):
            error = standing.error or f"It is {standing.state}. Start it with `lab run {name}`."
            raise JobFailedError(name, error, log=streams.SERVERS[self._run.engine])
        if time.monotonic() - self._progress_at > _STALL_TIMEOUT_S:
            raise DeadlineError(
                f"{name} has been stuck for {_STALL_TIMEOUT_S} s: {seen}.\n{standing.error or ''}".strip(),
                f"See `lab logs {streams.SERVERS[self._run.engine]}`.",
            )
        return False
