"""Kafka Connect: one worker in distributed mode."""

import functools
from collections.abc import Mapping
from pathlib import Path

from lab.definition.endpoints import Endpoints
from lab.services.declaration import Launch, Service, Site
from lab.services.jvm import class_path, java, simple_logging, trust_files
from lab.services.probes import HttpProbe
from lab.services.templates import render

OWN_PLUGINS = ("lineage-smt", "s3-sink")


def kafka_key_files(endpoints: Endpoints) -> tuple[Path, ...]:
    return tuple(
        Path(value) for key, value in endpoints.kafka_properties.items() if key.endswith(".location")
    )


def _launch(group: str, plugins: tuple[str, ...], variables: Mapping[str, str], site: Site) -> Launch:
    # The worker reads an outside cluster's settings from its environment, which keeps them out of its file.
    client_variables = {
        key: f"LAB_KAFKA_{number}" for number, key in enumerate(site.endpoints.kafka_properties)
    }
    properties = render(
        "config/connect.properties",
        bootstrap=site.endpoints.kafka,
        group=group,
        listener=f"{site.bind}:{site.port('connect')}",
        advertised_host=site.host("connect"),
        plugin_path=",".join(site.artifact(name) for name in plugins),
        client_variables=client_variables,
    )
    logging = simple_logging(
        info="io.lineagelab org.apache.kafka.connect.runtime.Connect",
        # These warn of every setting that a client does not use, and of Jersey's own set-up.
        error="org.apache.kafka.connect.runtime.WorkerConfig",
    )
    return Launch(
        command=(
            *java(site, heap_mib=384, busy=True, options=logging),
            *class_path(site, "connect"),
            "org.apache.kafka.connect.cli.ConnectDistributed",
            f"{site.config}/connect.properties",
        ),
        environment={
            **variables,
            **site.endpoints.environment(),
            **{name: site.endpoints.kafka_properties[key] for key, name in client_variables.items()},
        },
        files={"connect.properties": properties, **trust_files(site)},
        host_paths=kafka_key_files(site.endpoints),
    )


def connect(*, group: str, user_plugins: tuple[str, ...], variables: Mapping[str, str]) -> Service:
    """`variables` are those that the connectors' settings name, which the worker fills in itself."""
    plugins = (*OWN_PLUGINS, *user_plugins)
    return Service(
        name="connect",
        launch=functools.partial(_launch, group, plugins, variables),
        probe=HttpProbe("connect", "/health"),
        artifacts=("jdk", "connect", *plugins),
        memory_limit_mib=768,
        memory_usual_mib=250,
        ports={"connect": 8083},
        needs=("kafka",),
    )
