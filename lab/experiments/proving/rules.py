"""Find an experiment's mistakes before any server starts."""

from collections.abc import Collection

import msgspec

from lab.core.errors import InputError
from lab.core.store import DocumentStore
from lab.definition.documents import mistake, suggestion
from lab.definition.lab import Lab
from lab.definition.proving import Experiment


def experiment_of(lab: Lab) -> Experiment:
    experiment, datasets = lab.file.prove, lab.file.datasets
    if experiment is None:
        raise InputError(
            f"{lab.path} has no `prove` section.",
            "Add one, with `input`, `changes` and `keys`. `lab init` writes an example.",
        )

    def require(keys: list[str], name: str, known: Collection[str], kind: str) -> None:
        if name not in known:
            raise mistake(
                lab.path, ["prove", *keys], f"there is no {kind} named {name!r}", suggestion(name, known)
            )

    of_documents = {
        name: store for name in datasets if issubclass(store := lab.store_of(name), DocumentStore)
    }
    require(["input"], experiment.input, of_documents, "topic or folder")
    for name in experiment.keys:
        require(["keys", name], name, [each for each in datasets if each != experiment.input], "output")
    for name in experiment.last_counts:
        keyed = [each for each, store in of_documents.items() if store.ordered and experiment.keys.get(each)]
        require(["last_counts"], name, keyed, "topic with `keys`")
    for column, change in experiment.changes.items():
        given = [each for each in msgspec.structs.astuple(change) if each is not None]
        if len(given) != 1 or not given[0]:
            remedy = "Give one of `append`, `add`, `add_seconds` and `values`, and no zero."
            raise mistake(lab.path, ["prove", "changes", column], f"{column} has no single change", remedy)
    if experiment.sample and experiment.produce:
        raise mistake(lab.path, ["prove", "sample"], "`sample` and `produce` exclude each other", "Keep one.")
    if not experiment.sample and lab.file.producer is None:
        remedy = "Name a file of JSON Lines as `sample`, or give the lab a `producer`."
        raise mistake(lab.path, ["prove"], "nothing makes the baseline's records", remedy)
    return experiment
