"""This module defines `lab env`."""

import os
import shlex

import click

from lab.cli.output import json_option, print_json, shell_exports
from lab.core.lineage_clients import is_diverting
from lab.core.progress import Progress
from lab.lifecycle.home import shown_settings
from lab.lifecycle.session import open_session
from lab.runtimes.environment import job_variables


@click.command()
@json_option
def env(as_json: bool) -> None:
    """Print the lab's endpoints as shell exports: eval "$(lab env)"."""
    with open_session(shown_settings(), Progress()) as session:
        variables = job_variables(session.context)
    unset = sorted(filter(is_diverting, os.environ.keys() - variables.keys()))
    if as_json:
        print_json({"variables": variables, "unset": unset})
        return
    if unset:
        click.echo(shlex.join(["unset", *unset]))
    click.echo(shell_exports(variables), nl=False)
