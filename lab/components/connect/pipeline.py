"""These are the keys of a `connect` pipeline."""

from collections.abc import Iterator
from pathlib import Path

from lab.core.engine import Mistake, Pipeline, Scalar, Text


class ConnectPipeline(Pipeline, frozen=True, tag="connect"):
    """A Kafka Connect connector. `jars`, by Maven coordinate or path, make up its plugin."""

    config: dict[str, Scalar]
    jars: tuple[Text, ...] = ()

    @property
    def is_streaming(self) -> bool:
        return True

    @property
    def extra_jars(self) -> tuple[str, ...]:
        return self.jars

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        if "connector.class" not in self.config:
            yield ("config",), "connector.class is missing", "Name the connector's class."
