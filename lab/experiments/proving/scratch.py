"""A scratch lab is a second lab, in which the real pipelines run on one sample after another."""

import dataclasses
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from lab.core.engine import JobFailedError, as_text
from lab.core.errors import CheckError, LabError
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.lab import Lab
from lab.definition.lab_file import OutsideServices
from lab.definition.settings import Settings
from lab.experiments.proving.samples import Sample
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
from lab.lineage.model.sources import Lineage, lineage_of
from lab.runtimes.runtime import RuntimeName


class _WarningsOnly(Progress):
    """This hides the pipelines' steps, which over many runs would bury the experiment's own."""

    def __init__(self, shown: Progress) -> None:
        self._shown = shown

    def warn(self, message: str) -> None:
        self._shown.warn(message)

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        self._shown.downloading(expected_bytes=expected_bytes, received_bytes=received_bytes)


class TrialFailedError(CheckError):
    """A job failed on a run's input, or a dataset did not take it."""


class Scratch:
    def __init__(self, session: Session) -> None:
        self._session, self._lab = session, session.lab
        self.datasets = session.context.datasets
        self.pipelines = self._lab.in_order(self._lab.file.pipelines.keys() - {self._lab.file.producer})
        # Sources that the lab could not put back, and so never deletes.
        self.fixed: set[str] = set()
        # The datasets that each pipeline was seen to change, in runs with `watch`.
        self.writes: dict[str, set[str]] = {name: set() for name in self.pipelines}

    def produce(self, arguments: Sequence[str | int]) -> None:
        producing.produce(self._session, [as_text(word) for word in arguments])

    def load(self, samples: Mapping[str, Sample], kept: Collection[str] = ()) -> None:
        """Leave the jobs with no state, and the datasets that are not kept with only their samples."""
        delete_data(self._session, {*kept, *self.fixed})
        create_datasets(self._session, unseeded=self.datasets)
        for name in samples.keys() - set(kept):
            try:
                samples[name].put_into(self.datasets[name])
            except LabError as error:
                require_running(self._session.runtime, self._session.stack.services)
                raise TrialFailedError(f"{name} did not take the values: {error.cause}") from None

    def run(self, pipelines: Collection[str], *, watch: bool = False) -> None:
        """With `watch` the pipelines, which must be batches, run one by one to show what each writes."""
        if watch:
            after = self._versions()
            for name in self._lab.in_order(pipelines):
                self.run([name])
                before, after = after, self._versions()
                self.writes[name] |= {each for each in after if after[each] != before[each]}
            return
        self._perform(pipeline_steps(self._session, pipelines, converge=True))
        # The streams' last output shows a moment after they have committed their input.
        flush = pipelines_of(self._session).streams.flush
        self._perform({name: Step(functools.partial(flush, name)) for name in pipelines})

    def lineage(self) -> Lineage:
        running = lineage_in(self._session.settings, self._session.home.state)
        return lineage_of(running.events(), store=running.store)

    def name_in(self, graph: Graph, dataset: str) -> Name:
        """Name a dataset's node. One that no job reports has no paths, so every effect on it is missing."""
        nodes = self.datasets[dataset].nodes(graph)
        return nodes[0].id if nodes else Name(self._session.lab.file.namespace, dataset)

    def _versions(self) -> dict[str, str | None]:
        return {name: store.version() if store.exists() else None for name, store in self.datasets.items()}

    def _perform(self, steps: dict[str, Step]) -> None:
        """Steps that are under way when a job fails end first, or they would run into the next trial."""
        failures: list[LabError] = []

        def perform(step: Step) -> None:
            try:
                if not failures:
                    step.action()
            except JobFailedError as failure:
                failures.append(failure)

        watch = functools.partial(require_running, self._session.runtime, self._session.stack.services)
        run_steps(
            {name: Step(functools.partial(perform, each), each.needs) for name, each in steps.items()}, watch
        )
        if failures:
            watch()
            raise TrialFailedError(failures[0].cause)


@contextmanager
def scratch_lab(
    settings: Settings, lab: Lab, runtime: RuntimeName | None, progress: Progress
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
            context = dataclasses.replace(session.context, repeats=True)
            yield Scratch(dataclasses.replace(session, context=context))
    finally:
        down(settings, Progress(), purge=True)
