"""What the orchestrator knows of a lineage backend: the server to which the journal relays its events."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from lab.core.component import Component

if TYPE_CHECKING:
    from lab.lineage.model.graph import Graph


class Backend(Component, ABC):
    """Its `name` is what `--lineage` and `lab open` take, and the name of its server and of its jar."""

    # Its name in messages.
    title: str

    @abstractmethod
    def ui_route(self, graph: "Graph", node: str | None) -> str:
        """Return the path in its web UI that shows a job, dataset or column, or else the whole graph."""
