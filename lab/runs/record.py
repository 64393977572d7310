"""These records are what a home remembers of runs.

Keys are only ever added, each with a default that fits older homes.
"""

from collections.abc import Callable

import msgspec

from lab.core.engine import Positions, RunRef
from lab.lineage.model.graph import RunState


class RunRecord(msgspec.Struct, frozen=True):
    """This records a pipeline's latest run. It is stored before the engine is asked to start it."""

    engine: str
    id: str
    # Digests of the program and settings that it ran and, for a batch, of what it read.
    definition: str
    inputs: str = ""
    # The incarnation of the server that it runs in.
    host: str = ""
    # What the lab last knew. While it says RUNNING, the engine knows better.
    state: RunState = "RUNNING"
    # False until the job has been submitted, or has ended, with the journal up: it reports its columns once.
    reported: bool = True
    checkpointed: Positions = ()
    # How it ended. It is kept since the journal may be down at that moment.
    error: str = ""
    reason: str = ""
    # Whether lineage has been told of its end.
    closed: bool = False
    # The lab has restarted its server, so it did not die of a crash.
    interrupted: bool = False
    # The pipeline's `engine` key, of which one engine may have several, and the lab's namespace.
    kind: str = ""
    namespace: str = ""
    # Digests of the further files that the pipeline names, and the names of those that the run wrote.
    files: dict[str, str] | None = None
    written: tuple[str, ...] = ()
    # In place of `files`, for a run of the first release: when that release last wrote the home.
    stored_at_s: float = 0
    # The journal's number of events at the run's start and at its close.
    first_event: int | None = None
    last_event: int | None = None

    def ref(self, name: str) -> RunRef:
        return RunRef(name, self.id, self.checkpointed)


class Batch(msgspec.Struct, frozen=True):
    """A batch is one call of the producer. The digest is of the files that its arguments name."""

    token: str
    arguments: tuple[str, ...]
    input_digest: str | None = None
    resumed: bool = False


class Remembered(msgspec.Struct, frozen=True):
    """This holds all that is remembered of one pipeline. Only the producer has more than `run`."""

    run: RunRecord | None = None
    pending: Batch | None = None
    last_finished: str | None = None
    # An earlier run that failed while the journal was down. The producer does not wait for the journal.
    unclosed: RunRecord | None = None


class Ledger(Remembered, frozen=True):
    """The ledger is the producer's file.

    It has a lock of its own, so that `lab up` can mend servers while records flow.
    """

    version: int = 1
    pipeline: str = ""

    def remembered(self) -> Remembered:
        run = self.run
        # The first release kept no run beside the batches.
        if not self.pipeline and self.pending:
            run = RunRecord("command", self.pending.token, "")
        elif not self.pipeline and self.last_finished:
            run = RunRecord("command", self.last_finished, "", state="COMPLETED")
        return Remembered(run, self.pending, self.last_finished, self.unclosed)


def dated(runs: dict[str, RunRecord], stored_at_s: Callable[[], float]) -> dict[str, RunRecord]:
    """Migrate the first release's runs, which list no files: a newer file counts as changed."""
    return {
        name: msgspec.structs.replace(run, stored_at_s=stored_at_s())
        if run.files is None and not run.stored_at_s
        else run
        for name, run in runs.items()
    }
