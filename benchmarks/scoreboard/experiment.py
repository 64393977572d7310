"""Run the experiment of `lab prove` on one shape, with DuckDB in place of a lab's servers and jobs."""

import functools
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import duckdb

from benchmarks.scoreboard import duck
from benchmarks.scoreboard.labs import Jobs, write_lab
from lab.core.columns import Tabular
from lab.core.progress import Progress
from lab.core.rows import Row
from lab.definition.lab import Lab
from lab.definition.proving import Experiment
from lab.experiments.proving.evidence import Evidence
from lab.experiments.proving.plans import Plan
from lab.experiments.proving.rules import Question
from lab.experiments.proving.samples import Sample
from lab.experiments.proving.scratch import Scratch, TrialFailedError
from lab.experiments.proving.trials import Trials
from lab.lifecycle.session import load_lab
from lab.lineage.model.graph import Graph, Name
from lab.lineage.model.sources import Lineage


@functools.cache
def evidence_of(name: str) -> Evidence:
    """The experiment sees no graph, so the same evidence serves for every emitter."""
    with tempfile.TemporaryDirectory() as folder:
        # A lab file needs a pipeline. Nothing runs this one.
        jobs = Jobs({"shape": {"engine": "command", "run": ["duckdb"]}}, {})
        lab = load_lab(write_lab(Path(folder), [duck.SHAPES[name]], jobs, {}))
    plan, scratch = Plan(lab, Experiment(), Question()), cast(Scratch, _InMemory(lab, name))
    plan.take_sources(scratch)
    trials = Trials(plan, scratch, Progress())
    trials.run()
    return trials.evidence


class _Table:
    """This is as much of a `Store` as the experiment uses."""

    ordered = False

    def __init__(self, spec: Tabular, rows: Sequence[Row]) -> None:
        self.spec, self.columns, self.rows = spec, spec.columns, rows

    def exists(self) -> bool:
        return True

    def is_empty(self) -> bool:
        return not self.rows

    def read(self) -> Iterator[Row]:
        return iter(self.rows)

    def load(self, rows: Sequence[Row]) -> None:
        self.rows = rows


class _InMemory:
    """This is as much of a `Scratch` as the experiment uses."""

    def __init__(self, lab: Lab, name: str) -> None:
        self._shape = duck.SHAPES[name]
        seeds = {each: duck.seed(each) for each in duck.SOURCES}
        seeds[name] = [] if self._shape.is_query else duck.seed(duck.CHANGED)
        self.datasets: dict[str, Any] = {
            each: _Table(cast(Tabular, spec), seeds[each]) for each, spec in lab.file.datasets.items()
        }
        self.pipelines, self.fixed = list(lab.file.pipelines), set[str]()

    def load(self, samples: Mapping[str, Sample], kept: Collection[str] = ()) -> None:
        for name, sample in samples.items():
            sample.put_into(self.datasets[name])

    def run(self, pipelines: Collection[str], *, watch: bool = False) -> None:
        target = self.datasets[self._shape.name]
        tables = {name: self.datasets[name].rows for name in duck.SOURCES} | {duck.CHANGED: target.rows}
        try:
            target.load(duck.result(self._shape, tables))
        except duckdb.Error as error:
            raise TrialFailedError(f"DuckDB failed: {error}") from None

    def lineage(self) -> Lineage:
        return Lineage(Graph())

    def name_in(self, graph: Graph, dataset: str) -> Name:
        return Name("duckdb", dataset)
