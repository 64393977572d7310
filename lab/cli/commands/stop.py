"""This module defines `lab stop`."""

import click

from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.pipelines import stop_pipelines


@click.command()
@click.argument("pipelines", nargs=-1, required=True, metavar="PIPELINE...")
def stop(pipelines: tuple[str, ...]) -> None:
    """Stop streaming pipelines. They resume where they left off."""
    stop_pipelines(read_settings(), pipelines, TerminalProgress())
