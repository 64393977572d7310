"""These functions read single facets. What they cannot read, they pass over and report."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from lab.lineage.model.events import Namer, entries, is_named, mapping, named_entries, text
from lab.lineage.model.graph import Column, Field, Name, Transformation, sorted_transformations

EVERY_ROW = (Transformation("INDIRECT"),)

_LIFECYCLE_CHANGES = ("ALTER", "CREATE", "DROP", "OVERWRITE", "RENAME", "TRUNCATE")
# The facets that shape the graph. The spec is at major version 1 for each.
_GRAPH_FACETS = ("columnLineage", "lineage", "lifecycleStateChange", "schema", "symlinks")
_MAJOR_VERSION = re.compile(r"openlineage\.io/spec/facets/(\d{1,9})-\d+-\d+/")
# Google's `gcp_lineage` only labels a job, and other facets have a product's name in theirs.
_ABOUT_LINEAGE = re.compile(r"(?<!open)(?<!^gcp_)lineage(?![-_]?lab)", re.IGNORECASE)


class Derivation(msgspec.Struct, frozen=True, gc=False):
    """`field` of an output comes from `source`. With no source, the emitter lists it with no inputs."""

    source: Column | None
    field: str | None
    transformations: tuple[Transformation, ...] = ()


class Assertion(msgspec.Struct, frozen=True, order=True):
    name: str
    column: str
    success: bool
    # Whether its severity says that a failure should stop nothing.
    warns: bool
    description: str


def without_deleted(facets: dict[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Return the facets that stand, and the keys of those marked `_deleted`."""
    for facet in facets.values():
        if type(facet) is dict and "_deleted" in facet:
            deleted = tuple(key for key in facets if mapping(facets[key]).get("_deleted") in (True, "true"))
            return {key: each for key, each in facets.items() if key not in deleted}, deleted
    return facets, ()


def schema_fields(facet: object) -> tuple[Field, ...]:
    """Return the fields by name. Nested ones follow their parent as `parent.child`."""
    types = dict(_nested_fields(mapping(facet).get("fields"), ""))
    return tuple(Field(name, types[name] or None) for name in sorted(types))


def field_order(facet: object) -> tuple[str, ...]:
    return tuple(name for name, _ in _nested_fields(mapping(facet).get("fields"), ""))


def _nested_fields(fields: object, prefix: str) -> Iterator[tuple[str, str]]:
    for field in named_entries(fields):
        name = f"{prefix}{field['name']}"
        yield name, text(field.get("type"))
        yield from _nested_fields(field.get("fields"), f"{name}.")


def column_lineage(facet: object, name_of: Namer) -> tuple[frozenset[Derivation], bool]:
    """Return the entries of a columnLineage facet, and whether all of it could be read."""
    fields, steering = mapping(facet).get("fields"), mapping(facet).get("dataset")
    found = [Derivation(source, None, how or EVERY_ROW) for source, how in column_sources(steering, name_of)]
    has_fields = (
        isinstance(fields, dict) or fields == [] or (fields is None and (bool(steering) or not facet))
    )
    readable = has_fields and len(found) == _length(steering)
    for field, lineage in mapping(fields).items():
        # Before version 1.2 of the facet, one word described all of a field's inputs.
        word = text(mapping(lineage).get("transformationType")).upper()
        masked = word == "MASKED"
        older = (Transformation("DIRECT", None if masked else word, masked),) if word else ()
        inputs = mapping(lineage).get("inputFields") if field else None
        sources = [Derivation(source, field, how or older) for source, how in column_sources(inputs, name_of)]
        found += [Derivation(None, field)] if inputs == [] else sources
        readable = readable and inputs is not None and len(sources) == _length(inputs)
    return frozenset(found), readable


def _length(value: object) -> int:
    return len(value) if isinstance(value, list) else int(value is not None)


def column_sources(inputs: object, name_of: Namer) -> Iterator[tuple[Column, tuple[Transformation, ...]]]:
    for source in named_entries(inputs):
        if field := text(source.get("field")):
            dataset = name_of(source)
            how = sorted_transformations(tuple(map(_transformation, entries(source.get("transformations")))))
            yield Column(dataset.namespace, dataset.name, field), how


