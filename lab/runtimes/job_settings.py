"""Apply a pipeline's `requirements`, `env` and `cwd` to the process that runs it."""

import os
from collections.abc import Mapping
from dataclasses import replace

from lab.core.component import job_variables
from lab.core.engine import as_text
from lab.core.server import Client, Launch, Site
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab
from lab.runtimes.stack import requirements_artifact


def require_variables(lab: Lab, name: str) -> None:
    """Raise an InputError if the pipeline's `env` names a variable that neither the lab nor the user sets."""
    provided = [
        *lab.used_components(),
        *(each for each in lab.components if lab.names_outside(each.outside_key)),
    ]
    for key, value in lab.file.pipelines[name].env.items():
        for reference in ENVIRONMENT_REFERENCE.finditer(as_text(value)):
            if reference[1] not in job_variables(provided):
                lab.require_variables(reference[0], ["pipelines", name, "env", key])


def with_variables(
    lab: Lab, name: str, environment: Mapping[str, str], packages: str | None
) -> dict[str, str]:
    """Add the pipeline's `env` to the lab's `environment`, and the folder of its `packages` to Python's path.

    A `${env:NAME}` is the lab's variable of that name, or else the user's.
    """
    require_variables(lab, name)
    known = {**os.environ, **environment}
    own = {
        key: ENVIRONMENT_REFERENCE.sub(lambda match: known.get(match[1], ""), as_text(value))
        for key, value in lab.file.pipelines[name].env.items()
    }
    # The engine's own modules are on this path, so the pipeline adds to it.
    paths = (own.get("PYTHONPATH"), packages, environment.get("PYTHONPATH"))
    return {**environment, **own, "PYTHONPATH": os.pathsep.join(filter(None, paths))}


def with_job_settings(lab: Lab, client: Client) -> Client:
    """Return a pipeline's client, which has the pipeline's name, as its keys want it."""
    pipeline = lab.file.pipelines[client.name]
    artifacts = (requirements_artifact(client.name),) if pipeline.requirements else ()

    def launch(site: Site) -> Launch:
        plain = client.launch(site)
        packages = site.artifact(artifacts[0]) if artifacts else None
        folder = pipeline.working_folder(lab.folder) if pipeline.cwd else plain.folder
        is_apart = folder and not folder.is_relative_to(lab.folder)
        return replace(
            plain,
            environment=with_variables(lab, client.name, plain.environment, packages),
            folder=folder,
            host_paths=(*plain.host_paths, folder) if folder and is_apart else plain.host_paths,
        )

    secrets = (key for key, value in pipeline.env.items() if ENVIRONMENT_REFERENCE.search(as_text(value)))
    return replace(
        client, launch=launch, artifacts=(*client.artifacts, *artifacts), secrets=(*client.secrets, *secrets)
    )
