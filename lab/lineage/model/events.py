"""The parts of an OpenLineage event, read leniently: real emitters bend the spec."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, TypeGuard

import msgspec

from lab.lineage.model.graph import Column, Field, Name, Transformation, sorted_transformations

Event = dict[str, Any]
Watcher = Callable[[Event], None]
Namer = Callable[[dict[str, Any]], Name]
UNKNOWN_TIME = 0.0

_NOTHING: dict[str, Any] = {}
_LAST_SECOND = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_EVERY_ROW = (Transformation("INDIRECT"),)


class Derivation(msgspec.Struct, frozen=True):
    """One entry of a columnLineage facet: `field` of the dataset that carries it comes from `source`."""

    source: Column | None
    field: str | None
    transformations: tuple[Transformation, ...]


class Assertion(msgspec.Struct, frozen=True, order=True):
    name: str
    column: str
    success: bool
    description: str


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else _NOTHING


def entries(value: object) -> list[dict[str, Any]]:
    if isinstance(value, list):
        return [each for each in value if isinstance(each, dict)]
    return [value] if isinstance(value, dict) and value else []


def text(value: object) -> str:
    return value if isinstance(value, str) else str(value) if type(value) is int else ""


def is_named(node: object) -> TypeGuard[dict[str, Any]]:
    return isinstance(node, dict) and type(node.get("name")) in (str, int) and node["name"] != ""


def named_entries(value: object) -> Iterator[dict[str, Any]]:
    return filter(is_named, value if isinstance(value, list) else [value])


def why_unnamed(event: Event) -> str | None:
    """What keeps this event's job or datasets from being named, if anything does."""
    if event.get("job") is None:
        if event.get("dataset") is None:
            return "it has neither a job nor a dataset"
        return None if is_named(event["dataset"]) else "its dataset has no name"
    if not is_named(event["job"]):
        return "its job has no name"
    for side in ("inputs", "outputs"):
        datasets = event.get(side) or []
        if not all(map(is_named, datasets if isinstance(datasets, list) else [datasets])):
            return f"one of its {side} has no name"
    return None


def parse_time(value: object) -> float | None:
    """Seconds since 1970. A time with no zone is UTC; Java's `[Europe/Paris]` suffix is ignored."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value.partition("[")[0].strip().upper())
        except ValueError:
            return None
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    elif isinstance(value, int | float) and 0 < value < _LAST_SECOND * 1000:
        seconds = value / 1000 if value > 1e11 else value
    else:
        return None
    return seconds if 0 < seconds < _LAST_SECOND else None


def schema_fields(facet: object) -> tuple[Field, ...]:
    """The fields by name; nested ones follow their parent as `parent.child`."""
    types = dict(_nested_fields(mapping(facet).get("fields"), ""))
    return tuple(Field(name, types[name] or None) for name in sorted(types))


def _nested_fields(fields: object, prefix: str) -> Iterator[tuple[str, str]]:
    for field in named_entries(fields):
        name = f"{prefix}{field['name']}"
        yield name, text(field.get("type"))
        yield from _nested_fields(field.get("fields"), f"{name}.")


def derivations(facet: object, name_of: Namer) -> frozenset[Derivation]:
    found = []
    for field, lineage in mapping(mapping(facet).get("fields")).items():
        # Before version 1.2 of the facet, one word described all of a field's inputs.
        word = text(mapping(lineage).get("transformationType")).upper()
        masked = word == "MASKED"
        older = (Transformation("DIRECT", None if masked else word, masked),) if word else ()
        sources = mapping(lineage).get("inputFields") if field else None
        if sources == []:
            found.append(Derivation(None, field, ()))
        found += [Derivation(source, field, how or older) for source, how in _sources(sources, name_of)]
    sources = mapping(facet).get("dataset")
    found += [Derivation(source, None, how or _EVERY_ROW) for source, how in _sources(sources, name_of)]
    return frozenset(found)


def _sources(inputs: object, name_of: Namer) -> Iterator[tuple[Column, tuple[Transformation, ...]]]:
    for source in named_entries(inputs):
        if field := text(source.get("field")):
            dataset = name_of(source)
            how = sorted_transformations(map(_transformation, entries(source.get("transformations"))))
            yield Column(dataset.namespace, dataset.name, field), how


def _transformation(entry: dict[str, Any]) -> Transformation:
    return Transformation(
        "INDIRECT" if text(entry.get("type")).upper() == "INDIRECT" else "DIRECT",
        text(entry.get("subtype")).upper() or None,
        entry.get("masking") in (True, "true"),
    )


def owner_names(facet: object) -> tuple[str, ...]:
    return tuple(sorted({text(owner.get("name")) for owner in entries(mapping(facet).get("owners"))} - {""}))


def assertions(facet: object) -> tuple[Assertion, ...]:
    return tuple(
        Assertion(
            text(entry.get("name")) or text(entry.get("assertion")) or "unnamed",
            text(entry.get("column")),
            entry.get("success") not in (False, "false"),
            text(entry.get("description")),
        )
        for entry in entries(mapping(facet).get("assertions"))
    )


def row_count(facet: object) -> int | None:
    rows = text(mapping(facet).get("rowCount"))
    return int(rows) if rows.isdecimal() and len(rows) < 20 else None
