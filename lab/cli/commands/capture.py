"""This module defines `lab capture`."""

from pathlib import Path

import click

from lab.cli.output import say, warn
from lab.lineage.wording import count
from lab.web.capture import capture_command


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--output", required=True, type=click.Path(path_type=Path), metavar="FILE", help="JSON Lines.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
def capture(output: Path, command: tuple[str, ...]) -> None:
    """Run a command and save its OpenLineage events."""
    captured = capture_command(command, output)
    for warning in captured.warnings:
        warn(warning)
    say(f"Saved {count(captured.events, 'event')} in {output}.")
