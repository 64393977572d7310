"""A plan says which datasets are the sources, and how each of their columns is changed."""

from lab.core.errors import InputError
from lab.core.store import UnreadableError
from lab.definition.documents import mistake, suggestion
from lab.definition.lab import Lab
from lab.definition.proving import Experiment
from lab.experiments.proving.changes import reformatted, values_by_column
from lab.experiments.proving.choosing import Choice, choose
from lab.experiments.proving.rules import Place, Question, keys_of, written_changes
from lab.experiments.proving.samples import Sample, sample_in_dataset, sample_in_file, sample_of, why_fixed
from lab.experiments.proving.scratch import Scratch
from lab.lifecycle.seeds import seeded


class Plan:
    def __init__(self, lab: Lab, experiment: Experiment, question: Question) -> None:
        self.lab, self.experiment, self.question = lab, experiment, question
        self.samples: dict[str, Sample] = {}
        self.choices: dict[Place, Choice] = {}
        self.untested: dict[Place, str] = {}
        if experiment.sample and (name := experiment.input):
            sample = sample_in_file(lab.folder / experiment.sample)
            sample = sample_of(lab.store_of(name), lab.file.datasets[name], sample)
            if cause := sample.misfit():
                raise mistake(lab.path, ["prove", "sample"], cause, f"Keep to the columns of {name}.")
            self._add(name, sample)

    def take_sources(self, scratch: Scratch) -> None:
        """A source is a dataset that has rows before any job but the producer has run."""
        experiment = self.experiment
        if self.lab.file.producer and not experiment.sample:
            scratch.produce(experiment.produce)
        named = {experiment.input, *(each.dataset for each in written_changes(experiment))}
        for name, store in scratch.datasets.items():
            if name in self.samples or (experiment.input and name not in {*named, *seeded(self.lab)}):
                continue
            if not store.exists() or store.is_empty():
                if name in named:
                    self._add(name, Sample([]))
                elif name in seeded(self.lab):
                    self.untested[Place(name)] = "it is empty"
                continue
            try:
                sample = sample_in_dataset(store, name)
                reason = why_fixed(store, sample)
            except UnreadableError as error:
                reason = error.cause.removesuffix(".")
            if reason:
                scratch.fixed.add(name)
                self.untested[Place(name)] = reason
            else:
                self._add(name, sample)
        for asked in self.question.sources:
            if not any(map(asked.overlaps, (*self.choices, *self.untested))):
                known = [
                    f"{name}.{each}"
                    for name, sample in self.samples.items()
                    for each in values_by_column(sample.values)
                ]
                remedy = "Add it to `changes`." if str(asked) in known else suggestion(str(asked), known)
                raise InputError(
                    f"{asked} is none of the source columns that the experiment changes.", remedy
                )

    def _add(self, name: str, sample: Sample) -> None:
        experiment, values = self.experiment, values_by_column(sample.values)
        written = {
            each: changes for each, changes in written_changes(experiment).items() if each.dataset == name
        }
        columns = [str(each.column) for each in written] if experiment.changes else list(values)
        sample = self.samples[name] = sample.with_values(
            [reformatted(each, columns) for each in sample.values]
        )
        for place, changes in written.items():
            column = str(place.column)
            for after in (sample.with_change(column, change) for change in changes):
                if after.values == sample.values:
                    cause = f"this changes {column} in none of the {len(sample.values):,} records"
                elif sample.is_table and not after.fits(column):
                    cause = f"this gives {column} values that are not of its type"
                else:
                    continue
                remedy = (
                    "Choose a change that fits its values."
                    if column in values
                    else suggestion(column, values)
                )
                raise mistake(self.lab.path, keys_of(experiment, place), cause, remedy)
            if self.question.asks_from(place):
                self.choices[place] = Choice(changes)
        if experiment.changes or experiment.input not in (None, name):
            return
        if not sample.values:
            self.untested[Place(name)] = "it is empty"
        for place in filter(self.question.asks_from, (Place(name, each) for each in columns)):
            column = str(place.column)
            if choice := choose(sample, column, values[column], len(self.choices)):
                self.choices[place] = choice
            else:
                self.untested[place] = (
                    "it has no other valid value" if values[column] else "it holds no value"
                )
