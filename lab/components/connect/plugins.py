"""A worker gets a pinned plugin only in a lab whose pipelines name one of its classes."""

import contextlib
import zipfile
from typing import NamedTuple

from lab.artifacts.recipes import user_jars
from lab.components.connect.pipeline import AVRO_CONVERTER, DEBEZIUM_POSTGRES, ICEBERG_SINK, ConnectPipeline
from lab.definition.lab import Lab


class Plugin(NamedTuple):
    artifact: str
    # The prefixes of its classes' names.
    packages: tuple[str, ...]
    # By these two a pipeline's own jars are seen to hold another version of it.
    main_class: str
    maven_artifact: str


PINNED = (
    Plugin(
        "debezium-postgres",
        ("io.debezium.connector.postgresql.", "io.debezium.transforms.", "io.debezium.converters."),
        DEBEZIUM_POSTGRES,
        "io.debezium:debezium-connector-postgres:",
    ),
    Plugin(
        "avro-converter", (AVRO_CONVERTER,), AVRO_CONVERTER, "io.apicurio:apicurio-registry-utils-converter:"
    ),
    Plugin(
        "iceberg-sink",
        ("org.apache.iceberg.connect.",),
        ICEBERG_SINK,
        "org.apache.iceberg:iceberg-kafka-connect:",
    ),
)


def connectors_of(lab: Lab) -> dict[str, ConnectPipeline]:
    return {name: each for name, each in lab.file.pipelines.items() if isinstance(each, ConnectPipeline)}


def pinned_plugins(lab: Lab) -> tuple[str, ...]:
    """Name the artifacts. The user's own version of a plugin rules ours out, or the newer would be run."""
    connectors = connectors_of(lab).values()
    return tuple(
        plugin.artifact
        for plugin in PINNED
        if any(_names(each, plugin) for each in connectors)
        and not any(_brings(lab, each, plugin) for each in connectors)
    )


def _names(pipeline: ConnectPipeline, plugin: Plugin) -> bool:
    """A pipeline's own jars may hold the lesser classes, as every Debezium connector holds the transforms."""
    wanted = plugin.main_class if pipeline.jars else plugin.packages
    return any(value.startswith(wanted) for value in pipeline.texts.values())


def _brings(lab: Lab, pipeline: ConnectPipeline, plugin: Plugin) -> bool:
    if any(each.startswith(plugin.maven_artifact) for each in pipeline.jars):
        return True
    for file in user_jars(lab.jars(pipeline)).files:
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as jar:
            if plugin.main_class.replace(".", "/") + ".class" in jar.namelist():
                return True
    return False
