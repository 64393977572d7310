"""These classes declare a server, and tell it what it may know of where it runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from lab.core.endpoints import Endpoints
from lab.core.probes import Probe
from lab.core.progress import Progress

if TYPE_CHECKING:
    from lab.artifacts.cache import Cache
    from lab.runtimes.runtime import Runtime

# The folder of the cache that holds what warm-ups make.
WARM_UP_FOLDER = "archives"


class SpeedOption(str):
    """This word of a command affects only speed, so no running server is restarted for it."""


class WarmUp(Protocol):
    """A warm-up is a file that is made once for each cache, and lets a program start faster."""

    @property
    def name(self) -> str: ...

    def is_missing(self, runtime: "Runtime") -> bool: ...

    def make(self, runtime: "Runtime", progress: Progress) -> None: ...


@dataclass(frozen=True)
class Launch:
    """A launch describes a process.

    Secrets go in `environment`, never in `command` or in a server's `files`.
    """

    command: tuple[str, ...]
    environment: Mapping[str, str] = field(default_factory=dict)
    # Written into the site's config folder.
    files: Mapping[str, str | bytes] = field(default_factory=dict)
    # The user's files that a server reads again when they change, for a config folder in a container.
    copies: Mapping[str, Path] = field(default_factory=dict)
    # Run first, in an emptied data folder, until it has succeeded once.
    setup: tuple[str, ...] = ()
    # Files in the data folder that a killed server leaves, and that would keep the next from starting.
    leftovers: tuple[str, ...] = ()
    # The user's own files and folders, which must be readable under these same paths.
    host_paths: tuple[Path, ...] = ()
    # A server works in its data folder; a job's client works here.
    folder: Path | None = None
    # The health check of a published image, which may lack the bash in which a probe spells its own.
    health_check: tuple[str, ...] = ()


@dataclass(frozen=True)
class Site:
    """A site is one service's view of the lab. Paths are text, since they may be a container's."""

    in_container: bool
    config: str
    data: str
    # The lab's servers as this service reaches them.
    endpoints: Endpoints
    host: Callable[[str], str]
    port: Callable[[str], int]
    # The port on the host's loopback; the same as `port` outside containers.
    published_port: Callable[[str], int]
    artifact: Callable[[str], str]
    # The path of a folder that servers share, by the name that they give in `Service.volumes`.
    volume: Callable[[str], str]
    # The cache, and the path of its warm-ups. None in a rendered project, which has no cache.
    cache: "Cache | None"
    warm_ups: str
    # The lab's own servers, and the names of the components that are outside ones.
    services: Mapping[str, "Service"]
    outside: frozenset[str]
    # Folders that hold the `lab` and the `lineage_emitters` package.
    lab_code: str
    emitters_code: str
    workers: int = 1
    # A long run repays the optimising compiler and larger heaps; a short one does not.
    long_run: bool = False

    def jars(self, artifact: str) -> str:
        return f"{self.artifact(artifact)}/jars"

    @property
    def bind(self) -> str:
        return "0.0.0.0" if self.in_container else "127.0.0.1"


@dataclass(frozen=True)
class Service:
    """A service is one server, which both runtimes can start."""

    name: str
    launch: Callable[[Site], Launch]
    probe: Probe
    artifacts: tuple[str, ...]
    # The most that it should ever use, which is a container's limit, and what it usually does.
    memory_limit_mib: int
    memory_usual_mib: int
    # By lab-wide name, with the number that each has in a container. The first is the service's URL.
    ports: Mapping[str, int] = field(default_factory=dict)
    # Those that only the lab's own servers use, and a container does not publish.
    inner_ports: tuple[str, ...] = ()
    scheme: str = "http"
    needs: tuple[str, ...] = ()
    # A server whose successor this one would be slow to find, so that it is restarted with it.
    master: str | None = None
    stop_signal: str = "SIGTERM"
    refuses_root: bool = False
    # Others write to it, so it is stopped after them.
    stops_last: bool = False
    # The lab's producer writes to it, so `lab produce` needs it running.
    takes_produced_data: bool = False
    # `lab reset` restarts it with an empty data folder.
    holds_lineage: bool = False
    # It runs the `lab` package, so its container is replaced when that changes.
    runs_lab_code: bool = False
    # Folders that it shares with other servers, and that outlast them.
    volumes: tuple[str, ...] = ()
    # The variables of its launch that may hold the user's secrets.
    secrets: tuple[str, ...] = ()
    # The host and port by which lineage names it, whatever its port and runtime.
    name_in_lineage: str | None = None
    # Its web pages, each by the name that `lab open` takes, with the name of its port.
    pages: Mapping[str, str] = field(default_factory=dict)
    pages_need_login: bool = False
    # Users talk to it themselves, so `lab up` prints its URL.
    has_api: bool = False
    # Names a published image, for a server that exists in no other form. It is a function, since the
    # journal's container imports every declaration and has no file of versions.
    image: Callable[[], str] | None = None


@dataclass(frozen=True)
class Client:
    """A client is the program that submits or runs one pipeline, and then ends."""

    name: str
    launch: Callable[[Site], Launch]
    artifacts: tuple[str, ...]
    # Applies in a container.
    memory_limit_mib: int = 2048
    # The variables of its launch that may hold the user's secrets, beside those of the servers.
    secrets: tuple[str, ...] = ()
