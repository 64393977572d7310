"""This module declares Flink as a part of a lab."""

import re
from collections.abc import Iterator

from lab.artifacts.recipes import Recipe
from lab.components.clusters import ClusterComponent
from lab.components.flink.cluster import OutsideFlink, check_cluster, checkpoint_mistakes
from lab.components.flink.engine import ENGINE
from lab.components.flink.server import ARTIFACTS, CLASS_PATH, JOBMANAGER, format_artifacts, taskmanager
from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.jvm.listener import listener_recipes
from lab.core.component import Plan
from lab.core.endpoints import Endpoints
from lab.core.engine import Mistake
from lab.core.server import Service
from lab.definition.clusters import ClusterEntry
from lab.definition.lab import Lab


class Flink(ClusterComponent):
    name = "flink"
    engines = (ENGINE,)
    servers = (JOBMANAGER, taskmanager(1))
    warm_ups = (CLASS_PATH,)
    withheld_variables = ("FLINK_", "PYFLINK_", *JVM_VARIABLES)
    artifact_sizes_mib = (("flink", 1900),)
    outside_key = "flink"
    outside_model = OutsideFlink

    def plan_servers(self, plan: Plan) -> list[Service]:
        return [JOBMANAGER, *(taskmanager(number + 1) for number in range(plan.workers))]

    def plan_client_artifacts(self, plan: Plan) -> tuple[str, ...]:
        return (*ARTIFACTS, *format_artifacts(plan.lab))

    def server_named(self, name: str) -> Service | None:
        numbered = re.fullmatch(r"flink-taskmanager-(\d+)", name)
        return taskmanager(int(numbered[1])) if numbered else super().server_named(name)

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        return listener_recipes("openlineage-flink", plan)

    def cluster_mistakes(self, lab: Lab, entry: ClusterEntry) -> Iterator[Mistake]:
        assert isinstance(entry, OutsideFlink)
        yield from super().cluster_mistakes(lab, entry)
        yield from checkpoint_mistakes(lab, entry)

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        check_cluster(endpoints)


COMPONENT = Flink()
