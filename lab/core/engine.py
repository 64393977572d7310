"""A component implements `Engine` to add a kind of pipeline to the lab file."""

import os
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Generic, NamedTuple, Self, TypeVar

import msgspec

from lab.core.errors import CheckError

if TYPE_CHECKING:
    from lab.core.checks import Check
    from lab.core.datasets import Datasets
    from lab.core.endpoints import Endpoints
    from lab.core.progress import Progress
    from lab.definition.lab import Lab
    from lab.journal.status import RunSummary
    from lab.lineage.model.graph import RunState
    from lab.runtimes.runtime import Runtime
    from lab.runtimes.warm_clients import WarmClients

Text = Annotated[str, msgspec.Meta(min_length=1)]
Scalar = str | int | float | bool
PROCESS_KEYS = ("requirements", "env", "cwd")
# The keys below the pipeline's own, a cause and a remedy.
Mistake = tuple[tuple[str | int, ...], str, str]
# Triples of an input, a partition of it and an offset.
Positions = tuple[tuple[str, int, int], ...]


def as_text(value: Scalar) -> str:
    """Spell a YAML scalar as the engines' settings do."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def require_file(folder: Path, name: str, *keys: str | int) -> Iterator[Mistake]:
    if not (folder / name).is_file():
        yield keys, f"there is no file {folder / name}", "Paths are relative to the lab file."


class Pipeline(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True, tag_field="engine"):
    """Every pipeline has these keys. An engine's model adds its own, and is tagged with its `engine`."""

    after: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    watch: tuple[Text, ...] = ()
    requirements: tuple[Text, ...] = ()
    env: dict[str, Scalar] = msgspec.field(default_factory=dict)
    cwd: Text | None = None
    # Those of the last three keys that this kind of pipeline can honour. The others are refused.
    process_keys: ClassVar[tuple[str, ...]] = ()

    @property
    def kind(self) -> str:
        """Return the value of its `engine` key."""
        return str(self.__struct_config__.tag)

    @property
    def is_streaming(self) -> bool:
        """Say whether the job runs until it is stopped."""
        return False

    @property
    def captures_changes(self) -> bool:
        """Say whether the job sees a change only if it has started before, so that the producer must wait."""
        return False

    @property
    def extra_jars(self) -> tuple[str, ...]:
        """Return further jars, as Maven coordinates or as paths relative to the lab file."""
        return ()

    def working_folder(self, folder: Path) -> Path:
        return Path(os.path.normpath(folder / self.cwd)) if self.cwd else folder

    def program_files(self, folder: Path) -> list[Path]:
        """Return the files that are run. They are code even if they change during a run."""
        return []

    def words(self, folder: Path) -> list[str]:
        """Return the arguments and settings that may name further files."""
        return []

    def with_file(self, folder: Path, file: str) -> Self | None:
        """Return this pipeline with a drill's file in place of its own, or None if it runs no file."""
        return None

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        """Yield what is wrong with the pipeline's keys, beyond what the model's types refuse."""
        return iter(())


class FilePipeline(Pipeline, frozen=True, kw_only=True):
    """This kind of pipeline hands one file to its engine."""

    file: Text
    args: tuple[Scalar, ...] = ()
    jars: tuple[Text, ...] = ()
    config: dict[str, Scalar] = msgspec.field(default_factory=dict)

    @property
    def extra_jars(self) -> tuple[str, ...]:
        return self.jars

    def program_files(self, folder: Path) -> list[Path]:
        return [folder / self.file]

    def words(self, folder: Path) -> list[str]:
        return [self.file, *map(as_text, (*self.args, *self.config.values()))]

    def with_file(self, folder: Path, file: str) -> Self:
        return msgspec.structs.replace(self, file=file)

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        return require_file(folder, self.file, "file")


class JobFailedError(CheckError):
    """A pipeline's job has failed. `error` is the job's own words."""

    def __init__(self, pipeline: str, error: str, log: str | None = None) -> None:
        indented = "\n".join(f"  | {line}" for line in error.splitlines())
        super().__init__(f"{pipeline} failed:\n{indented}", f"The whole log: `lab logs {log or pipeline}`.")
        self.pipeline, self.error = pipeline, error


class RunRef(NamedTuple):
    """This names one run of a pipeline in questions to its engine."""

    name: str
    id: str
    # How far the lab has seen its checkpoints reach.
    checkpointed: Positions = ()


@dataclass(frozen=True)
class JobStatus:
    """A job's status is what an engine says of a run. UNKNOWN means that it has no such run."""

    state: "RunState"
    error: str = ""
    # The times of its last few failures, after each of which its engine restarted it.
    failed_at_ms: tuple[int, ...] = ()
    # It counts as RUNNING, but has not got over its last failure.
    restarting: bool = False


