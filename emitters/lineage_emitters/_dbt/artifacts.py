"""Read what dbt has written, and mend what its OpenLineage integration would misread."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

Document = dict[str, Any]
_FAILED = ("error", "fail", "runtime error", "partial success")


class Artifacts(NamedTuple):
    manifest: Document
    run_results: Document
    catalog: Document


class Reading(NamedTuple):
    """This is a query as PostgreSQL spells it, and the columns of each table in it, by schema and name."""

    sql: str
    tables: Mapping[tuple[str, str], Document]


def nodes_that_ran(artifacts: Artifacts) -> dict[str, Document]:
    ran = _results(artifacts.manifest, artifacts.run_results)
    return {each["unique_id"]: node for each, node in ran if each["status"] != "skipped"}


def built_tables(artifacts: Artifacts) -> list[str]:
    """Name the tables and views that the build has left, as in SQL."""
    ran = nodes_that_ran(artifacts)
    return [ran[key]["relation_name"] for key in ran if key in artifacts.catalog["nodes"]]


def add_unnamed_sources(artifacts: Artifacts, readings: Mapping[str, Reading], database: str) -> set[str]:
    """Make a source of each table that a query names without `ref` or `source`.

    Return all tables that are read and that the build has not filled, named as in SQL.
    """
    manifest, _, catalog = artifacts
    nodes = manifest["nodes"] | manifest["sources"]
    places = {key: (each["schema"], each.get("identifier") or each["alias"]) for key, each in nodes.items()}
    own = {places.get(key) for key in nodes_that_ran(artifacts)}
    outside = set()
    for key, reading in readings.items():
        named = {places.get(each) for each in (key, *_tables_read(manifest, key))}
        for (schema, name), columns in reading.tables.items():
            in_sql = ".".join('"' + each.replace('"', '""') + '"' for each in (database, schema, name))
            if (schema, name) not in own:
                outside.add(in_sql)
            if (schema, name) not in named and nodes[key]["resource_type"] != "test":
                place = {"database": database, "schema": schema, "name": name}
                manifest["sources"][f"source.{in_sql}"] = {**place, "identifier": name, "columns": {}}
                catalog["sources"][f"source.{in_sql}"] = {"metadata": place, "columns": columns}
                manifest["parent_map"][key].append(f"source.{in_sql}")
    return outside


def tests(manifest: Document, run_results: Document) -> list[Document]:
    """Return the result of every data test and unit test that was selected."""
    return [
        {"id": each["unique_id"], "name": node["name"], "status": each["status"], "message": message_of(each)}
        for each, node in _results(manifest, run_results)
        if node["resource_type"] in ("test", "unit_test")
    ]


def errors(manifest: Document, run_results: Document, project: str) -> list[str]:
    """Describe each failure, beginning with its file as seen from the lab file."""
    said = []
    for each, node in _results(manifest, run_results):
        if each["status"] in _FAILED:
            is_own = node["package_name"] == manifest["metadata"]["project_name"]
            root = project if is_own else f"the package {node['package_name']}"
            file = posixpath.normpath(posixpath.join(root, node["original_file_path"]))
            said.append(f"{file}: the {node['resource_type']} {node['name']} failed: {message_of(each)}")
    return said


def stores_failures(artifacts: Artifacts) -> bool:
    """Tell whether a test that ran keeps the rows that fail it in a table."""
    ran = _results(artifacts.manifest, artifacts.run_results)
    asked_of_all = artifacts.run_results["args"].get("store_failures")
    return bool(asked_of_all) or any(node["config"].get("store_failures") for _, node in ran)


def message_of(result: Document) -> str:
    """Leave out dbt's heading, and the path of the compiled SQL, which is gone when the run has ended."""
    lines = [line for line in (result["message"] or "").splitlines() if "compiled code at" not in line]
    has_heading = len(lines) > 1 and " Error in " in lines[0]
    return "\n".join(lines[has_heading:]).strip()


def mend(artifacts: Artifacts) -> None:
    manifest, run_results, catalog = artifacts
    # It would report a test that was skipped as one that failed, and knows no partial success.
    run_results["results"] = [
        each | {"status": "error"} if each["status"] == "partial success" else each
        for each in run_results["results"]
        if each["status"] != "skipped"
    ]
    # It names a source's table after the source, though `identifier` may name another.
    for source in manifest["sources"].values():
        source["name"] = source["identifier"]
    for key, node in manifest["nodes"].items():
        # It takes only models and sources for inputs.
        if node["resource_type"] in ("seed", "snapshot"):
            manifest["sources"][f"source.{key}"] = node | {"name": node["alias"]}
            catalog["sources"][f"source.{key}"] = catalog["nodes"].get(key)
    parents = {key: list(dict.fromkeys(_tables_read(manifest, key))) for key in manifest["parent_map"]}
    for key, node in manifest["nodes"].items():
        # It reports a test on the last table that the test reads.
        if tested := node.get("attached_node"):
            parents[key].sort(key=(tested, f"source.{tested}").__contains__)
    manifest["parent_map"] = parents


def _tables_read(manifest: Document, key: str) -> Iterator[str]:
    for parent in manifest["parent_map"][key]:
        # An ephemeral model is no table: its SQL is a part of those that refer to it.
        if manifest["nodes"].get(parent, {}).get("config", {}).get("materialized") == "ephemeral":
            yield from _tables_read(manifest, parent)
        else:
            yield f"source.{parent}" if f"source.{parent}" in manifest["sources"] else parent


def _results(manifest: Document, run_results: Document) -> Iterator[tuple[Document, Document]]:
    nodes = manifest["nodes"] | manifest["unit_tests"]
    for each in sorted(run_results["results"], key=lambda each: each["unique_id"]):
        if each["unique_id"] in nodes:
            yield each, nodes[each["unique_id"]]
