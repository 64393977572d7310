"""The experiment has one trial for each changed column, between two baselines."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import msgspec

from lab.core.engine import JobFailedError
from lab.core.errors import CheckError
from lab.core.progress import Progress
from lab.definition.documents import mistake, suggestion
from lab.definition.lab import Lab
from lab.definition.proving import Experiment
from lab.definition.settings import Settings
from lab.experiments.proving.changes import changed, reformatted
from lab.experiments.proving.claims import claims_on
from lab.experiments.proving.effects import Effect, columns_of, compare
from lab.experiments.proving.rules import experiment_of
from lab.experiments.proving.samples import Sample, row_of, sample_in_file
from lab.experiments.proving.scratch import Outputs, Scratch, scratch_lab
from lab.experiments.proving.verdicts import judge
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.home import PROOF_LOCK_FILE, Home
from lab.lifecycle.proofs import keep_proof
from lab.lineage.model.columns import overlaps
from lab.lineage.model.graph import Column, Graph, Name, column_order
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.questions.proof import Pair, Proof, graph_digest
from lab.lineage.questions.walk import Walk
from lab.runtimes.runtime import RuntimeName


def prove_lab(
    settings: Settings, file: Path | None, runtime: RuntimeName | None, progress: Progress
) -> tuple[Proof, Graph]:
    """Return the proof, and the graph that it is of."""
    home = Home(settings.home)
    home.require_usable()
    state = home.read()
    if state and state.drill:
        progress.warn(f"The drill {state.drill} is under way; the proof is of the jobs without it.")
    lab = choose_lab(StartOptions(file=file), msgspec.structs.replace(state, drill=None) if state else None)
    experiment = experiment_of(lab)
    trials = _Trials(lab, experiment, progress)
    if experiment.sample:
        trials.plan(sample_in_file(lab.folder / experiment.sample))
    with home.locked(progress, PROOF_LOCK_FILE):
        progress.say("Starting a scratch lab")
        with scratch_lab(
            settings, lab, experiment, runtime or (state.runtime if state else None), progress
        ) as scratch:
            if not experiment.sample:
                trials.plan(scratch.produced_sample())
            proof, graph = trials.run(scratch)
        keep_proof(settings, lab, proof)
    return proof, graph


class _Trials:
    def __init__(self, lab: Lab, experiment: Experiment, progress: Progress) -> None:
        self._lab, self._experiment, self._progress = lab, experiment, progress
        self._baseline = Sample([])
        self._changed: dict[str, Sample] = {}
        self._runs = 0

    def plan(self, sample: Sample) -> None:
        changes = self._experiment.changes
        values = [reformatted(value, list(changes)) for value in sample.values]
        self._baseline = sample.with_values(values)
        for column, change in changes.items():
            self._changed[column] = sample.with_values(changed(values, column, change))
            if self._changed[column].values == values:
                found = columns_of(map(row_of, values))
                remedy = (
                    "Choose a change that fits its values." if column in found else suggestion(column, found)
                )
                cause = f"this changes {column} in none of the {len(values):,} records"
                raise mistake(self._lab.path, ["prove", "changes", column], cause, remedy)

    def run(self, scratch: Scratch) -> tuple[Proof, Graph]:
        keys = self._experiment.keys
        baseline = self._run(scratch, "the baseline", self._baseline)
        self._require_keys(baseline)
        trials = {
            field: self._run(scratch, f"other values of {field}", sample)
            for field, sample in self._changed.items()
        }
        # Last, so that it also exposes what varies slowly, such as the hour of loading.
        again = self._run(scratch, "the baseline again", self._baseline)
        noise = {name: compare(baseline[name], again[name], key) for name, key in keys.items()}
        graph = scratch.graph()
        index = Index(graph)
        source = scratch.name_in(graph, self._experiment.input)
        outputs = {name: scratch.name_in(graph, name) for name in keys}
        known = {value for record in self._baseline.values for value in row_of(record).values()}
        pairs: list[Pair] = []
        for (field, after), (name, dataset) in itertools.product(trials.items(), outputs.items()):
            column = _column(source, field)
            effect = compare(baseline[name], after[name], keys[name], known, noise[name].values)
            pairs += judge(
                column, dataset, keys[name], claims_on(index, column, dataset), effect, noise[name]
            )
        proof = Proof(
            ok=all(pair.verdict != "missing" for pair in pairs),
            graph_digest=graph_digest(graph),
            pairs=tuple(
                sorted(pairs, key=lambda pair: (column_order(pair.target), column_order(pair.source)))
            ),
            varies=tuple(each for name in keys for each in _varying(outputs[name], noise[name])),
            untested=tuple(self._untested(index, source, set(outputs.values()))),
        )
        return proof, graph

    def _run(self, scratch: Scratch, what: str, sample: Sample) -> Outputs:
        self._runs += 1
        self._progress.say(f"Run {self._runs} of {len(self._changed) + 2}: {what}")
        try:
            return scratch.run(sample)
        except JobFailedError as failure:
            remedy = (
                "Mend the job." if sample is self._baseline else "Choose a change whose values are valid."
            )
            raise CheckError(f"On {what}, {failure.cause}", remedy) from None

    def _require_keys(self, baseline: Outputs) -> None:
        for name, key in self._experiment.keys.items():
            keys, found = ["prove", "keys", name], columns_of(baseline[name])
            if not baseline[name]:
                self._progress.warn(f"The baseline leaves {name} empty, so little can be confirmed there.")
            for column in key if baseline[name] else ():
                if column not in found:
                    cause = f"no row of {name} has a column {column!r}"
                    raise mistake(self._lab.path, keys, cause, suggestion(column, found))

    def _untested(self, index: Index, source: Name, compared: set[Name]) -> Iterator[Column]:
        for field in index.columns(source):
            if not any(overlaps(field, each) for each in self._changed):
                yield _column(source, field)
        downstream = {
            place.dataset
            for place in Walk(index, Node("dataset", source.namespace, source.name), downstream=True).places
        }
        yield from (_column(each, None) for each in sorted(downstream - compared - {source}))


def _varying(dataset: Name, noise: Effect) -> Iterator[Column]:
    yield from (_column(dataset, field) for field in sorted(noise.values))
    if noise.rows_came_or_went:
        yield _column(dataset, None)


def _column(dataset: Name, field: str | None) -> Column:
    return Column(dataset.namespace, dataset.name, field)
