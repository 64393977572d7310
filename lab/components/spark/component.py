"""Spark has no server in the lab. A driver runs alone, or on an outside master."""

import socket
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta

from lab.artifacts.recipes import Recipe, pinned_recipes
from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.jvm.listener import listener_recipes
from lab.components.spark.client import ARTIFACTS, CLASS_PATH, JDBC_DRIVER, MEMORY_USUAL_MIB
from lab.components.spark.engine import ENGINE
from lab.core.component import OUTSIDE_TIMEOUT_S, Component, Plan
from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError
from lab.definition.lab_file import Outside

_VERSIONED = ("spark", "spark-connectors", "openlineage-spark")


class OutsideSpark(Outside, frozen=True):
    """An existing Spark standalone master."""

    url: Annotated[str, Meta(pattern=r"^(spark://\S+:\d+|\$\{env:.*)$")]

    def container_obstacle(self) -> str | None:
        return "its executors cannot reach a driver in a container"


class Spark(Component):
    name = "spark"
    engines = (ENGINE,)
    client_artifacts = ARTIFACTS
    client_memory_mib = MEMORY_USUAL_MIB
    warm_ups = (CLASS_PATH,)
    withheld_variables = ("SPARK_", "PYSPARK_", *JVM_VARIABLES)
    artifact_sizes_mib = (("spark", 1400),)
    versions = ("3.5", "4.1")
    outside_key = "spark"
    outside_model = OutsideSpark

    def plan_client_artifacts(self, plan: Plan) -> tuple[str, ...]:
        has_database = any(each.name == "database" for each in plan.lab.components)
        return (*ARTIFACTS, JDBC_DRIVER) if has_database else ARTIFACTS

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        version = self.other_version(plan.lab) if plan else None
        suffix = f"-{version}" if version else ""
        recipes = pinned_recipes() | listener_recipes(f"openlineage-spark{suffix}", plan)
        return {name: recipes[f"{name}{suffix}"] for name in _VERSIONED}

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        url = endpoints.url(self.name) or ""
        master = urlsplit(url.split(",")[0])
        try:
            socket.create_connection((master.hostname or "", master.port or 7077), OUTSIDE_TIMEOUT_S).close()
        except OSError as error:
            raise ServiceError(f"The Spark master at {url} failed: {error}") from None


COMPONENT = Spark()
