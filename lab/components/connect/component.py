"""This module declares Kafka Connect as a part of a lab."""

import os

from lab.artifacts.recipes import JavaBuild, Recipe
from lab.components.connect.engine import ENGINE
from lab.components.connect.pipeline import ConnectPipeline
from lab.components.connect.server import CLASS_PATH, OWN_PLUGINS, worker
from lab.components.jvm.launching import JVM_VARIABLES
from lab.core.component import Component, Plan, job_variables
from lab.core.engine import as_text
from lab.core.server import Service
from lab.definition.lab import ENVIRONMENT_REFERENCE
from lab.resources import CONNECTORS
from lab.runtimes.stack import jars_artifact


class Connect(Component):
    name = "connect"
    engines = (ENGINE,)
    needs = ("kafka",)
    servers = (worker(),)
    warm_ups = (CLASS_PATH,)
    withheld_variables = JVM_VARIABLES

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


COMPONENT = Connect()
