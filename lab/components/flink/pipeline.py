"""These are the keys of `pyflink` and `flink-jar` pipelines."""

from lab.core.engine import FilePipeline, Text


class FlinkPipeline(FilePipeline, frozen=True, kw_only=True):
    streaming: bool = False

    @property
    def is_streaming(self) -> bool:
        return self.streaming


class PyFlinkPipeline(FlinkPipeline, frozen=True, tag="pyflink"):
    """A PyFlink program that submits one job."""


class FlinkJarPipeline(FlinkPipeline, frozen=True, tag="flink-jar"):
    """A jar that submits one Flink job."""

    main_class: Text | None = None
