"""This module defines `lab capture`."""

import os
from pathlib import Path

import click

from lab.cli.output import say, warn
from lab.cli.overwriting import command_inputs, refuse_overwriting
from lab.core.errors import CheckError
from lab.core.lineage_clients import users_files
from lab.lineage.wording import count
from lab.web.capture import capture_command


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--output", required=True, type=click.Path(path_type=Path), metavar="FILE", help="JSON Lines.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
def capture(output: Path, command: tuple[str, ...]) -> int:
    """Run a command and save its OpenLineage events."""
    refuse_overwriting(output, [*command_inputs(command), *users_files(os.environ, Path.cwd())])
    captured = capture_command(command, output)
    for warning in captured.warnings:
        warn(warning)
    partly = f"The events up to then ({captured.events}) are in {output}."
    if captured.interrupted_by:
        say(f"Interrupted. {partly}")
        return 128 + captured.interrupted_by
    if code := captured.exit_code:
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with {code}"
        raise CheckError(f"{command[0]} {ending}.", partly)
    if not captured.events:
        raise CheckError(
            f"{command[0]} sent no OpenLineage event.",
            "Turn on its listener, and remove any OpenLineage transport from its own settings.",
        )
    say(f"Saved {count(captured.events, 'event')} in {output}.")
    return 0
