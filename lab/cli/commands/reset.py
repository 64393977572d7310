"""This module defines `lab reset`."""

import click

from lab.cli.output import say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.resetting import reset as empty


@click.command()
def reset() -> None:
    """Empty the data and the lineage, and keep the servers up."""
    empty(read_settings(), TerminalProgress())
    say("The lab is empty. `lab up` runs it again.")
