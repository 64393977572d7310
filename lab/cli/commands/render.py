"""This module defines `lab render`."""

from pathlib import Path

import click

from lab.cli.options import start_options
from lab.cli.output import say, shell_exports
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions
from lab.preparing.rendering import render_project


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@start_options
def render(folder: Path, options: StartOptions) -> None:
    """Write the lab's servers as a compose project that needs only Docker."""
    if options.runtime == "native":
        raise click.UsageError("A rendered project is always a compose one.")
    variables = render_project(read_settings(), options, folder.resolve(), TerminalProgress())
    (folder / "env.sh").write_text(shell_exports(variables))
    say(f"In {folder}, run `docker compose up --wait`. env.sh has the servers' addresses.")
