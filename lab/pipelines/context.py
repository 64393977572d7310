"""What the engine modules work with, and what they hand back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from lab.core.datasets import Datasets
from lab.core.endpoints import Endpoints
from lab.core.progress import Progress
from lab.definition.lab import Lab
from lab.lineage.model.graph import RunState
from lab.runtimes.runtime import Runtime

Engine = Literal["command", "connect", "flink", "spark"]
# Where the engines that have a server run their jobs.
SERVERS: dict[Engine, str] = {"connect": "connect", "flink": "flink-jobmanager"}


class Run(msgspec.Struct, frozen=True):
    """A pipeline's latest run, as the home stores it. It is stored before the engine is asked."""

    engine: Engine
    # A Flink job id, or else an OpenLineage run id.
    id: str
    # Digests of the code and settings that it ran, and, for a batch, of what it read.
    definition: str
    inputs: str = ""
    # The server's incarnation, where a run ends with it.
    host: str = ""
    # What the lab last knew. For a streaming job the engine knows better.
    state: RunState = "RUNNING"
    # False until a Flink client has ended with the journal up: it reports the job's columns only once.
    reported: bool = True
    # Topics, partitions and offsets that the lab has seen a checkpoint cover. Its consumer group may lag.
    checkpointed: tuple[tuple[str, int, int], ...] = ()
    # Of a failed batch, kept since the journal may have been dead when it was to be told.
    error: str = ""


@dataclass(frozen=True)
class Standing:
    """What an engine says of a run. UNKNOWN means that it has no such run."""

    state: RunState
    error: str | None = None
    # The times of its last few failures, after each of which its engine restarted it. Newest first.
    failed_at_ms: tuple[int, ...] = ()


@dataclass(frozen=True)
class Context:
    lab: Lab
    home: Path
    runtime: Runtime
    # As this machine reaches the servers.
    endpoints: Endpoints
    datasets: Datasets
    workers: int
    progress: Progress
    remember: Callable[[str, Run], None]

    def log(self, pipeline: str) -> Path:
        return self.home / "logs" / f"{pipeline}.log"
