"""Engines build on this if their streaming jobs show their progress through a consumer group."""

import contextlib
import time
from collections.abc import Sequence

from lab.components.kafka.store import Offsets, topics
from lab.core.engine import Backlog, Context, Engine, InputVersion, P, RunRef

_PEEK_AFTER_S = 2


class GroupBacklog(Backlog):
    """This backlog is the records that the topics held at its creation, until the group commits them."""

    def __init__(self, context: Context, run: RunRef, group: str, names: Sequence[str]) -> None:
        self._context, self._run, self._group = context, run, group
        self._topics = topics(context.datasets.clients)
        self._first, self._end = self._topics.bounds(names)
        self._lags: set[int] = set()
        self._moved_at = time.monotonic()
        # The offsets after which a record was last found. It stays there, so they need no second look.
        self._short_of_a_record: Offsets | None = None

    def remaining(self) -> str | None:
        committed = committed_offsets(self._context, self._run, self._group)
        reached = {each: committed.get(each, first) for each, first in self._first.items()}
        lag = sum(max(end - reached[each], 0) for each, end in self._end.items())
        if not lag or self._is_covered(reached):
            return None
        is_new = lag not in self._lags
        if is_new:
            self._lags.add(lag)
            self._moved_at = time.monotonic()
        is_one_short = all(end - reached[each] <= 1 for each, end in self._end.items())
        may_be_done = (is_new and is_one_short) or time.monotonic() - self._moved_at > _PEEK_AFTER_S
        if may_be_done and reached != self._short_of_a_record:
            # What is left may be transaction markers, which no consumer commits past.
            with contextlib.closing(self._topics.between(reached, self._end)) as rest:
                if next(rest, None) is None:
                    return None
            self._short_of_a_record = reached
        return f"its consumer group, {self._group}, is {lag:,} records behind"

    def _is_covered(self, reached: Offsets) -> bool:
        """Tell whether the engine knows the job to be done, though its group lags."""
        return False


def committed_offsets(context: Context, run: RunRef, group: str) -> Offsets:
    offsets = topics(context.datasets.clients).committed(group)
    for topic, partition, offset in run.checkpointed:
        offsets[topic, partition] = max(offset, offsets.get((topic, partition), 0))
    return offsets


class ConsumerEngine(Engine[P]):
    def group(self, context: Context, name: str) -> str:
        return name

    def subscribed(self, pipeline: P) -> list[str]:
        """Return the topics that the pipeline's own settings name."""
        return []

    def inputs(self, context: Context, run: RunRef, pipeline: P) -> list[str]:
        """Return the topics that the pipeline `reads` or, failing that, those of its group."""
        specs = (context.lab.file.datasets[each] for each in pipeline.reads)
        declared = [topic for spec in specs if (topic := getattr(spec, "topic", None))]
        if declared or not context.endpoints.url("kafka"):
            return declared
        committed = topics(context.datasets.clients).committed(self.group(context, run.name))
        return sorted({topic for topic, _ in committed} | set(self.subscribed(pipeline)))

    def input_version(self, context: Context, run: RunRef, pipeline: P) -> InputVersion:
        if not (names := self.inputs(context, run, pipeline)):
            return InputVersion()
        ends = topics(context.datasets.clients).bounds(names)[1]
        committed = committed_offsets(context, run, self.group(context, run.name))
        return InputVersion(sorted(ends.items()), sorted(each for each in committed.items() if each[1]))

    def backlog(self, context: Context, run: RunRef, pipeline: P) -> Backlog:
        names = self.inputs(context, run, pipeline)
        return GroupBacklog(context, run, self.group(context, run.name), names) if names else Backlog()

    def forget(self, context: Context, run: RunRef) -> None:
        # A topic that is kept keeps its offsets, and the next run would seem to have caught up.
        if context.endpoints.url("kafka"):
            topics(context.datasets.clients).delete_group(self.group(context, run.name))