def _transformation(entry: dict[str, Any]) -> Transformation:
    return Transformation(
        "INDIRECT" if text(entry.get("type")).upper() == "INDIRECT" else "DIRECT",
        text(entry.get("subtype")).upper() or None,
        entry.get("masking") in (True, "true"),
    )


def lifecycle_change(facet: object, name_of: Namer) -> tuple[str, Name | None]:
    change = text(mapping(facet).get("lifecycleStateChange")).upper()
    previous = mapping(facet).get("previousIdentifier")
    return change, name_of(previous) if change == "RENAME" and is_named(previous) else None


def owner_names(facet: object) -> tuple[str, ...]:
    return tuple(sorted({text(owner.get("name")) for owner in entries(mapping(facet).get("owners"))} - {""}))


def assertions(facet: object, tests: object = None) -> tuple[Assertion, ...]:
    """Read a dataQualityAssertions facet, without the results that the run's `test` facet calls skipped."""
    skipped = {text(test.get("name")) for test in _tests(tests, "skip")} - {""}
    return tuple(
        _assertion(entry, entry.get("success") not in (False, "false"))
        for entry in entries(mapping(facet).get("assertions"))
        if text(entry.get("name")) not in skipped
    )


def results_of_tests(facet: object) -> tuple[Assertion, ...]:
    return tuple(
        _assertion(test, status == "pass") for status in ("pass", "fail") for test in _tests(facet, status)
    )


def _tests(facet: object, status: str) -> list[dict[str, Any]]:
    return [
        test for test in entries(mapping(facet).get("tests")) if text(test.get("status")).lower() == status
    ]


def _assertion(entry: dict[str, Any], success: bool) -> Assertion:
    values = ", ".join(f"{key} {text(entry[key])}" for key in ("expected", "actual") if text(entry.get(key)))
    return Assertion(
        text(entry.get("name")) or text(entry.get("assertion")) or "unnamed",
        text(entry.get("column")),
        success,
        text(entry.get("severity")).lower() in ("warn", "warning"),
        "\n".join(filter(None, (text(entry.get("description")), values))),
    )


def row_count(facet: object) -> int | None:
    rows = text(mapping(facet).get("rowCount"))
    return int(rows) if rows.isdecimal() and len(rows) < 20 else None


def dataset_warnings(dataset: Name, facets: dict[str, Any]) -> Iterator[str]:
    """Warn of what a dataset's facets say that cannot be followed, apart from column lineage."""
    yield from unknown_facets(dataset, facets)
    if (lifecycle := facets.get("lifecycleStateChange")) is not None:
        change = text(mapping(lifecycle).get("lifecycleStateChange")).upper()
        if change not in _LIFECYCLE_CHANGES:
            yield f"the lifecycle change '{change:.40}' of {dataset} is not understood"
        elif change == "RENAME" and not is_named(lifecycle.get("previousIdentifier")):
            yield f"the RENAME of {dataset} gives no previous name, so no path leads into it"
    if symlinks := facets.get("symlinks"):
        identifiers = mapping(symlinks).get("identifiers")
        if identifiers is None or len(list(named_entries(identifiers))) != _length(identifiers):
            yield unreadable("symlinks", dataset)


def unknown_facets(subject: object, facets: dict[str, Any]) -> Iterator[str]:
    """Warn of each facet that has a newer major version, or an unknown name that speaks of lineage."""
    for key in lineage_keys(tuple(facets)):
        yield f"the facet '{key:.80}' of {subject} seems to bear on lineage, and is not understood"
    for key in _GRAPH_FACETS:
        if key in facets and (major := _major_version(text(mapping(facets[key]).get("_schemaURL")))) > 1:
            yield f"the {key} facet of {subject} has version {major}, and was read as version 1"


@lru_cache(maxsize=1024)
def lineage_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key not in _GRAPH_FACETS and _ABOUT_LINEAGE.search(key)]


@lru_cache(maxsize=256)
def _major_version(url: str) -> int:
    found = _MAJOR_VERSION.search(url)
    return int(found[1]) if found else 1


def unreadable(key: str, subject: object) -> str:
    return f"part of the {key} facet of {subject} is not understood, and was left out"
