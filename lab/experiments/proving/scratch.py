"""A scratch lab is a second lab, in which the real pipelines run on one sample after another."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from lab.core.engine import as_text
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.core.store import DocumentStore
from lab.definition.lab import Lab
from lab.definition.lab_file import OutsideServices
from lab.definition.proving import Experiment
from lab.definition.settings import Settings
from lab.experiments.proving.effects import Row, last_of_each_key
from lab.experiments.proving.samples import Sample, rows_in, sample_in_dataset
from lab.lifecycle import producing
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.datasets import create_datasets
from lab.lifecycle.down import down
from lab.lifecycle.home import Home, scratch_settings
from lab.lifecycle.lineage import lineage_in
from lab.lifecycle.pipelines import ending_clients, pipeline_steps, pipelines_of
from lab.lifecycle.resetting import delete_data
from lab.lifecycle.servers import require_running
from lab.lifecycle.session import Session, open_session
from lab.lifecycle.up import start_servers
from lab.lineage.model.graph import Graph, Name
from lab.lineage.model.sources import lineage_of
from lab.runtimes.runtime import RuntimeName

Outputs = dict[str, list[Row]]


class _WarningsOnly(Progress):
    """This hides the pipelines' steps, which over many runs would bury the experiment's own."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def warn(self, message: str) -> None:
        self._shown.warn(message)

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        self._shown.downloading(expected_bytes=expected_bytes, received_bytes=received_bytes)


class Scratch:
    def __init__(self, session: Session, experiment: Experiment) -> None:
        self._session, self._experiment = session, experiment
        self._datasets = session.context.datasets
        store = self._datasets[experiment.input]
        assert isinstance(store, DocumentStore)
        self._input: DocumentStore[Any] = store

    def produced_sample(self) -> Sample:
        producing.produce(self._session, [as_text(word) for word in self._experiment.produce])
        return sample_in_dataset(self._input, self._experiment.input)

    def run(self, sample: Sample) -> Outputs:
        """Run every pipeline but the producer, from empty datasets and with no state."""
        session, experiment, file = self._session, self._experiment, self._session.lab.file
        delete_data(session)
        create_datasets(session, unseeded=[experiment.input])
        self._input.write(sample.documents)
        self._perform(pipeline_steps(session, file.pipelines.keys() - {file.producer}, converge=True))
        self._await_streams()
        outputs = {name: rows_in(self._datasets[name], name) for name in experiment.keys}
        for name in experiment.last_counts:
            outputs[name] = last_of_each_key(outputs[name], experiment.keys[name])
        return outputs

    def graph(self) -> Graph:
        running = lineage_in(self._session.settings, self._session.home.state)
        return lineage_of(running.events(), store=running.store).graph

    def name_in(self, graph: Graph, dataset: str) -> Name:
        """Name a dataset's node. One that no job reports has no paths, so every effect on it is missing."""
        nodes = self._datasets[dataset].nodes(graph)
        return nodes[0].id if nodes else Name(self._session.lab.file.namespace, dataset)

    def _await_streams(self) -> None:
        """Wait for the streams' last output, which shows a moment after they have committed their input."""
        flush, names = pipelines_of(self._session).streams.flush, self._session.lab.file.pipelines
        self._perform({name: Step(functools.partial(flush, name)) for name in names})

    def _perform(self, steps: dict[str, Step]) -> None:
        run_steps(steps, lambda: require_running(self._session.runtime, self._session.stack.services))


@contextmanager
def scratch_lab(
    settings: Settings, lab: Lab, experiment: Experiment, runtime: RuntimeName | None, progress: Progress
) -> Iterator[Scratch]:
    """Start a lab with its own servers in place of outside ones and no contract, and purge it afterwards."""
    own = Lab(
        lab.path, replace(lab.file, services=OutsideServices(), journal=None, contract=None), lab.components
    )
    settings, quiet = scratch_settings(settings), _WarningsOnly(progress)
    # One that a killed command left behind.
    down(settings, quiet, purge=True)
    try:
        start_servers(settings, StartOptions(runtime or "auto", "journal"), own, quiet)
        with (
            Home(settings.home).locked(progress),
            open_session(settings, quiet, own) as session,
            ending_clients(session),
        ):
            yield Scratch(session, experiment)
    finally:
        down(settings, Progress(), purge=True)
