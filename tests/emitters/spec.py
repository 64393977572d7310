"""Validates events against the classes that the official client generates from OpenLineage's JSON Schemas."""

import importlib
import pkgutil
from enum import Enum
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import attr
from openlineage.client import generated
from openlineage.client.generated.base import RunEvent

_CLASSES = {
    name: value
    for module in pkgutil.iter_modules(generated.__path__)
    for name, value in vars(importlib.import_module(f"{generated.__name__}.{module.name}")).items()
    if name.endswith("Facet")
}


def validate(event):
    """Required fields, types, enumerations and the client's own checks of ids and times, facets included."""
    _build(RunEvent, event)
    return event


def _build(kind, value):
    if isinstance(kind, UnionType):
        return None if value is None else _build(get_args(kind)[0], value)
    if get_origin(kind) is list:
        return [_build(get_args(kind)[0], each) for each in _build(list, value)]
    if get_origin(kind) is dict:
        return {key: _build(get_args(kind)[1], each) for key, each in _build(dict, value).items()}
    if attr.has(kind):
        if kind.__name__.endswith("Facet"):
            assert value["_producer"]
            kind = _CLASSES[value["_schemaURL"].rpartition("/")[2]]
        hints = get_type_hints(kind)
        given = [field.name for field in attr.fields(kind) if field.init and field.alias in value]
        return kind(**{name: _build(hints[name], value[name]) for name in given})
    if issubclass(kind, Enum):
        return kind(value)
    assert kind is Any or isinstance(value, kind), f"{value!r} is no {kind.__name__}"
    return value
