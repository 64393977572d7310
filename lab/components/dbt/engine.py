"""The `dbt` engine runs `dbt build` with a profile for the source database."""

import functools
import json
import os
from pathlib import Path

import msgspec

from lab.components.database.sql import version_query
from lab.components.dbt.pipeline import DbtPipeline
from lab.components.dbt.results import read_results, results_file
from lab.components.failures import require_success
from lab.core.checks import Check
from lab.core.engine import Context, Engine, JobFailedError, RunRef, as_text
from lab.core.files import write_atomically
from lab.core.lineage_clients import CLIENT_FILE, client_settings
from lab.core.server import Client, Launch, Site
from lab.runtimes.job_settings import with_job_settings

ARTIFACTS = ("python", "dbt")


class DbtEngine(Engine[DbtPipeline]):
    name = "dbt"
    models = (DbtPipeline,)
    reports_every_job = True

    def start(self, context: Context, run: RunRef, pipeline: DbtPipeline) -> None:
        client = Client(run.name, functools.partial(_launch, context, run, pipeline), ARTIFACTS)
        client = with_job_settings(context.lab, client)
        file = results_file(context.home, run.name)
        write_atomically(file, "", 0o644)
        try:
            require_success(
                context, run.name, lambda: context.runtime.run_client(client, context.log(run.name))
            )
        except JobFailedError as failure:
            results = read_results(context.home, run.name, run.id)
            raise JobFailedError(run.name, (results and results.error) or failure.error) from None
        finally:
            file.chmod(0o644)

    def checks(self, context: Context, run: RunRef) -> list[Check]:
        results = read_results(context.home, run.name, run.id)
        return results.checks(run.name) if results else []

    def outdated(self, context: Context, run: RunRef) -> str | None:
        from lab.components.database.tables import first_absent, version_of

        results = read_results(context.home, run.name, run.id)
        if results is None:
            return "the results of its tests are gone"
        if gone := first_absent(context.endpoints, results.built):
            return f"{gone}, which it built, is gone"
        for versions, what in ((results.sources, "source"), (results.tables, "table")):
            for name, was in versions.items():
                if version_of(context.endpoints, name) != was:
                    return f"its {what} {name} has changed since it ran"
        return None


def _launch(context: Context, run: RunRef, pipeline: DbtPipeline, site: Site) -> Launch:
    folder, endpoints = context.lab.folder, site.endpoints
    project, results = Path(os.path.normpath(folder / pipeline.project)), results_file(context.home, run.name)
    if site.in_container:
        # The container's user need not be ours.
        results.chmod(0o666)
    database = {key: value for key, value in endpoints.properties("database").items() if key != "password"}
    output = {
        **database,
        "type": "postgres",
        "port": int(database["port"]),
        "password": "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}",
        "schema": pipeline.schema,
        "threads": site.workers,
    }
    job = {
        "name": run.name,
        "run": run.id,
        "project": str(project),
        "project_name": pipeline.project,
        "vars": msgspec.to_builtins(pipeline.vars),
        "args": list(map(as_text, pipeline.args)),
        "database": database,
        "version_query": version_query("{table}"),
        "profiles": site.config,
        "target": f"{site.data}/target",
        "results": str(results),
    }
    python = f"{site.artifact('python')}/bin/python"
    return Launch(
        # With -P, a folder named `dbt` in the project is not taken for dbt itself.
        command=(python, "-P", "-m", "lineage_emitters._dbt", f"{site.config}/job.json"),
        environment={
            **endpoints.environment(),
            "OPENLINEAGE_CONFIG": f"{site.config}/{CLIENT_FILE}",
            "PYTHONPATH": f"{site.artifact('dbt')}:{site.emitters_code}",
            "PYTHONNOUSERSITE": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "DO_NOT_TRACK": "1",
        },
        files={
            "job.json": json.dumps(job),
            "profiles.yml": json.dumps(
                {"lab": {"target": "lab", "outputs": {"lab": output}}}, ensure_ascii=False
            ),
            CLIENT_FILE: client_settings(endpoints.journal, [folder / CLIENT_FILE]),
        },
        host_paths=(folder, project, results),
        folder=project,
    )


ENGINE = DbtEngine()
