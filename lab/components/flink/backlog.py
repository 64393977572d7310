"""A Flink job's consumer group and checkpoints show how far it has got."""

import time
from collections.abc import Callable, Sequence

from lab.components.flink.api import FlinkJob
from lab.components.kafka.consumers import GroupBacklog
from lab.components.kafka.store import Offsets
from lab.core.engine import Backlog, Context, RunRef

# A job that has committed no offsets after this many checkpoints reads no topic.
_CHECKPOINTS_WITHOUT_OFFSETS = 3
_AWAITED_INTERVAL_S = 1
_GROUP_AT_REST_S = 1.2


class _Pace:
    """A job checkpoints seldom, so that it is cheap at rest. While the lab waits, it asks for more."""

    def __init__(self, job: FlinkJob, *, at_once: bool) -> None:
        self._job, self._due = job, time.monotonic() + (0 if at_once else _AWAITED_INTERVAL_S)

    def keep(self, *, now: bool = False) -> None:
        if now or time.monotonic() >= self._due:
            self._due = time.monotonic() + _AWAITED_INTERVAL_S
            self._job.ask_for_checkpoint()


class Checkpoints(Backlog):
    """This backlog is done after a number of checkpoints that have not begun yet."""

    def __init__(self, job: FlinkJob, count: int) -> None:
        self._job, self._awaited = job, job.checkpoint_numbers()[0] + count
        # Several are awaited to give the job time.
        self._pace = _Pace(job, at_once=count == 1)

    def remaining(self) -> str | None:
        if self._job.checkpoint_numbers()[1] >= self._awaited:
            return None
        self._pace.keep()
        return "no further checkpoint has completed"


class TopicBacklog(GroupBacklog):
    """A Kafka source with nothing to read tells its group only when its poll ends, up to 10 s late."""

    def __init__(self, context: Context, run: RunRef, names: Sequence[str]) -> None:
        super().__init__(context, run, run.name, names)
        self._job = FlinkJob(context.endpoints, run.id)
        # How far the job had read, and the number of the last checkpoint that had begun by then.
        self._read: tuple[Offsets, int] | None = None
        self._pace = _Pace(self._job, at_once=True)

    def remaining(self) -> str | None:
        if left := super().remaining():
            self._pace.keep()
        return left

    def restarted(self) -> None:
        self._read = None

    def _is_covered(self, reached: Offsets) -> bool:
        # Flink's metrics are costly to fetch, and a group that moves needs no second opinion.
        moving = len(self._lags) > 1 and time.monotonic() - self._moved_at < _GROUP_AT_REST_S
        if moving or not self._job.checkpoint_numbers()[0]:
            return False
        said = self._job.read_offsets()
        read = {each: said.get((each[0].replace(".", "_"), each[1]), 0) for each in self._end}
        if any(max(reached[each], read[each]) < end for each, end in self._end.items()):
            self._read = None
            return False
        begun, completed = self._job.checkpoint_numbers()
        if not self._read:
            self._read = read, begun
            self._pace.keep(now=True)
        if completed <= self._read[1]:
            return False
        self.checkpointed = tuple((*each, offset) for each, offset in sorted(self._read[0].items()) if offset)
        return True


class UnknownTopicsBacklog(Backlog):
    """If a job declares no topic, its consumer group shows which it reads after the first checkpoints."""

    def __init__(self, context: Context, run: RunRef, find_topics: Callable[[], Sequence[str]]) -> None:
        self._context, self._run, self._find_topics = context, run, find_topics
        self._stage: Backlog = Checkpoints(FlinkJob(context.endpoints, run.id), _CHECKPOINTS_WITHOUT_OFFSETS)

    def remaining(self) -> str | None:
        left = self._stage.remaining()
        if not left and isinstance(self._stage, Checkpoints) and (names := self._find_topics()):
            self._stage = TopicBacklog(self._context, self._run, names)
            left = self._stage.remaining()
        self.checkpointed = self._stage.checkpointed
        return left

    def restarted(self) -> None:
        self._stage.restarted()
