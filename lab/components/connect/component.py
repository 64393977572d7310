"""This module declares Kafka Connect as a part of a lab."""

import os
from collections.abc import Iterator
from dataclasses import replace

from lab.artifacts.recipes import JavaBuild, Recipe
from lab.components.clusters import ClusterComponent
from lab.components.connect.cluster import OutsideConnect, check_cluster, reach_mistakes
from lab.components.connect.engine import ENGINE
from lab.components.connect.plugins import connectors_of, pinned_plugins
from lab.components.connect.server import CLASS_PATH, OWN_PLUGINS, Worker, client_variables
from lab.components.jvm.launching import JVM_VARIABLES
from lab.core.component import Plan, job_variables
from lab.core.endpoints import Endpoints
from lab.core.engine import Mistake
from lab.core.server import Service
from lab.definition.clusters import ClusterEntry
from lab.definition.documents import mistake
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab
from lab.definition.lab_file import as_texts
from lab.resources import CONNECTORS, STACKS
from lab.runtimes.stack import jars_artifact


class Connect(ClusterComponent):
    name = "connect"
    engines = (ENGINE,)
    needs = ("kafka",)
    servers = (Worker().service(),)
    warm_ups = (CLASS_PATH,)
    withheld_variables = JVM_VARIABLES
    artifact_sizes_mib = (("iceberg-sink", 170),)
    outside_key = "connect"
    outside_model = OutsideConnect

    def plan_servers(self, plan: Plan) -> list[Service]:
        lab, connectors = plan.lab, connectors_of(plan.lab)
        values = " ".join(value for each in connectors.values() for value in each.texts.values())
        named = set(ENVIRONMENT_REFERENCE.findall(values)) - job_variables(lab.components)
        variables = {name: os.environ[name] for name in sorted(named) if name in os.environ}
        outside = lab.outside_services()
        if any(each.writes_lab_catalog for each in connectors.values()):
            catalog = as_texts(getattr(outside.get("iceberg"), "properties", {}))
            variables |= {name: catalog[key] for key, name in client_variables("CATALOG", catalog).items()}
        worker = Worker(
            group=f"lab-{plan.lab_id}",
            pinned_plugins=pinned_plugins(lab),
            user_plugins=tuple(jars_artifact(name) for name, each in connectors.items() if each.jars),
            variables=variables,
            kafka_properties=tuple(getattr(outside.get("kafka"), "properties", {})),
            exactly_once=any(each.captures_changes for each in connectors.values()),
        )
        # It resumes its connectors at once, and a converter that finds no registry fails its task.
        service = worker.service()
        return [replace(service, needs=(*service.needs, "schema-registry"))]

    def recipes(self, plan: Plan | None) -> dict[str, Recipe]:
        sources = {name: CONNECTORS / name / "src" / "main" for name in OWN_PLUGINS}
        sources["avro-converter"] = STACKS / "avro-converter"
        return {name: JavaBuild(path, "connect", f"{name}-dependencies") for name, path in sources.items()}

    def check_lab(self, lab: Lab) -> None:
        super().check_lab(lab)
        kinds = {lab.store_of(name).key for name in lab.file.datasets}
        has_registry = any(each.name == "schema_registry" and each.is_used_by(lab) for each in lab.components)
        for name, each in connectors_of(lab).items():
            if each.captures_changes and "sql_table" not in kinds:
                lacking, remedy = "database", "its tables as `sql_table` datasets, or give database.hostname"
            elif each.writes_lab_catalog and "table" not in kinds:
                lacking, remedy = "catalog", "its table as a `table` dataset, or give iceberg.catalog.uri"
            elif each.lab_converters and not has_registry:
                url = f"{each.lab_converters[0]}.apicurio.registry.url"
                lacking, remedy = "schema registry", f"its topics with `format: avro`, or give {url}"
            else:
                continue
            cause = f"{name} needs a {lacking}, and nothing in this lab starts one"
            raise mistake(lab.path, ["pipelines", name, "config"], cause, f"Declare {remedy}.")

    def cluster_mistakes(self, lab: Lab, entry: ClusterEntry) -> Iterator[Mistake]:
        yield from super().cluster_mistakes(lab, entry)
        yield from reach_mistakes(lab, entry)

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        check_cluster(plan.lab, endpoints)


COMPONENT = Connect()
