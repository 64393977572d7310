"""Recognise the events that Marquez 0.50 applies half way, or stores and then cannot read back."""

import re

import msgspec

from lab.journal.documents import (
    Document,
    datasets_of,
    name_of,
    objects_at,
    parent_facet,
    schema_fields,
    text_at,
)

_NAMESPACE = re.compile(r"[a-zA-Z0-9:;=/_.@+-]{1,1024}")
_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")


def _dataset_fault(dataset: Document) -> str | None:
    for node in (dataset, *objects_at(dataset, "facets", "symlinks", "identifiers")):
        name = name_of(node)
        if not name.name.strip():
            return f"a dataset in {name.namespace!r} has no name"
        if not name.namespace:
            return f"dataset {name.name!r} has an empty namespace"
        if "," in name.namespace:
            return f"dataset {name.name!r} has a comma in its namespace {name.namespace!r}; name one server"
        if not _NAMESPACE.fullmatch(name.namespace):
            return (
                f"dataset {name.name!r} has the namespace {name.namespace[:200]!r}, where Marquez takes"
                " only up to 1,024 ASCII letters, digits and :;=/_.@+-"
            )
    for field in (text_at(field, "name") or "" for field in schema_fields(dataset)):
        if not field.strip() or len(field) > 255:
            return f"a field of dataset {dataset['name']!r} has no name, or one of over 255 characters"
    return None


def damage(event: Document) -> str | None:
    """Say why the event must not reach Marquez, if so."""
    for job in filter(None, (event.get("job"), parent_facet(event).get("job"))):
        name = name_of(job)
        if not name.name.strip() or not 0 < len(name.namespace) <= 1024:
            return "the job, or its parent, has no name, or a namespace that is empty or too long"
    encoded = msgspec.json.encode(event)
    if b"\\u0000" in encoded and _ESCAPED_NUL.search(encoded):
        return "it holds a NUL character, which PostgreSQL cannot store"
    return next(filter(None, map(_dataset_fault, datasets_of(event))), None)
