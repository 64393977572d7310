"""These are the emitters on the scoreboard, with the shapes that apply to each and the lab that runs them."""

import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import corpus
from benchmarks.corpus import Shape
from benchmarks.scoreboard import dbt, duck, flink, spark
from benchmarks.scoreboard.labs import Jobs, write_lab
from benchmarks.scoreboard.reports import Report, report_of_lab, report_of_witness
from lab.core.progress import Progress


class Emitter(NamedTuple):
    title: str
    dialect: str
    # The witness has none, since it runs nothing.
    jobs: Callable[[Sequence[Shape]], Jobs] | None
    # Further keys of the lab file.
    settings: Mapping[str, Any] = {}
    only_queries: bool = False
    # One of this project's, which must miss nothing.
    is_own: bool = False

    def shapes(self, names: Collection[str] = ()) -> list[Shape]:
        fitting = (each for each in corpus.shapes(self.dialect) if each.is_query or not self.only_queries)
        return [each for each in fitting if not names or each.name in names]

    def write(self, shapes: Sequence[Shape], folder: Path) -> Path | None:
        return write_lab(folder, shapes, self.jobs(shapes), self.settings) if self.jobs else None

    def report(self, shapes: Sequence[Shape], progress: Progress) -> Report:
        with tempfile.TemporaryDirectory() as folder:
            file = self.write(shapes, Path(folder))
            return report_of_lab(file, progress) if file else report_of_witness(shapes)


def _flink_jobs(shapes: Sequence[Shape]) -> Jobs:
    targets = [flink.Target(each, f"shop.{each.name}", list(duck.columns(each.name))) for each in shapes]
    return Jobs({"shapes": flink.PIPELINE}, flink.files(targets))


EMITTERS = {
    "spark-1.37": Emitter("Spark 3.5, listener 1.37", "spark", spark.jobs, {"openlineage_version": "1.37.0"}),
    "spark": Emitter("Spark 3.5, listener 1.53", "spark", spark.jobs),
    "spark-4.1": Emitter("Spark 4.1, listener 1.53", "spark", spark.jobs, {"versions": {"spark": "4.1"}}),
    "dbt": Emitter("dbt", "postgres", dbt.jobs, only_queries=True),
    "flink": Emitter("The Flink helper", "flink", _flink_jobs, is_own=True),
    "witness": Emitter("The SQL witness", "duckdb", None, is_own=True),
}
