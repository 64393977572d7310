"""This module declares Flink as a part of a lab."""

import re

from lab.artifacts.recipes import Recipe
from lab.components.flink.engine import ENGINE
from lab.components.flink.server import CLASS_PATH, JOBMANAGER, taskmanager
from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.jvm.listener import listener_recipes
from lab.core.component import Component, Plan
from lab.core.server import Service


class Flink(Component):
    name = "flink"
    engines = (ENGINE,)
    servers = (JOBMANAGER, taskmanager(1))
    warm_ups = (CLASS_PATH,)
    withheld_variables = ("FLINK_", "PYFLINK_", *JVM_VARIABLES)
    artifact_sizes_mib = (("flink", 1900),)

    def plan_servers(self, plan: Plan) -> list[Service]:
        return [JOBMANAGER, *(taskmanager(number + 1) for number in range(plan.workers))]

    def server_named(self, name: str) -> Service | None:
        numbered = re.fullmatch(r"flink-taskmanager-(\d+)", name)
        return taskmanager(int(numbered[1])) if numbered else super().server_named(name)

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        return listener_recipes("openlineage-flink", plan)


COMPONENT = Flink()
