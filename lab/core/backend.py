"""A lineage backend is the server to which the journal relays its events."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Protocol

from lab.core.component import Component

if TYPE_CHECKING:
    from pathlib import Path

    import httpx

    from lab.core.checks import Check
    from lab.core.progress import Progress
    from lab.definition.settings import Settings
    from lab.journal.memory import Memory, SeenRun
    from lab.lineage.model.graph import Graph


class Requests(Protocol):
    """Collects the requests that make the backend show what one event says."""

    bodies: list[dict[str, Any]]
    # The names of the repairs that this took.
    repairs: set[str]
    # Whether the event's run is older than the one that last gave its job edges.
    superseded: bool

    def add_dataset_event(self, event: dict[str, Any]) -> None: ...

    def add_job_event(self, event: dict[str, Any]) -> None: ...

    def add_run_event(self, event: dict[str, Any], received: dict[str, Any], run: "SeenRun") -> None:
        """`event` has all that the run has said, and `received` only what it said this time."""


class Backend(Component, ABC):
    """Its `name` is what `--lineage` and `lab open` take, and the name of its server and of its jar."""

    # Its name in messages.
    title: str

    @abstractmethod
    def ui_files(self, settings: "Settings", progress: "Progress") -> "Path":
        """Return the folder or zip file that holds its web UI, which is downloaded if need be."""

    @abstractmethod
    def cached_ui(self, settings: "Settings") -> "Path | None":
        """Return the download of its web UI, if the cache holds a whole one."""

    @abstractmethod
    def ui_route(self, graph: "Graph", node: str | None) -> str:
        """Return the path in its web UI that shows a job, dataset or column, or else the whole graph."""

    @abstractmethod
    def read_graph(self, url: str, api_key: str | None) -> "Graph":
        """Return the graph that it shows."""

    @abstractmethod
    def check_views(self, url: str, api_key: str | None, graph: "Graph", namespace: str) -> "Check":
        """Check that its own views show what `read_graph` gave for the jobs in `namespace`."""

    @abstractmethod
    def damage(self, event: dict[str, Any]) -> str | None:
        """Say why the event would harm it, if so. The journal holds such an event back."""

    @abstractmethod
    def requests(self, memory: "Memory", learned: "Memory") -> Requests:
        """Start on one event. The result may read `memory`, and write only to `learned`."""

    @abstractmethod
    def connect(self, url: str, api_key: str | None) -> "httpx.Client":
        """Make a client that posts an event to the relative path `lineage`."""

    @abstractmethod
    def answers_queries(self, client: "httpx.Client") -> bool:
        """Tell whether it answers a query as only a healthy backend does. Nothing else is believed."""
