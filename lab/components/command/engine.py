"""The `command` engine runs a program on this machine, with the lab's endpoints in its environment."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lab.components.command.pipeline import CommandPipeline
from lab.components.failures import require_success
from lab.core.engine import Context, Engine, RunRef, as_text
from lab.runtimes.environment import inherited_environment, job_variables, python_path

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


def command_environment(lab: "Lab") -> dict[str, str]:
    # Unlike an engine, the user's own program may well need the user's Java, Spark or modules.
    own = {
        name: value for name, value in os.environ.items() if name.startswith(("JAVA_", "SPARK_", "PYSPARK_"))
    }
    return (
        inherited_environment(lab.components)
        | own
        | {"PYTHONPATH": python_path(lab.folder), "PYTHONDONTWRITEBYTECODE": "1"}
    )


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
            environment=command_environment(context.lab) | job_variables(context) | dict(variables or {}),
            folder=context.lab.folder,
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
