"""Keep what is known of each dataset, since Marquez forgets whatever an event does not repeat."""

from msgspec.structs import replace

from lab.journal.documents import (
    Document,
    column_sources,
    is_deleted,
    merged_symlinks,
    name_of,
    object_at,
    objects_at,
    schema_fields,
    text_at,
    with_facets,
)
from lab.journal.memory import Described, Memory, SeenRun
from lab.lineage.model.graph import Name
from lab.lineage.model.spelling import column_key

QUALITY = ("dataQualityAssertions", "dataQualityMetrics")
LINEAGE = ("columnLineage", "lineage")
_OF_ONE_WRITE = ("lifecycleStateChange", "version")


class KnownDatasets:
    """Holds the datasets' facets. It reads `memory` and writes only to `learned`."""

    def __init__(self, memory: Memory, learned: Memory) -> None:
        self._memory = memory
        self._learned = learned

    def __getitem__(self, name: Name) -> Described:
        return self._learned.datasets.get(name) or self._memory.datasets.get(name) or Described()

    def whole(self, name: Name) -> Document:
        return with_facets({"namespace": name.namespace, "name": name.name}, self[name].facets)

    def learn(self, event: Document, run: SeenRun | None) -> None:
        for dataset in objects_at(event, "inputs"):
            self.describe(dataset, written=False)
        for dataset in objects_at(event, "outputs"):
            if run:
                self._note_writer(name_of(dataset), run)
            self.describe(dataset, written=True)
        for dataset in objects_at(event, "outputs") if run else ():
            for source in column_sources(dataset):
                name = name_of(source)
                if run and text_at(source, "field") not in self._field_names(name):
                    awaited_by = tuple(key for key in self[name].awaited_by if key[0] != run.job)
                    self._learned.datasets[name] = replace(self[name], awaited_by=(*awaited_by, run.key))

    def describe(self, dataset: Document, *, written: bool) -> None:
        told = {
            key: facet
            for key, facet in object_at(dataset, "facets").items()
            if facet is not None and key not in _OF_ONE_WRITE and (written or key not in LINEAGE)
        }
        if not schema_fields(dataset) and not is_deleted(told.get("schema")):
            told.pop("schema", None)
        known = self[name_of(dataset)]
        told |= merged_symlinks(known.facets, told)
        if "schema" in told and (written or is_deleted(told["schema"])):
            known = replace(known, schema_is_written=not is_deleted(told["schema"]))
        elif "schema" in told and known.schema_is_written:
            del told["schema"]
        elif "schema" in told:
            # A reader may name only the columns that it asked for.
            fields = schema_fields({"facets": known.facets}) + schema_fields(dataset)
            told["schema"] = told["schema"] | {
                "fields": list({each["name"]: each for each in fields}.values())
            }
        facets = {key: facet for key, facet in (known.facets | told).items() if not is_deleted(facet)}
        self._learned.datasets[name_of(dataset)] = replace(known, facets=facets)

    def filled(self, dataset: Document, further_keys: tuple[str, ...] = ()) -> Document:
        """An output with no schema loses its fields, and column edges from such an input are dropped."""
        own, known = object_at(dataset, "facets"), self[name_of(dataset)].facets
        missing = {key: known[key] for key in further_keys if key in known and key not in own}
        if "schema" in known and not schema_fields(dataset):
            missing["schema"] = known["schema"]
        return with_facets(dataset, own | missing | merged_symlinks(known, own))

    def respelled(self, output: Document) -> Document:
        """Marquez drops a column edge unless both its ends are spelled as their schemas have them."""
        columns = object_at(output, "facets", "columnLineage", "fields")
        fields = {}
        for name, column in columns.items():
            if sources := objects_at(column, "inputFields"):
                sources = [
                    each | {"field": self._spelling(name_of(each), each.get("field"))} for each in sources
                ]
                column = column | {"inputFields": sources}
            spelling = self._spelling(name_of(output), name)
            fields[name if spelling in columns or spelling in fields else spelling] = column
        if fields == columns:
            return output
        facets = output["facets"]
        return with_facets(output, facets | {"columnLineage": facets["columnLineage"] | {"fields": fields}})

    def _spelling(self, dataset: Name, field: object) -> object:
        known = self._field_names(dataset)
        if not isinstance(field, str) or field in known:
            return field
        alike = [each for each in known if column_key(each) == column_key(field)]
        return alike[0] if len(alike) == 1 else field

    def _field_names(self, name: Name) -> set[str]:
        return {field["name"] for field in schema_fields({"facets": self[name].facets})}

    def _note_writer(self, name: Name, run: SeenRun) -> None:
        known = self[name]
        if known.writer == run.key:
            return
        facets = {key: facet for key, facet in known.facets.items() if key not in (*QUALITY, *LINEAGE)}
        if "columnLineage" in known.facets:
            # Left out, the old facet would show through.
            facets["columnLineage"] = {"fields": {}}
        self._learned.datasets[name] = replace(known, facets=facets, writer=run.key)
