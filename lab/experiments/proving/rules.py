"""Read what the lab file and the command ask for, and find their mistakes before any server starts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from lab.core.errors import InputError
from lab.core.store import DocumentStore
from lab.definition.documents import mistake, suggestion
from lab.definition.lab import Lab
from lab.definition.proving import Change, Experiment
from lab.lifecycle.seeds import seeded
from lab.lineage.model.columns import overlaps


class Place(NamedTuple):
    """A column by its dataset's name in the lab file. With no column, it is the whole dataset."""

    dataset: str
    column: str | None = None

    def __str__(self) -> str:
        return f"{self.dataset}.{self.column}" if self.column else self.dataset

    def overlaps(self, other: "Place") -> bool:
        return self.dataset == other.dataset and overlaps(self.column, other.column)


@dataclass(frozen=True)
class Question:
    """The columns to change, and those to report on. Where none are named, all are meant."""

    sources: tuple[Place, ...] = ()
    targets: tuple[Place, ...] = ()

    def asks_from(self, place: Place) -> bool:
        return not self.sources or any(map(place.overlaps, self.sources))

    def asks_to(self, place: Place) -> bool:
        return not self.targets or any(map(place.overlaps, self.targets))


def question_of(lab: Lab, sources: Sequence[str], targets: Sequence[str]) -> Question:
    datasets = lab.file.datasets
    names = {str(getattr(spec, lab.store_of(name).key)): name for name, spec in datasets.items()}
    names |= {name: name for name in datasets}

    def place(text: str) -> Place:
        for name in sorted(names, key=len, reverse=True):
            if f"{text}.".startswith(f"{name}."):
                return Place(names[name], text[len(name) + 1 :] or None)
        remedy = suggestion(text.partition(".")[0], datasets) if datasets else "Declare it under `datasets`."
        raise InputError(f"{text!r} does not begin with a dataset of the lab file.", remedy)

    return Question(tuple(map(place, sources)), tuple(map(place, targets)))


def written_changes(experiment: Experiment) -> dict[Place, tuple[Change, ...]]:
    return {
        Place(experiment.input, name) if experiment.input else Place(*name.split(".", 1)): (
            (each,) if isinstance(each, Change) else each
        )
        for name, each in (experiment.changes or {}).items()
    }


def keys_of(experiment: Experiment, place: Place) -> list[str]:
    """Return the keys under which the lab file has a column's changes."""
    return ["prove", "changes", str(place.column if experiment.input else place)]


def experiment_of(lab: Lab) -> Experiment:
    experiment, datasets = lab.file.prove or Experiment(), lab.file.datasets
    keys = experiment.keys or {}

    def require(path: list[str], name: str, known: Collection[str], kind: str) -> None:
        if name not in known:
            raise mistake(lab.path, path, f"there is no {kind} named {name!r}", suggestion(name, known))

    changeable = [
        name
        for name, spec in datasets.items()
        if issubclass(lab.store_of(name), DocumentStore) or getattr(spec, "columns", None)
    ]
    kind = "topic, folder or table with `columns`"
    if experiment.input is not None:
        require(["prove", "input"], experiment.input, changeable, kind)
    for name in keys:
        require(
            ["prove", "keys", name], name, [each for each in datasets if each != experiment.input], "output"
        )
    for name in experiment.last_counts:
        keyed = [each for each in datasets if lab.store_of(each).ordered and keys.get(each)]
        require(["prove", "last_counts"], name, keyed, "topic with `keys`")
    for place, changes in written_changes(experiment).items():
        path = keys_of(experiment, place)
        if not place.column:
            raise mistake(lab.path, path, f"{place} names no column", "Write DATASET.COLUMN, or add `input`.")
        require(path, place.dataset, changeable, kind)
        for change in changes:
            given = [each for each in msgspec.structs.astuple(change) if each is not None]
            if len(given) != 1 or not given[0]:
                remedy = (
                    "Give one of `append`, `prepend`, `add`, `add_seconds`, `values` and `rotate`; no zero."
                )
                raise mistake(lab.path, path, f"{path[-1]} has no single change", remedy)
    _require_records(lab, experiment)
    return experiment


def _require_records(lab: Lab, experiment: Experiment) -> None:
    if experiment.sample and experiment.produce:
        raise mistake(lab.path, ["prove", "sample"], "`sample` and `produce` exclude each other", "Keep one.")
    if experiment.sample and not experiment.input:
        raise mistake(
            lab.path, ["prove", "sample"], "`sample` needs `input`", "Name the dataset that it fills."
        )
    if experiment.sample or (lab.file.producer and lab.file.datasets):
        return
    if experiment.input and experiment.input not in seeded(lab):
        remedy = (
            "Name a file of JSON Lines as `sample`, or give the lab a `producer` or the dataset a `seed`."
        )
        raise mistake(lab.path, ["prove"], "nothing makes the baseline's records", remedy)
    if not seeded(lab):
        raise InputError(
            f"The lineage of {lab.path} is untested: the lab has nothing to change.",
            "Declare the jobs' input under `datasets`, and fill it with a `seed` or a `producer`.",
        )
