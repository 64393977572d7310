"""These are the keys of `pyflink`, `flink-jar` and `flink-sql` pipelines."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from lab.core.engine import PROCESS_KEYS, FilePipeline, Mistake, Text


class FlinkPipeline(FilePipeline, frozen=True, kw_only=True):
    streaming: bool = False
    process_keys: ClassVar[tuple[str, ...]] = ("env", "cwd")

    @property
    def is_streaming(self) -> bool:
        return self.streaming


class PyFlinkPipeline(FlinkPipeline, frozen=True, tag="pyflink"):
    """A PyFlink program that submits one job."""

    process_keys = PROCESS_KEYS


class FlinkJarPipeline(FlinkPipeline, frozen=True, tag="flink-jar"):
    """A jar that submits one Flink job."""

    main_class: Text | None = None


class FlinkSqlPipeline(FlinkPipeline, frozen=True, tag="flink-sql"):
    """A file of Flink SQL that ends with one INSERT, or with one statement set."""

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        yield from super().mistakes(folder)
        if self.args:
            yield ("args",), "a file of SQL takes no arguments", "Name variables in it, as '${env:NAME}'."
