"""The model of lab.yaml is put together from the components' engines, stores and outside servers."""

import functools
import operator
from typing import Any, Literal

import msgspec
from msgspec.structs import fields

from lab.core.component import Component, engines_of
from lab.definition.lab_file import Identifier, LabFile, Model, OutsideServices, Versions


@functools.cache
def lab_file_model(components: tuple[Component, ...]) -> type[LabFile]:
    """In this model a dataset has the keys of every store, since msgspec tells unions apart only by a tag."""
    models = [model for engine in engines_of(components).values() for model in engine.models]
    pipeline: Any = functools.reduce(operator.or_, models)
    outside = [
        (service_attribute(key), each.outside_model | None, msgspec.field(default=None, name=key))
        for each in components
        if each.outside_model and (key := each.outside_key)
    ]
    services = _struct(OutsideServices, outside)
    choice: Any = Literal
    versions = _struct(
        Versions,
        [(each.name, choice[tuple(each.versions)], each.versions[0]) for each in components if each.versions],
    )
    datasets: Any = msgspec.field(default_factory=dict)
    model: type[LabFile] = _struct(
        LabFile,
        [
            ("versions", versions, versions()),
            ("services", services, services()),
            ("datasets", dict[Identifier, _any_dataset(components)], datasets),  # type: ignore[misc]
            ("pipelines", dict[Identifier, pipeline]),
        ],
    )
    return model


def service_attribute(outside_key: str) -> str:
    return outside_key.replace("-", "_")


def lab_file_schema(components: tuple[Component, ...]) -> dict[str, object]:
    schema = msgspec.json.schema(lab_file_model(components))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def dataset_kinds(components: tuple[Component, ...]) -> str:
    """List the ways to declare a dataset, in words."""
    kinds = []
    for store in (store for each in components for store in each.stores):
        others = ", ".join(f"`{each.name}`" for each in fields(store.model) if each.name != store.key)
        kinds.append(f"`{store.key}` with its {others}" if others else f"`{store.key}`")
    return ", or ".join(kinds)


def of_one_kind(components: tuple[Component, ...], dataset: Any) -> Any:
    """Convert a dataset to the model of its store. Return None if its keys fit no one store."""
    unset = type(dataset)()
    given = {
        key: value for key, value in msgspec.structs.asdict(dataset).items() if value != getattr(unset, key)
    }
    for store in (store for each in components for store in each.stores):
        required = {each.name for each in fields(store.model) if each.required}
        if {store.key, *required} <= given.keys() <= set(store.model.__struct_fields__):
            return store.model(**given)
    return None


def _any_dataset(components: tuple[Component, ...]) -> Any:
    keys: dict[str, tuple[Any, ...]] = {}
    for key in (key for each in components for store in each.stores for key in fields(store.model)):
        default = msgspec.field(default=key.default, default_factory=key.default_factory)  # type: ignore[call-overload]
        keys[key.name] = (key.name, key.type | None, None) if key.required else (key.name, key.type, default)
    about = {"__doc__": f"One of: {dataset_kinds(components)}."}
    return msgspec.defstruct("DatasetSpec", keys.values(), bases=(Model,), namespace=about, frozen=True)


def _struct(base: type[Model], keys: list[Any]) -> Any:
    about = {"__doc__": base.__doc__}
    return msgspec.defstruct(base.__name__, keys, bases=(base,), namespace=about, frozen=True, kw_only=True)
