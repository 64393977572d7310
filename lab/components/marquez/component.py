"""Marquez as a part of a lab: its own server, or an outside one."""

from typing import TYPE_CHECKING

from lab.artifacts.recipes import Jars, Recipe
from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.marquez.server import CLASS_PATH, MARQUEZ, marquez_web
from lab.core.backend import Backend
from lab.core.component import Plan
from lab.core.endpoints import Endpoints
from lab.definition.lab_file import HttpUrl, Outside

if TYPE_CHECKING:
    from lab.lineage.model.graph import Graph


class OutsideMarquez(Outside, frozen=True):
    """An existing Marquez, and its web UI."""

    url: HttpUrl
    ui_url: HttpUrl | None = None


class Marquez(Backend):
    name = "marquez"
    title = "Marquez"
    needs = ("postgres",)
    servers = (MARQUEZ, marquez_web())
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

    def ui_route(self, graph: "Graph", node: str | None) -> str:
        from lab.components.marquez.routes import marquez_route
        from lab.lineage.model.index import Index

        return marquez_route(Index(graph), node)


COMPONENT = Marquez()
