"""Build a dbt project, report it through dbt's OpenLineage integration, and write down the results.

`dbt-ol` would start dbt twice, once for the catalog that gives the schemas. Here one parse serves both.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from dbt.cli.main import dbtRunner

from lineage_emitters._dbt.artifacts import Artifacts, add_unnamed_sources, built_tables, errors, tests
from lineage_emitters._dbt.readings import cursor_on, readings_of
from lineage_emitters._dbt.reporting import Reporter
from lineage_emitters._dbt.sources import declared_sources, source_versions, stored


def main(job: dict[str, Any]) -> bool:
    # dbt keeps the value of such a variable out of its logs and artifacts.
    os.environ["DBT_ENV_SECRET_PASSWORD"] = os.environ["DATABASE_PASSWORD"]
    results: dict[str, Any] = {"version": 1, "run": job["run"], "tests": [], "sources": {}}
    reporter = Reporter(job)
    reporter.start()
    error = "\n".join(_build(job, reporter, results))
    Path(job["results"]).write_text(json.dumps(results | {"error": error}), "utf-8")
    reporter.end(error)
    return not error


def _build(job: dict[str, Any], reporter: Reporter, results: dict[str, Any]) -> list[str]:
    """Fill in the `results`, and return what has gone wrong."""
    target = Path(job["target"])
    options = [
        *("--project-dir", job["project"], "--profiles-dir", job["profiles"], "--profile", "lab"),
        *("--target", "lab", "--target-path", str(target), "--log-path", str(target / "logs")),
        *("--vars", json.dumps(job["vars"]), "--log-level-file", "none", "--write-json"),
        *("--no-send-anonymous-usage-stats", "--no-use-colors", "--no-partial-parse"),
    ]
    parsed = dbtRunner().invoke(["parse", *options])
    if not parsed.success:
        return [str(parsed.exception)]
    dbt = dbtRunner(parsed.result)
    # Before the build, so that a change which the build may have missed is noticed later.
    with cursor_on(job["database"]) as cursor:
        results["sources"] = source_versions(cursor, declared_sources(parsed.result), job["version_query"])
    built = dbt.invoke(["build", *options, *job["args"]])
    if not (target / "run_results.json").exists():
        return [str(built.exception or "dbt found nothing to build.")]
    manifest, run_results = _read(target / "manifest.json"), _read(target / "run_results.json")
    results["tests"] = tests(manifest, run_results)
    failures = errors(manifest, run_results, job["project_name"])
    if not run_results["results"]:
        failures.append("dbt found nothing to build.")
    # Without the catalog, a schema would hold only the documented columns.
    described = dbt.invoke(["docs", "generate", "--no-compile", "--log-level", "warn", *options])
    if described.success:
        _report(job, reporter, Artifacts(manifest, run_results, _read(target / "catalog.json")), results)
    else:
        failures.append(f"dbt could not read the tables' columns: {described.exception or 'see its log'}")
    return failures if failures or built.success else [str(built.exception or "dbt has failed.")]


def _report(job: dict[str, Any], reporter: Reporter, artifacts: Artifacts, results: dict[str, Any]) -> None:
    with cursor_on(job["database"]) as cursor:
        readings = readings_of(cursor, artifacts)
        read = add_unnamed_sources(artifacts, readings, job["database"]["dbname"])
        results["sources"] |= source_versions(cursor, read - results["sources"].keys(), job["version_query"])
        results["built"] = built_tables(artifacts)
        results["tables"] = source_versions(cursor, stored(cursor, results["built"]), job["version_query"])
    reporter.report(artifacts, readings)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


if __name__ == "__main__":
    sys.exit(0 if main(_read(Path(sys.argv[1]))) else 1)
