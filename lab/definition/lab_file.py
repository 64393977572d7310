"""The parts of lab.yaml that no component owns. schema.py adds the components' keys."""

from collections.abc import Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, field

from lab.definition.drills import Drill
from lab.definition.proving import Experiment

# Names become file names, consumer groups and parts of URLs.
Identifier = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$")]
Text = Annotated[str, Meta(min_length=1)]
HttpUrl = Annotated[str, Meta(pattern=r"^(https?://\S+|\$\{env:.*)$")]
Scalar = str | int | float | bool


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """The base of every part of a lab file."""


class Outside(Model, frozen=True):
    """A server that the lab uses in place of its own. A component's subclass adds the credentials."""

    url: str

    def container_obstacle(self) -> str | None:
        """Say why the lab's containers could not work with this server, if so."""
        host = urlsplit(f"//{self.url.rpartition('//')[2].split(',')[0]}").hostname or ""
        on_loopback = host in ("localhost", "::1") or host.startswith("127.")
        return "they do not reach this machine's loopback" if on_loopback else None


class OutsideServices(Model, frozen=True):
    """Servers that the lab uses in place of its own. Values may hold ${env:NAME}."""


class _Pipeline(Model, frozen=True, tag_field="engine", kw_only=True):
    after: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()


class CommandPipeline(_Pipeline, frozen=True, tag="command"):
    """A program on this machine. `python` is the lab's own, which has the Kafka and OpenLineage clients."""

    run: Annotated[tuple[Scalar, ...], Meta(min_length=1)]


class ConnectPipeline(_Pipeline, frozen=True, tag="connect"):
    """A Kafka Connect connector. `jars`, by Maven coordinate or path, make up its plugin."""

    config: dict[str, Scalar]
    jars: tuple[Text, ...] = ()


class _FilePipeline(_Pipeline, frozen=True, kw_only=True):
    file: Text
    args: tuple[Scalar, ...] = ()
    jars: tuple[Text, ...] = ()
    config: dict[str, Scalar] = field(default_factory=dict)


class PyFlinkPipeline(_FilePipeline, frozen=True, tag="pyflink"):
    """A PyFlink program that submits one job."""

    streaming: bool = False


class FlinkJarPipeline(_FilePipeline, frozen=True, tag="flink-jar"):
    """A jar that submits one Flink job."""

    streaming: bool = False
    main_class: Text | None = None


class PySparkPipeline(_FilePipeline, frozen=True, tag="pyspark"):
    """A PySpark batch."""


FlinkPipeline = PyFlinkPipeline | FlinkJarPipeline
FilePipeline = FlinkPipeline | PySparkPipeline
Pipeline = CommandPipeline | ConnectPipeline | FilePipeline


class LabFile(Model, frozen=True, kw_only=True):
    """A lab: its datasets, its pipelines, and what is checked."""

    version: Literal[1]
    namespace: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,128}$")] = "lab"
    contract: Text | None = None
    openlineage_version: Annotated[str, Meta(pattern=r"^\d+\.\d+\.\d+$")] | None = None
    services: OutsideServices = OutsideServices()
    # Each is an instance of its store's model.
    datasets: dict[Identifier, msgspec.Struct] = field(default_factory=dict)
    pipelines: dict[Identifier, Pipeline]
    producer: str | None = None
    checks: Text | None = None
    drills: dict[Identifier, Drill] = field(default_factory=dict)
    prove: Experiment | None = None


def as_text(value: Scalar) -> str:
    """Spell a YAML scalar as the engines' settings do."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def as_texts(settings: Mapping[str, Scalar]) -> dict[str, str]:
    return {key: as_text(value) for key, value in settings.items()}


def is_streaming(pipeline: Pipeline) -> bool:
    return isinstance(pipeline, ConnectPipeline) or (
        isinstance(pipeline, FlinkPipeline) and pipeline.streaming
    )