@dataclass(frozen=True)
class Context:
    """The context gives an engine access to the running lab."""

    lab: "Lab"
    home: Path
    runtime: "Runtime"
    # As this machine reaches the servers.
    endpoints: "Endpoints"
    datasets: "Datasets"
    workers: int
    progress: "Progress"
    warm_clients: "WarmClients | None" = None
    # Whether the command runs the same pipelines many times, on few rows.
    repeats: bool = False

    def log(self, pipeline: str) -> Path:
        return self.home / "logs" / f"{pipeline}.log"


class InputVersion(NamedTuple):
    """These plain values change as a stream's input grows, and as it is read. Homes store their digest."""

    available: object = None
    committed: object = None


class Backlog:
    """A backlog follows the work that a streaming job had left at one moment. This base class is empty."""

    checkpointed: Positions = ()

    def remaining(self) -> str | None:
        """Describe what is left, or return None. A description that is new counts as progress."""
        return None

    def restarted(self) -> None:
        """Take note that the job has gone back to its last checkpoint."""


P = TypeVar("P", bound=Pipeline)


class Engine(ABC, Generic[P]):
    """An engine runs pipelines. An engine without a server needs only `start`."""

    # The name under which homes store its runs. It must never change.
    name: ClassVar[str]
    models: ClassVar[tuple[type[Pipeline], ...]]
    # The server in which its jobs run. Without one, a job is a process that ends with the `lab` command.
    server: ClassVar[str | None] = None
    # The artifact of Python packages that its jobs run on, or None if they run on the lab's own Python.
    packages: ClassVar[str | None] = None
    # Whether its jobs have no log but the server's.
    logs_in_server: ClassVar[bool] = False
    # Whether a run that completes reports all of the pipeline's jobs, so that any other has been removed.
    reports_every_job: ClassVar[bool] = False
    # How long a job's emitter may take to report the job's end by itself.
    emitter_patience_s: ClassVar[float] = 2

    def new_run_id(self) -> str:
        return str(uuid.uuid4())

    def preflight(self, lab: "Lab", name: str, pipeline: P) -> None:
        """Raise now what would otherwise fail only when every server is up."""
        return

    @abstractmethod
    def start(self, context: Context, run: RunRef, pipeline: P) -> None:
        """Return when the server has the job or, without one, when it has ended. Raise JobFailedError."""

    def status(self, endpoints: "Endpoints", run: RunRef) -> JobStatus:
        return JobStatus("UNKNOWN")

    def label(self, endpoints: "Endpoints", run: RunRef) -> str:
        """Return the name or id under which its server lists the job."""
        return run.id

    def awaits_input(self, endpoints: "Endpoints", run: RunRef) -> bool:
        """Tell whether the job is idle on an input that has no end."""
        return False

    def stop(self, endpoints: "Endpoints", run: RunRef) -> None:
        """Stop the job, if it runs, so that the next run resumes where it was."""
        return

    def unload(self, endpoints: "Endpoints", run: RunRef) -> None:
        """Take a stopped job out of the server, for a pipeline that is gone."""
        return

    def release(self, endpoints: "Endpoints", run: RunRef) -> None:
        """Free what an unloaded job holds in other servers. Its own may have left the lab by now."""
        return

    def release_by_hand(self, own: "Endpoints", run: RunRef) -> str | None:
        """Say how to free what the job may hold beyond the lab's `own` servers, if it may hold anything."""
        return None

    def forget(self, context: Context, run: RunRef) -> None:
        """Delete a stopped job's place in its input, so that the next run starts from the beginning."""
        return

    def outdated(self, context: Context, run: RunRef) -> str | None:
        """Say what has changed since a batch completed, of the inputs that only its run could name."""
        return None

    def checks(self, context: Context, run: RunRef) -> "Sequence[Check]":
        """Return the results of the job's own tests in this run."""
        return ()

    def has_reported(self, run: RunRef, namespace: str, reported: "RunSummary") -> bool:
        """Tell whether a run in the journal is this run, or a part of it."""
        return run.id in (reported.run_id, reported.parent_run_id)

    def inputs(self, context: Context, run: RunRef, pipeline: P) -> Sequence[str]:
        """Name the inputs that a streaming job follows."""
        return ()

    def input_version(self, context: Context, run: RunRef, pipeline: P) -> InputVersion:
        return InputVersion()

    def missed_input(self, context: Context, run: RunRef, pipeline: P) -> str | None:
        """Name input that a stream which has caught up will never read, and the remedy."""
        return None

    def blind_spot(self, context: Context, run: RunRef, pipeline: P) -> str | None:
        """Say why the lab cannot see how far a streaming job has got, or return None if it can."""
        return None

    def backlog(self, context: Context, run: RunRef, pipeline: P) -> Backlog:
        """Return the input that a streaming job has not committed yet."""
        return Backlog()

    def output_backlog(self, context: Context, run: RunRef) -> Backlog:
        """Return the output that readers cannot see yet, though the job has committed its input."""
        return Backlog()
