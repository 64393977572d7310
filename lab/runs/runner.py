"""Take the steps that `next_step` names. Nothing else writes a run's record."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from lab.core.engine import Context, Engine
from lab.core.errors import InputError
from lab.core.progress import Progress
from lab.runs.lineage import RunLineage
from lab.runs.record import Remembered, RunRecord
from lab.runs.transitions import Observed, Transition, Wanted, next_step

if TYPE_CHECKING:
    from lab.core.endpoints import Endpoints

FOLLOW = Wanted("follow")
# Several steps of one command may learn of one run at the same time.
_NOTING = threading.Lock()


class Records(Protocol):
    def read(self, name: str) -> Remembered: ...

    def write(self, name: str, remembered: Remembered) -> None: ...

    def retire(self, name: str, run: RunRecord) -> None:
        """Keep the last run of a pipeline that has left its engine, to know its jobs in lineage."""


@dataclass(frozen=True)
class Runner:
    """It needs no lab file, and `context` only to forget a job."""

    records: Records
    engines: Mapping[str, Engine[Any]]
    endpoints: "Endpoints"
    lineage: RunLineage
    # The lab's servers, each with its incarnation, or with "" if that is not known.
    servers: Callable[[], Mapping[str, str]]
    progress: Progress = field(default_factory=Progress)
    context: Context | None = None

    def engine_of(self, name: str, run: RunRecord) -> Engine[Any]:
        if run.engine not in self.engines:
            cause = f"{name} last ran on the engine {run.engine!r}, which this lineage-lab does not have."
            raise InputError(cause, "Upgrade, or delete the lab with `lab down --purge`.")
        return self.engines[run.engine]

    def observe(self, name: str, run: RunRecord | None, known: Observed) -> Observed:
        """Add what the engine and lineage say of a run that was last known to be running."""
        if not run or run.state != "RUNNING" or known.job:
            return known
        engine = self.engine_of(name, run)
        if engine.server is None:
            return known
        host = self.servers().get(engine.server)
        if host is None or (host and run.host and host != run.host):
            known = replace(known, server="gone" if host is None else "restarted")
        else:
            known = replace(known, job=engine.status(self.endpoints, run.ref(name)))
        if known.job and known.job.state != "UNKNOWN":
            return known
        return replace(known, completed_in_lineage=self.lineage.has_completed(engine, name, run))

    def as_it_stands(self, name: str) -> RunRecord | None:
        """Return the record as the next command would find it, without changing anything."""
        remembered = self.records.read(name)
        return next_step(remembered, self.observe(name, remembered.run, Observed()), FOLLOW).remembered.run

    def advance(self, name: str, wanted: Wanted, known: Observed = Observed()) -> Transition | None:  # noqa: B008
        """Take steps until none is left, or until the job has to start. Return that step, for `begin`."""
        while True:
            before = self.records.read(name)
            step = next_step(before, self.observe(name, before.run, known), wanted)
            if step.action in ("done", "start"):
                return step if step.action == "start" else None
            if step.warning:
                self.progress.warn(f"{name} {step.warning}")
            self.records.write(name, self._act(name, before.run, step))

    def begin(self, name: str, start: Transition) -> RunRecord:
        """Store the new run, so that it is found again even if this command dies while starting it."""
        assert start.remembered.run
        self.records.write(name, start.remembered)
        return start.remembered.run

    def note(self, name: str, **facts: object) -> None:
        """Store what has been learned of the latest run. Its state is for `next_step` to change."""
        assert "state" not in facts
        with _NOTING:
            remembered = self.records.read(name)
            assert remembered.run
            run = msgspec.structs.replace(remembered.run, **facts)
            if run != remembered.run:
                self.records.write(name, msgspec.structs.replace(remembered, run=run))

    def _act(self, name: str, latest: RunRecord | None, step: Transition) -> Remembered:
        run, after = step.closing or latest, step.remembered
        if step.action == "record" or run is None:
            return after
        engine, ref = self.engine_of(name, run), run.ref(name)
        has_server = engine.server is not None and engine.server in self.servers()
        if step.action == "stop":
            engine.stop(self.endpoints, ref)
        elif step.action == "close":
            last_event = self.lineage.close(engine, name, run)
            if has_server:
                engine.stop(self.endpoints, ref)
            if step.closing == latest and after.run:
                closed = msgspec.structs.replace(after.run, last_event=last_event)
                return msgspec.structs.replace(after, run=closed)
        else:
            if has_server:
                engine.unload(self.endpoints, ref)
            engine.release(self.endpoints, ref)
            if step.action == "forget":
                assert self.context
                engine.forget(self.context, ref)
            self.records.retire(name, run)
        return after
