"""Make Marquez a part of a lab, as its own server or an outside one."""

from typing import TYPE_CHECKING, Any

from lab.artifacts.recipes import Jars, Recipe
from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.marquez.server import CLASS_PATH, MARQUEZ, MARQUEZ_WEB
from lab.core.backend import Backend, Requests
from lab.core.component import Plan
from lab.core.endpoints import Endpoints
from lab.definition.lab_file import HttpUrl, Outside

if TYPE_CHECKING:
    from pathlib import Path

    import httpx

    from lab.core.checks import Check
    from lab.core.progress import Progress
    from lab.definition.settings import Settings
    from lab.journal.memory import Memory
    from lab.lineage.model.graph import Graph


class OutsideMarquez(Outside, frozen=True):
    """An existing Marquez, and its web UI."""

    url: HttpUrl
    ui_url: HttpUrl | None = None


class Marquez(Backend):
    name = "marquez"
    title = "Marquez"
    needs = ("postgres",)
    servers = (MARQUEZ, MARQUEZ_WEB)
    warm_ups = (CLASS_PATH,)
    withheld_variables = ("MARQUEZ_", *JVM_VARIABLES)
    outside_key = "marquez"
    outside_model = OutsideMarquez
    outside_variable = "LAB_MARQUEZ_URL"

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        jar = plan.settings.backend_jar if plan else None
        return {"marquez": Jars(files=(jar,))} if jar else {}

    def outside(self, plan: Plan) -> Outside | None:
        if plan.lineage != self.name:
            return None
        url = plan.settings.backend_url
        return OutsideMarquez(url, plan.settings.backend_ui_url) if url else super().outside(plan)

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        from lab.lineage.readers.marquez import read_events

        next(read_events(endpoints.url(self.name) or "", api_key=plan.settings.api_key), None)

    def ui_files(self, settings: "Settings", progress: "Progress") -> "Path":
        from lab.components.marquez.ui import ui_files

        return ui_files(settings, progress)

    def cached_ui(self, settings: "Settings") -> "Path | None":
        from lab.components.marquez.ui import cached_ui

        return cached_ui(settings)

    def ui_route(self, graph: "Graph", node: str | None) -> str:
        from lab.components.marquez.routes import marquez_route
        from lab.lineage.model.index import Index

        return marquez_route(Index(graph), node)

    def read_graph(self, url: str, api_key: str | None) -> "Graph":
        from lab.lineage.readers.marquez import read_graph

        return read_graph(url, api_key=api_key)

    def check_views(self, url: str, api_key: str | None, graph: "Graph", namespace: str) -> "Check":
        from lab.components.marquez.column_view import check_views

        return check_views(url, api_key, graph, namespace)

    def damage(self, event: dict[str, Any]) -> str | None:
        from lab.components.marquez.damage import damage

        return damage(event)

    def requests(self, memory: "Memory", learned: "Memory") -> Requests:
        from lab.components.marquez import requests

        return requests.Requests(memory, learned)

    def connect(self, url: str, api_key: str | None) -> "httpx.Client":
        from lab.lineage.readers.marquez.connection import connect

        return connect(url, api_key)

    def answers_queries(self, client: "httpx.Client") -> bool:
        response = client.get("namespaces", params={"limit": 1})
        try:
            return response.is_success and isinstance(response.json()["namespaces"], list)
        except (ValueError, LookupError, TypeError):
            return False


COMPONENT = Marquez()
