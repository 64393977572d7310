"""Kafka Connect runs as one worker in distributed mode."""

import functools
import re
from collections.abc import Iterable, Mapping

from lab.components.jvm.class_path import jars_of
from lab.components.jvm.launching import java, simple_logging, trust_files
from lab.components.kafka.properties import kafka_key_files
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site
from lab.runtimes.templates import render

OWN_PLUGINS = ("lineage-smt", "s3-sink")
CLASS_PATH = jars_of("connect", "connect")


def _client_variables(properties: Iterable[str]) -> dict[str, str]:
    """Name the variables that carry an outside cluster's settings, which keeps them out of files."""
    return {key: "LAB_KAFKA_" + re.sub(r"\W", "_", key).upper() for key in properties}


def _launch(group: str, plugins: tuple[str, ...], variables: Mapping[str, str], site: Site) -> Launch:
    kafka_properties = site.endpoints.properties("kafka")
    from_environment = _client_variables(kafka_properties)
    properties = render(
        "config/connect.properties",
        bootstrap=site.endpoints.url("kafka"),
        group=group,
        listener=f"{site.bind}:{site.port('connect')}",
        advertised_host=site.host("connect"),
        plugin_path=",".join(site.artifact(name) for name in plugins),
        only_own_plugins=plugins == OWN_PLUGINS,
        client_variables=from_environment,
    )
    logging = simple_logging(
        info="io.lineagelab org.apache.kafka.connect.runtime.Connect",
        # It warns of the worker's default plugin settings.
        error="org.apache.kafka.connect.runtime.WorkerConfig",
    )
    return Launch(
        command=(
            *java(site, CLASS_PATH, heap_mib=384, busy=True, options=logging),
            "org.apache.kafka.connect.cli.ConnectDistributed",
            f"{site.config}/connect.properties",
        ),
        environment={
            **variables,
            **site.endpoints.environment(),
            **{name: kafka_properties[key] for key, name in from_environment.items()},
        },
        files={"connect.properties": properties, **trust_files(site)},
        host_paths=kafka_key_files(site.endpoints),
    )


def worker(
    group: str = "",
    user_plugins: tuple[str, ...] = (),
    variables: Mapping[str, str] | None = None,
    kafka_properties: Iterable[str] = (),
) -> Service:
    """Declare the worker. It fills `variables` into the connectors' settings itself."""
    plugins, variables = (*OWN_PLUGINS, *user_plugins), variables or {}
    return Service(
        name="connect",
        launch=functools.partial(_launch, group, plugins, variables),
        probe=HttpProbe("connect", "/health"),
        artifacts=("jdk", "connect", *plugins),
        memory_limit_mib=768,
        memory_usual_mib=250,
        ports={"connect": 8083},
        needs=("kafka",),
        has_api=True,
        secrets=(*variables, *_client_variables(kafka_properties).values()),
    )
