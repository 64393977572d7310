"""The `command` engine: a program on this machine, with the lab's endpoints in its environment."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.definition.lab import Lab
from lab.definition.lab_file import CommandPipeline, as_text
from lab.pipelines.context import Context
from lab.resources import EMITTERS
from lab.runtimes.environment import inherited_environment
from lab.runtimes.processes import Processes


def commands_of(home: Path) -> Processes:
    """Apart from the runtime's clients, so that `lab up` can mend servers under a running producer."""
    return Processes(home / "run" / "commands")


def command_line(pipeline: CommandPipeline, arguments: Sequence[str]) -> list[str]:
    program, *words = map(as_text, pipeline.run)
    return [sys.executable if program == "python" else program, *words, *arguments]


def command_environment(lab: Lab) -> dict[str, str]:
    # Unlike an engine, the user's own program may well need the user's Java, Spark or modules.
    own = {
        name: value for name, value in os.environ.items() if name.startswith(("JAVA_", "SPARK_", "PYSPARK_"))
    }
    paths = [str(EMITTERS), str(lab.folder), *filter(None, [os.environ.get("PYTHONPATH")])]
    return (
        inherited_environment() | own | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONDONTWRITEBYTECODE": "1"}
    )


def run(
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
            environment=command_environment(context.lab)
            | context.endpoints.environment()
            | dict(variables or {}),
            folder=context.lab.folder,
            log=context.log(name),
            # So that it can report its run as aborted.
            stop_signal="SIGINT",
        ).wait()
    finally:
        commands.stop([name], grace_s=2)
