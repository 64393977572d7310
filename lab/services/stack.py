"""Which servers and artifacts a lab needs, and how they are reached."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from lab.artifacts.recipes import Jars, Recipe, pinned_recipes, user_jars
from lab.definition.endpoints import JOB_VARIABLES, Endpoints, S3Access
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab
from lab.definition.lab_file import (
    ConnectPipeline,
    FlinkPipeline,
    OutsideMarquez,
    OutsideServices,
    PySparkPipeline,
    Scalar,
    as_text,
)
from lab.definition.settings import Settings
from lab.services import flink, spark
from lab.services.catalog import CATALOG
from lab.services.connect import client_variables, connect
from lab.services.declaration import ClassPath, Service
from lab.services.journal import journal
from lab.services.kafka import KAFKA, bootstrap_address
from lab.services.marquez import MARQUEZ, POSTGRES, marquez_web
from lab.services.minio import MINIO
from lab.services.probes import Probe

# The most that a broker allows by default; the lab's own allows a week.
_OUTSIDE_KAFKA_DEFAULTS = {"transaction.timeout.ms": "900000"}


@dataclass(frozen=True)
class Stack:
    services: Mapping[str, Service] = field(default_factory=dict)
    outside: OutsideServices = field(default_factory=OutsideServices)
    namespace: str = "lab"
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    # Those of the servers, and those of the pipelines' clients.
    artifacts: frozenset[str] = frozenset()
    class_paths: frozenset[ClassPath] = frozenset()
    # The variables that may hold an outside server's credentials.
    secret_variables: frozenset[str] = frozenset()
    memory_usual_mib: int = 0
    workers: int = 1
    long_run: bool = False

    @property
    def ports(self) -> dict[str, int]:
        return {name: port for service in self.services.values() for name, port in service.ports.items()}

    @functools.cached_property
    def trust_store(self) -> bytes | None:
        if not (self.outside.kafka or self.outside.s3 or self.outside.catalog):
            return None
        from lab.artifacts.trust import java_trust_store

        return java_trust_store()

    def endpoints(
        self, host: Callable[[str], str], port: Callable[[str], int], *, from_container: bool
    ) -> Endpoints:
        def own(service: str) -> str | None:
            if service not in self.services:
                return None
            return f"http://{host(service)}:{port(next(iter(self.services[service].ports)))}"

        kafka, s3, catalog = self.outside.kafka, self.outside.s3, self.outside.catalog
        endpoints = Endpoints(
            namespace=self.namespace,
            journal=own("journal") or "",
            catalog=catalog.url.rstrip("/") if catalog else own("catalog"),
            catalog_properties=_as_texts(catalog.properties) if catalog else {},
            connect=own("connect"),
            flink=own("flink-jobmanager"),
            spark_master=self.outside.spark.url if self.outside.spark else None,
            marquez=self.outside.marquez.url.rstrip("/") if self.outside.marquez else own("marquez"),
        )
        if kafka:
            bootstrap = kafka.url.removeprefix("kafka://")
            properties = _OUTSIDE_KAFKA_DEFAULTS | _as_texts(kafka.properties)
            endpoints = replace(endpoints, kafka=bootstrap, kafka_properties=properties)
        elif "kafka" in self.services:
            bootstrap = bootstrap_address(host("kafka"), port("kafka"), from_container=from_container)
            endpoints = replace(endpoints, kafka=bootstrap)
        if s3:
            endpoints = replace(endpoints, s3=S3Access(s3.url, s3.access_key, s3.secret_key, s3.region))
        elif minio := own("minio"):
            endpoints = replace(endpoints, s3=S3Access(minio))
        return endpoints


def _as_texts(settings: Mapping[str, Scalar]) -> dict[str, str]:
    return {key: as_text(value) for key, value in settings.items()}


def probe_of(name: str) -> Probe | None:
    """For a server that a home remembers, whatever its lab file says by now."""
    workers = int(name.rpartition("-")[2]) if name[-1].isdigit() else 1
    plain = journal(own_servers=frozenset(), contract=None, api_key=None, in_container=False)
    known = (
        KAFKA,
        connect(group="", user_plugins=(), variables={}),
        MINIO,
        CATALOG,
        plain,
        POSTGRES,
        MARQUEZ,
    )
    return next(
        (
            each.probe
            for each in (*known, marquez_web(), flink.JOBMANAGER, flink.taskmanager(workers))
            if each.name == name
        ),
        None,
    )


def jars_artifact(pipeline: str) -> str:
    return f"jars-of-{pipeline}"


def plan_stack(
    lab: Lab,
    settings: Settings,
    *,
    lab_id: str,
    with_marquez: bool,
    in_containers: bool,
    with_marquez_ui: bool = False,
    workers: int = 1,
    long_run: bool = False,
) -> Stack:
    """Only what the lab's datasets and pipelines need, less the servers that it names as outside ones."""
    outside = lab.outside_services()
    if not with_marquez:
        outside = msgspec.structs.replace(outside, marquez=None)
    elif settings.marquez_url:
        named = OutsideMarquez(settings.marquez_url, settings.marquez_ui_url)
        outside = msgspec.structs.replace(outside, marquez=named)
    datasets, pipelines = lab.file.datasets.values(), lab.file.pipelines
    connectors = {name: each for name, each in pipelines.items() if isinstance(each, ConnectPipeline)}
    has_tables = any(dataset.table for dataset in datasets)
    has_spark = any(isinstance(each, PySparkPipeline) for each in pipelines.values())

    services: list[Service] = []
    if (connectors or any(dataset.topic for dataset in datasets)) and not outside.kafka:
        services.append(KAFKA)
    if connectors:
        plugins = tuple(jars_artifact(name) for name, each in connectors.items() if each.jars)
        services.append(
            connect(group=f"lab-{lab_id}", user_plugins=plugins, variables=_variables(connectors))
        )
    if (has_tables or any(dataset.bucket for dataset in datasets)) and not outside.s3:
        services.append(MINIO)
    if has_tables and not outside.catalog:
        services.append(CATALOG)
    if any(isinstance(each, FlinkPipeline) for each in pipelines.values()):
        services += [flink.JOBMANAGER, *(flink.taskmanager(number + 1) for number in range(workers))]
    own_servers = frozenset(service.name for service in services)
    api_key = settings.api_key if outside.marquez else None
    services.append(
        journal(own_servers=own_servers, contract=lab.contract, api_key=api_key, in_container=in_containers)
    )
    if with_marquez and not outside.marquez:
        services += [POSTGRES, MARQUEZ, *([marquez_web()] if with_marquez_ui else [])]

    extra = {
        jars_artifact(name): user_jars(jars) for name, each in pipelines.items() if (jars := lab.jars(each))
    }
    names = {service.name for service in services}
    return Stack(
        services={
            each.name: replace(each, needs=tuple(n for n in each.needs if n in names)) for each in services
        },
        outside=outside,
        namespace=lab.file.namespace,
        recipes=_recipes(lab.file.openlineage_version, settings.marquez_jar) | extra,
        artifacts=frozenset(
            [
                *(name for each in services for name in each.artifacts),
                *extra,
                *(spark.ARTIFACTS if has_spark else ()),
            ]
        ),
        memory_usual_mib=sum(each.memory_usual_mib for each in services) + has_spark * spark.MEMORY_USUAL_MIB,
        class_paths=frozenset(
            [
                *filter(None, (each.class_path for each in services)),
                *([spark.CLASS_PATH] if has_spark else []),
            ]
        ),
        secret_variables=_secret_variables(outside, _variables(connectors)),
        workers=workers,
        long_run=long_run,
    )


