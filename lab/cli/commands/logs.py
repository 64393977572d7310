"""This module defines `lab logs`."""

import click

from lab.lifecycle.home import shown_settings
from lab.lifecycle.status import log_of


@click.command()
@click.argument("name")
@click.option(
    "--lines", "-n", type=click.IntRange(1), default=200, show_default=True, help="How many lines to print."
)
def logs(name: str, lines: int) -> None:
    """Print the end of a server's or a pipeline's log."""
    click.echo("\n".join(log_of(shown_settings(), name).splitlines()[-lines:]))
