"""This module declares Kafka Connect as a part of a lab."""

import os
from collections.abc import Iterator

from lab.artifacts.recipes import JavaBuild, Recipe
from lab.components.clusters import ClusterComponent
from lab.components.connect.cluster import OutsideConnect, check_cluster, reach_mistakes
from lab.components.connect.engine import ENGINE
from lab.components.connect.pipeline import ConnectPipeline
from lab.components.connect.server import CLASS_PATH, OWN_PLUGINS, worker
from lab.components.jvm.launching import JVM_VARIABLES
from lab.core.component import Plan, job_variables
from lab.core.endpoints import Endpoints
from lab.core.engine import Mistake, as_text
from lab.core.server import Service
from lab.definition.clusters import ClusterEntry
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab
from lab.resources import CONNECTORS
from lab.runtimes.stack import jars_artifact


class Connect(ClusterComponent):
    name = "connect"
    engines = (ENGINE,)
    needs = ("kafka",)
    servers = (worker(),)
    warm_ups = (CLASS_PATH,)
    withheld_variables = JVM_VARIABLES
    outside_key = "connect"
    outside_model = OutsideConnect

    def plan_servers(self, plan: Plan) -> list[Service]:
        lab = plan.lab
        connectors = {
            name: each for name, each in lab.file.pipelines.items() if isinstance(each, ConnectPipeline)
        }
        plugins = tuple(jars_artifact(name) for name, each in connectors.items() if each.jars)
        values = " ".join(as_text(value) for each in connectors.values() for value in each.config.values())
        named = set(ENVIRONMENT_REFERENCE.findall(values)) - job_variables(lab.components)
        variables = {name: os.environ[name] for name in sorted(named) if name in os.environ}
        kafka_properties = getattr(lab.outside_services().get("kafka"), "properties", {})
        return [worker(f"lab-{plan.lab_id}", plugins, variables, kafka_properties)]

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        return {
            name: JavaBuild(CONNECTORS / name / "src" / "main", "connect", f"{name}-dependencies")
            for name in OWN_PLUGINS
        }

    def cluster_mistakes(self, lab: Lab, entry: ClusterEntry) -> Iterator[Mistake]:
        yield from super().cluster_mistakes(lab, entry)
        yield from reach_mistakes(lab, entry)

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        check_cluster(plan.lab, endpoints)


COMPONENT = Connect()
