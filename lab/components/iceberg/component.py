"""A lab uses its own Iceberg REST catalog, or an outside one."""

import json

from msgspec import field

from lab.artifacts.recipes import JavaBuild, Recipe
from lab.components.iceberg.server import CATALOG, CLASS_PATH
from lab.components.iceberg.store import TableStore
from lab.components.iceberg.upkeep import TABLE_DEFAULTS
from lab.components.jvm.launching import JVM_VARIABLES
from lab.core.component import Component, Plan
from lab.core.endpoints import Endpoint, Endpoints
from lab.core.engine import Scalar
from lab.definition.documents import mistake
from lab.definition.lab import Lab
from lab.definition.lab_file import HttpUrl, Outside, as_texts
from lab.resources import STACKS


class OutsideCatalog(Outside, frozen=True):
    """An existing Iceberg REST catalog. `properties` go to every catalog client."""

    url: HttpUrl
    properties: dict[str, Scalar] = field(default_factory=dict)


class Iceberg(Component):
    name = "iceberg"
    stores = (TableStore,)
    needs = ("s3",)
    servers = (CATALOG,)
    warm_ups = (CLASS_PATH,)
    withheld_variables = ("PYICEBERG_", *JVM_VARIABLES)
    outside_key = "catalog"
    outside_model = OutsideCatalog

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        return {"catalog-launcher": JavaBuild(STACKS / "catalog", "catalog")}

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        url = f"http://{host}:{port}"
        # Iceberg's Java client gives these to each table that a job creates.
        defaults = {f"table-default.{key}": value for key, value in TABLE_DEFAULTS.items()}
        return Endpoint(url, {}, {"ICEBERG_REST_URI": url, "ICEBERG_REST_PROPERTIES": json.dumps(defaults)})

    def outside_endpoint(self, outside: OutsideCatalog) -> Endpoint:
        url, properties = outside.url.rstrip("/"), as_texts(outside.properties)
        variables = {"ICEBERG_REST_URI": url, "ICEBERG_REST_PROPERTIES": json.dumps(properties)}
        return Endpoint(url, properties, variables, ("ICEBERG_REST_PROPERTIES",) if properties else ())

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        from lab.components.iceberg.tables import Tables

        Tables(endpoints).exists("lab.probe")

    def check_lab(self, lab: Lab) -> None:
        if lab.names_outside("catalog") and not lab.names_outside("s3"):
            cause = "an outside catalog cannot reach the lab's own object store"
            remedy = "Give the catalog's store as services.s3 too."
            raise mistake(lab.path, ["services", "catalog"], cause, remedy)


COMPONENT = Iceberg()
