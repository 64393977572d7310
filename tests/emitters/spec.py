"""Validates events against OpenLineage's own JSON Schemas."""

import json
from pathlib import Path

from jsonschema import Draft202012Validator, FormatChecker
from referencing import Registry, Resource

_SCHEMAS = [
    json.loads(path.read_text()) for path in Path(__file__).with_name("openlineage-spec").glob("*.json")
]
_REGISTRY = Registry().with_resources((schema["$id"], Resource.from_contents(schema)) for schema in _SCHEMAS)
# By file name, since a newer client names newer versions of the same schemas.
_IDS = {schema["$id"].rpartition("/")[2]: schema["$id"] for schema in _SCHEMAS}


def validate(event):
    """The event's schema checks only what all facets share, so each facet is held to its own as well."""
    _validate(event, event["schemaURL"])
    for part in (event["run"], event["job"], *event["inputs"], *event["outputs"]):
        for group in ("facets", "inputFacets", "outputFacets"):
            for name, facet in part.get(group, {}).items():
                if name != "tags":  # The client adds this one itself.
                    _validate(facet, facet["_schemaURL"])
    return event


def _validate(value, url):
    file, _, pointer = url.partition("#")
    schema = {"$ref": f"{_IDS[file.rpartition('/')[2]]}#{pointer}"}
    Draft202012Validator(schema, registry=_REGISTRY, format_checker=FormatChecker()).validate(value)
