"""This module defines `lab env`."""

import click

from lab.cli.output import json_option, print_json, shell_exports
from lab.core.progress import Progress
from lab.lifecycle.home import shown_settings
from lab.lifecycle.session import open_session


@click.command()
@json_option
def env(as_json: bool) -> None:
    """Print the lab's endpoints as shell exports: eval "$(lab env)"."""
    with open_session(shown_settings(), Progress()) as session:
        variables = session.context.endpoints.environment()
    if as_json:
        print_json({"variables": variables})
    else:
        click.echo(shell_exports(variables), nl=False)
