"""This module defines `lab down`."""

import click

from lab.cli.output import say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.down import down as take_down
from lab.lifecycle.home import Home


@click.command()
@click.option("--purge", is_flag=True, help="Delete the lab's data, lineage and home too.")
def down(purge: bool) -> None:
    """Stop the jobs, then the servers. Data is kept."""
    settings = read_settings()
    if not take_down(settings, TerminalProgress(), purge=purge):
        say(f"There is no lab in {settings.home}.")
    elif not purge and Home(settings.home).read() is None:
        say("The replay has ended.")
    else:
        say(
            "The lab is down and deleted."
            if purge
            else "The lab is down. `lab up` carries on where it left off."
        )
