"""A lab file is read and checked as a whole before anything starts."""

import graphlib
import itertools
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from lab.core.columns import Tabular, tabular_mistakes
from lab.core.component import Component, server_named
from lab.core.engine import Engine, Pipeline
from lab.core.errors import InputError
from lab.core.store import Store
from lab.definition.documents import load_document, mistake, suggestion
from lab.definition.lab_file import LabFile, Outside
from lab.definition.process_keys import process_mistakes
from lab.definition.schema import dataset_kinds, lab_file_model, of_one_kind, service_attribute

ENVIRONMENT_REFERENCE = re.compile(r"\$\{env:(\w+)\}")
_COORDINATE = re.compile(r"\w[\w.-]*(:\w[\w.+-]*){2,3}(\?transitive=true)?")


@dataclass(frozen=True)
class Lab:
    path: Path
    file: LabFile
    components: tuple[Component, ...]

    def engine_of(self, pipeline: str) -> Engine[Any]:
        model = type(self.file.pipelines[pipeline])
        return next(engine for each in self.components for engine in each.engines if model in engine.models)

    def store_of(self, dataset: str) -> type[Store[Any]]:
        model = type(self.file.datasets[dataset])
        return next(store for each in self.components for store in each.stores if store.model is model)

    def used_components(self, also: Collection[str] = (), outside: Collection[str] = ()) -> list[Component]:
        """Return the components that the file asks for, with all that their own servers need."""
        by_name = {each.name: each for each in self.components}
        used = [*also, *(each.name for each in self.components if each.is_used_by(self))]
        # The list grows while it is read, so that what a need needs is found too.
        for name in used:
            if name not in outside:
                used += [need for need in by_name[name].needs if need not in used]
        return [each for each in self.components if each.name in used]

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def contract(self) -> Path | None:
        return self.folder / self.file.contract if self.file.contract else None

    def jars(self, pipeline: Pipeline) -> list[str | Path]:
        """Return a pipeline's extra jars: Maven coordinates as text, the rest as paths."""
        return [each if _COORDINATE.fullmatch(each) else self.folder / each for each in pipeline.extra_jars]

    def drilled(self, drill: str | None) -> "Lab":
        """Return this lab with a drill's files in place. A drill that it has lost changes nothing."""
        files = self.file.drills[drill].replace if drill in self.file.drills else {}
        pipelines = {
            name: (name in files and each.with_file(self.folder, files[name])) or each
            for name, each in self.file.pipelines.items()
        }
        return replace(self, file=msgspec.structs.replace(self.file, pipelines=pipelines))

    def in_order(self, names: Collection[str]) -> list[str]:
        """Return the named pipelines, each after those that it waits for."""
        for name in names:
            if name not in self.file.pipelines:
                raise InputError(f"The lab has no pipeline {name!r}.", suggestion(name, self.file.pipelines))
        order = graphlib.TopologicalSorter({name: each.after for name, each in self.file.pipelines.items()})
        return [name for name in order.static_order() if name in names]

    def waiting_for(self, names: Collection[str]) -> set[str]:
        """Return the pipelines that come after any of these, directly or not."""
        found: set[str] = set()
        for name in self.in_order(self.file.pipelines):
            if not found.union(names).isdisjoint(self.file.pipelines[name].after):
                found.add(name)
        return found

    def written_outside(self, key: str) -> Outside | None:
        """Return an entry of `services` as it is written, with its variables not filled in."""
        return getattr(self.file.services, service_attribute(key), None)

    def names_outside(self, key: str) -> bool:
        return self.written_outside(key) is not None

    def outside_services(self) -> dict[str, Outside]:
        """Return the outside servers by component. Every ${env:NAME} is filled in, secrets too."""

        def fill(value: Any, keys: list[str | int]) -> Any:
            if isinstance(value, dict):
                return {key: fill(each, [*keys, key]) for key, each in value.items()}
            if not isinstance(value, str):
                return value
            self.require_variables(value, keys)
            return ENVIRONMENT_REFERENCE.sub(lambda match: os.environ[match[1]], value)

        try:
            written = self.file.services
            filled = msgspec.convert(fill(msgspec.to_builtins(written), ["services"]), type(written))
        except msgspec.ValidationError as error:
            cause = f"with its variables filled in, this is not valid: {error}"
            raise mistake(self.path, ["services"], cause, "Check the variables' values.") from None
        named = (each for each in self.components if self.names_outside(each.outside_key))
        return {each.name: getattr(filled, service_attribute(each.outside_key)) for each in named}

    def require_variables(self, text: str, keys: Sequence[str | int]) -> None:
        for variable in ENVIRONMENT_REFERENCE.findall(text):
            if not os.environ.get(variable):
                raise mistake(self.path, keys, f"the variable {variable} is not set", f"Export {variable}.")


