"""The `command` engine runs a program on this machine, with the lab's endpoints in its environment."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lab.artifacts.cache import Cache
from lab.artifacts.platforms import host_platform
from lab.components.command.pipeline import CommandPipeline
from lab.components.failures import require_success
from lab.core.engine import Context, Engine, RunRef, as_text
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.runtimes.environment import inherited_environment, job_variables, python_path
from lab.runtimes.job_settings import with_variables
from lab.runtimes.stack import requirements_artifact, requirements_recipes

if TYPE_CHECKING:
    from lab.definition.lab import Lab
    from lab.journal.status import RunSummary
    from lab.runtimes.processes import Processes


def commands_of(home: Path) -> "Processes":
    """Commands are kept apart from the runtime's clients, so that servers can be mended under a producer."""
    from lab.runtimes.processes import Processes

    return Processes(home / "run" / "commands")


def command_line(pipeline: CommandPipeline, arguments: Sequence[str]) -> list[str]:
    program, *words = map(as_text, pipeline.run)
    return [sys.executable if program == "python" else program, *words, *arguments]


def command_environment(lab: "Lab", name: str, variables: Mapping[str, str]) -> dict[str, str]:
    # Unlike an engine, the user's own program may well need the user's Java, Spark or modules.
    own = {
        name: value for name, value in os.environ.items() if name.startswith(("JAVA_", "SPARK_", "PYSPARK_"))
    }
    own |= {"PYTHONPATH": python_path(lab.folder), "PYTHONDONTWRITEBYTECODE": "1"}
    environment = inherited_environment(lab.components) | own | dict(variables)
    if packages := _installed_requirements(lab, name):
        # A script's `python` has to be the one that the packages were installed for.
        programs = (f"{packages}/bin", str(Path(sys.executable).parent), environment.get("PATH", os.defpath))
        environment["PATH"] = os.pathsep.join(programs)
    return with_variables(lab, name, environment, packages)


def _installed_requirements(lab: "Lab", name: str) -> str | None:
    """`lab up` has installed them, but a producer also runs without it, or after they have changed."""
    if not lab.file.pipelines[name].requirements:
        return None
    from lab.artifacts.fetching import Fetcher

    cache = Cache(read_settings().cache, requirements_recipes(lab, {}), host_platform())
    return str(Fetcher(cache, Progress()).ensure(requirements_artifact(name)))


def run_command(
    context: Context,
    name: str,
    pipeline: CommandPipeline,
    arguments: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
) -> int:
    commands = commands_of(context.home)
    # One that a killed `lab` left behind would otherwise write beside this one.
    commands.stop([name], grace_s=2)
    try:
        return commands.spawn(
            name,
            command_line(pipeline, arguments),
            environment=command_environment(
                context.lab, name, job_variables(context) | dict(variables or {})
            ),
            folder=pipeline.working_folder(context.lab.folder),
            log=context.log(name),
            # So that it can report its run as aborted.
            stop_signal="SIGINT",
        ).wait()
    finally:
        commands.stop([name], grace_s=2)


class CommandEngine(Engine[CommandPipeline]):
    name = "command"
    models = (CommandPipeline,)

    def start(self, context: Context, run: RunRef, pipeline: CommandPipeline) -> None:
        require_success(context, run.name, lambda: run_command(context, run.name, pipeline))

    def has_reported(self, run: RunRef, namespace: str, reported: "RunSummary") -> bool:
        # A command picks its own run id.
        return (reported.job.namespace, reported.job.name) == (namespace, run.name)


ENGINE = CommandEngine()
