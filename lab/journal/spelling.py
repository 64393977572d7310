"""Give events one shape, and addresses and types one spelling. All of it edits a fresh event in place."""

import re
from collections.abc import Mapping

from lab.journal.documents import (
    SIDES,
    Document,
    column_sources,
    datasets_of,
    name_of,
    object_at,
    objects_at,
    run_id_of,
    schema_fields,
    text_at,
)
from lab.lineage.model.types import canonical_type

# What stands between the separators of a URL or of a list of brokers.
_ADDRESS = re.compile(r"[^/,;@?\s]+")


def unify_shape(event: Document) -> None:
    """The reader takes a number for a name, a name with no namespace, and a dataset for a list of one."""
    event.setdefault("eventTime", None)
    for side in SIDES:
        if event.get(side) is not None:
            event[side] = objects_at(event, side)
    for node in filter(None, (event.get("job"), *datasets_of(event))):
        name = name_of(node)
        node.update(namespace=name.namespace, name=name.name)
    if run_id := run_id_of(event):
        event["run"]["runId"] = run_id


def mapped(namespace: str, addresses: Mapping[str, str]) -> str:
    result = _ADDRESS.sub(lambda found: addresses.get(found[0], found[0]), namespace)
    if result == namespace:
        return namespace
    # Several listeners of one broker become one address, since a namespace with a comma is held back.
    scheme, separator, servers = result.rpartition("://")
    return scheme + separator + ",".join(dict.fromkeys(servers.split(",")))


def map_addresses(dataset: Document, addresses: Mapping[str, str]) -> bool:
    facets = object_at(dataset, "facets")
    named = [
        dataset,
        *objects_at(facets, "symlinks", "identifiers"),
        *objects_at(facets, "columnLineage", "dataset"),
        *column_sources(dataset),
    ]
    places = [(each, "namespace") for each in named]
    places += [(object_at(facets, "dataSource"), key) for key in ("name", "uri")]
    places.append((object_at(facets, "catalog"), "metadataUri"))
    changed = False
    for holder, key in places:
        if (old := text_at(holder, key)) and (new := mapped(old, addresses)) != old:
            holder[key] = new
            changed = True
    return changed


def unify_types(dataset: Document) -> bool:
    changed = False
    fields = schema_fields(dataset)
    while fields:
        field = fields.pop()
        fields += objects_at(field, "fields")
        if (old := text_at(field, "type")) and (new := canonical_type(old)) != old:
            field["type"] = new
            changed = True
    return changed
