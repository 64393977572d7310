"""These are the keys of a `pyspark` pipeline."""

import re
from collections.abc import Iterator
from pathlib import Path

from lab.core.engine import PROCESS_KEYS, FilePipeline, Mistake

_DRIVER_MEMORY = "spark.driver.memory"
_MIB_PER_UNIT = {"k": 2**-10, "m": 1, "g": 2**10, "t": 2**20}


class PySparkPipeline(FilePipeline, frozen=True, tag="pyspark"):
    """A PySpark batch."""

    process_keys = PROCESS_KEYS

    @property
    def driver_heap_mib(self) -> int | None:
        """The lab starts the driver's JVM itself, so it has to apply this setting in Spark's place."""
        size = re.fullmatch(r"(\d+)(?:([kmgt])b?)?", str(self.config.get(_DRIVER_MEMORY)).strip().lower())
        return int(int(size[1]) * _MIB_PER_UNIT[size[2] or "m"]) if size else None

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        yield from super().mistakes(folder)
        if _DRIVER_MEMORY in self.config and not self.driver_heap_mib:
            cause = f"{self.config[_DRIVER_MEMORY]!r} is no amount of memory"
            yield ("config", _DRIVER_MEMORY), cause, "Give a whole number with its unit, such as 1536m or 2g."