def _variables(connectors: Mapping[str, ConnectPipeline]) -> dict[str, str]:
    values = " ".join(as_text(value) for each in connectors.values() for value in each.config.values())
    named = set(ENVIRONMENT_REFERENCE.findall(values)) - JOB_VARIABLES
    return {name: os.environ[name] for name in sorted(named) if name in os.environ}


def _secret_variables(outside: OutsideServices, connector_variables: Iterable[str]) -> frozenset[str]:
    names = {"OPENLINEAGE_API_KEY", *connector_variables}
    if outside.kafka and outside.kafka.properties:
        names |= {
            "KAFKA_PROPERTIES",
            "KAFKA_PYTHON_OPTIONS",
            *client_variables(outside.kafka.properties).values(),
        }
    if outside.s3:
        names |= {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
    if outside.catalog and outside.catalog.properties:
        names.add("ICEBERG_REST_PROPERTIES")
    return frozenset(names)


def _recipes(openlineage_version: str | None, marquez_jar: Path | None) -> dict[str, Recipe]:
    recipes = pinned_recipes()
    if marquez_jar:
        recipes["marquez"] = Jars(files=(marquez_jar,))
    if openlineage_version:
        for name in ("openlineage-flink", "openlineage-spark"):
            pinned = recipes[name]
            assert isinstance(pinned, Jars)
            recipes[name] = user_jars(
                f"{each.rpartition(':')[0]}:{openlineage_version}" for each, _ in pinned.coordinates
            )
    return recipes
