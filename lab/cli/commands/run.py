"""This module defines `lab run`."""

import click

from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.pipelines import run_pipelines


@click.command()
@click.argument("pipelines", nargs=-1, required=True, metavar="PIPELINE...")
def run(pipelines: tuple[str, ...]) -> None:
    """Start streaming pipelines, or run batch ones."""
    run_pipelines(read_settings(), pipelines, TerminalProgress())
