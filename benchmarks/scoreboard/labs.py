"""Write shapes out as an ordinary lab, in which each fills a table of its own name."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks import corpus
from benchmarks.corpus import Shape
from benchmarks.scoreboard import duck


class Jobs(NamedTuple):
    """These are the pipelines of a lab file, and the texts of their files by path."""

    pipelines: Mapping[str, Any]
    files: Mapping[str, str]
    # Whether they create the tables of queries, which are then those of the source database.
    in_database: bool = False


def write_lab(folder: Path, shapes: Sequence[Shape], jobs: Jobs, settings: Mapping[str, Any]) -> Path:
    datasets = {name: duck.TABLES[name] for name in duck.SOURCES}
    datasets |= {shape.name: _target(shape, jobs) for shape in shapes}
    if jobs.in_database:
        datasets = {
            name: {"sql_table" if key == "table" else key: value for key, value in spec.items()}
            for name, spec in datasets.items()
        }
    lab = {"version": 1, **settings, "datasets": datasets, "pipelines": jobs.pipelines}
    shutil.copytree(corpus.FOLDER / "seeds", folder / "seeds", dirs_exist_ok=True)
    text = yaml.dump(lab, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=110)
    for path, content in {**jobs.files, "lab.yaml": text}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content, "utf-8")
    return folder / "lab.yaml"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _target(shape: Shape, jobs: Jobs) -> dict[str, Any]:
    table = {"table": f"shop.{shape.name}"}
    if shape.is_query:
        return table if jobs.in_database else {**table, "columns": duck.columns(shape.name)}
    spec = {**duck.TABLES[duck.CHANGED], **table}
    if shape.name.endswith("_partitioned"):
        # Flink writes to no table whose key lacks a column of its partitions.
        del spec["key"]
        spec["partition_by"] = ["region"]
    return spec
