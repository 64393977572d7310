"""Kafka Connect runs as one worker in distributed mode."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lab.components.jvm.class_path import jars_of
from lab.components.jvm.launching import java, simple_logging, trust_files
from lab.components.kafka.properties import kafka_key_files
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site
from lab.runtimes.templates import render

OWN_PLUGINS = ("lineage-smt", "s3-sink")
CLASS_PATH = jars_of("connect", "connect")
# What the classes and the clients of a pinned plugin add to the worker's memory.
_MIB_PER_PLUGIN = 70


def client_variables(server: str, properties: Iterable[str]) -> dict[str, str]:
    """Name the variables that carry an outside server's settings, which keeps them out of files."""
    return {key: f"LAB_{server}_" + re.sub(r"\W", "_", key).upper() for key in properties}


@dataclass(frozen=True)
class Worker:
    """This says what a lab's connectors need of the worker."""

    group: str = ""
    pinned_plugins: tuple[str, ...] = ()
    user_plugins: tuple[str, ...] = ()
    # The worker fills these into the connectors' settings itself.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    kafka_properties: tuple[str, ...] = ()
    # Whether sources write their records and their offsets in one transaction.
    exactly_once: bool = False

    @property
    def plugins(self) -> tuple[str, ...]:
        return (*OWN_PLUGINS, *self.pinned_plugins, *self.user_plugins)

    def service(self) -> Service:
        more_mib = _MIB_PER_PLUGIN * len(self.pinned_plugins)
        return Service(
            name="connect",
            launch=functools.partial(_launch, self),
            probe=HttpProbe("connect", "/health"),
            artifacts=("jdk", "connect", *self.plugins),
            memory_limit_mib=768 + more_mib,
            memory_usual_mib=250 + more_mib,
            ports={"connect": 8083},
            needs=("kafka",),
            has_api=True,
            secrets=(*self.variables, *client_variables("KAFKA", self.kafka_properties).values()),
        )


def _launch(worker: Worker, site: Site) -> Launch:
    kafka_properties = site.endpoints.properties("kafka")
    from_environment = client_variables("KAFKA", kafka_properties)
    properties = render(
        "config/connect.properties",
        bootstrap=site.endpoints.url("kafka"),
        group=worker.group,
        listener=f"{site.bind}:{site.port('connect')}",
        advertised_host=site.host("connect"),
        plugin_path=",".join(site.artifact(name) for name in worker.plugins),
        only_own_plugins=not worker.user_plugins,
        exactly_once=worker.exactly_once,
        client_variables=from_environment,
    )
    logging = simple_logging(
        info="io.lineagelab org.apache.kafka.connect.runtime.Connect",
        # They warn of the worker's default plugin settings, and of a default that `as-confluent` replaces.
        error="org.apache.kafka.connect.runtime.WorkerConfig"
        + (" io.apicurio.registry.serde.avro" if "avro-converter" in worker.plugins else ""),
    )
    return Launch(
        command=(
            *java(site, CLASS_PATH, heap_mib=384, busy=True, options=logging),
            "org.apache.kafka.connect.cli.ConnectDistributed",
            f"{site.config}/connect.properties",
        ),
        environment={
            **worker.variables,
            **site.endpoints.environment(),
            **{name: kafka_properties[key] for key, name in from_environment.items()},
        },
        files={"connect.properties": properties, **trust_files(site)},
        host_paths=kafka_key_files(site.endpoints),
    )