def _read_file(path: Path, components: tuple[Component, ...]) -> LabFile:
    file = load_document(path, lab_file_model(components))
    datasets = {name: of_one_kind(components, each) for name, each in file.datasets.items()}
    for name, dataset in datasets.items():
        if dataset is None:
            cause = f"dataset {name} is not of exactly one kind"
            raise mistake(path, ["datasets", name], cause, f"Give {dataset_kinds(components)}.")
    return msgspec.structs.replace(file, datasets=datasets)


def _without_unused(lab: Lab) -> Lab:
    used = lab.used_components()
    known = (
        each
        for each in lab.components
        if not each.only_where_used or each in used or lab.names_outside(each.outside_key)
    )
    return replace(lab, components=tuple(known))


def read_lab(path: Path, components: tuple[Component, ...]) -> Lab:
    lab = _without_unused(Lab(path, _read_file(path, components), components))
    file = lab.file
    for name, dataset in file.datasets.items():
        shared = tabular_mistakes(dataset) if isinstance(dataset, Tabular) else ()
        for inner, cause, remedy in itertools.chain(shared, lab.store_of(name).mistakes(dataset)):
            raise mistake(path, ["datasets", name, *inner], cause, remedy)
    for name, pipeline in file.pipelines.items():
        _check_pipeline(lab, name, pipeline)
    for key, relative in (("contract", file.contract), ("checks", file.checks)):
        if relative:
            _require_file(lab, [key], lab.folder / relative)
    if file.producer is not None:
        commands = [name for name, each in file.pipelines.items() if each.kind == "command"]
        _require_name(lab, ["producer"], file.producer, commands, "pipeline with `engine: command`")
    replaceable = [name for name, each in file.pipelines.items() if each.words(lab.folder)]
    for name, drill in file.drills.items():
        for replaced, relative in drill.replace.items():
            keys = ["drills", name, "replace", replaced]
            _require_name(lab, keys, replaced, replaceable, "pipeline that runs a file")
            _require_file(lab, keys, lab.folder / relative)
    for component in lab.components:
        component.check_lab(lab)
    try:
        lab.in_order(file.pipelines)
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        cause = f"`after` goes round in a cycle: {' -> '.join(cycle)}"
        raise mistake(path, ["pipelines", cycle[0], "after"], cause, "Take one of these out.") from None
    return lab


def _check_pipeline(lab: Lab, name: str, pipeline: Pipeline) -> None:
    keys: list[str | int] = ["pipelines", name]
    # `lab logs NAME` takes both kinds of name.
    if server_named(lab.components, name):
        raise mistake(lab.path, keys, f"{name} is the name of a server", "Name the pipeline differently.")
    for index, other in enumerate(pipeline.after):
        _require_name(lab, [*keys, "after", index], other, lab.file.pipelines, "pipeline")
    for index, dataset in enumerate(pipeline.reads):
        _require_name(lab, [*keys, "reads", index], dataset, lab.file.datasets, "dataset")
    for index, jar in enumerate(lab.jars(pipeline)):
        if isinstance(jar, Path) and not jar.is_dir():
            _require_file(lab, [*keys, "jars", index], jar)
    for index, pattern in enumerate(pipeline.watch):
        if any("**" in part and part != "**" for part in Path(pattern).parts) or not Path(pattern).name:
            remedy = "Name a file, a folder, or a pattern such as sql/**/*.sql."
            raise mistake(lab.path, [*keys, "watch", index], f"{pattern!r} is no pattern of files", remedy)
    for inner, cause, remedy in chain(process_mistakes(pipeline, lab.folder), pipeline.mistakes(lab.folder)):
        raise mistake(lab.path, [*keys, *inner], cause, remedy)


def _require_file(lab: Lab, keys: Sequence[str | int], path: Path) -> None:
    if not path.is_file():
        raise mistake(lab.path, keys, f"there is no file {path}", "Paths are relative to the lab file.")


def _require_name(lab: Lab, keys: Sequence[str | int], name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        raise mistake(lab.path, keys, f"there is no {kind} named {name!r}", suggestion(name, known))
