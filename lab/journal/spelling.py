"""One spelling for each server's address and for each type. Both edit a freshly parsed dataset in place."""

import re
from collections.abc import Mapping

from lab.journal.documents import Document, column_sources, object_at, objects_at, schema_fields, text_at
from lab.lineage.model.types import canonical_type

# What stands between the separators of a URL or of a list of brokers.
_ADDRESS = re.compile(r"[^/,;@?\s]+")


def mapped(namespace: str, addresses: Mapping[str, str]) -> str:
    result = _ADDRESS.sub(lambda found: addresses.get(found[0], found[0]), namespace)
    if result == namespace:
        return namespace
    # Several listeners of one broker become one address, and Marquez cannot take a comma.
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
