"""This module defines `lab down`."""

import click

from lab.cli.output import say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.down import down as take_down
from lab.lifecycle.down import down_all
from lab.lifecycle.home import Home, shown_settings


@click.command()
@click.option("--purge", is_flag=True, help="Delete the lab's data, lineage and home too.")
@click.option("--all", "every", is_flag=True, help="Do so for every lab that `lab list` shows.")
def down(purge: bool, every: bool) -> None:
    """Stop the jobs, then the servers. Data is kept."""
    settings = read_settings()
    had_replay = shown_settings() != settings
    if every:
        found = down_all(settings, TerminalProgress(), purge=purge)
        say(f"Every lab is down{' and deleted' if purge else ''}." if found else "There is no lab.")
    elif not take_down(settings, TerminalProgress(), purge=purge):
        say(f"There is no lab in {settings.home}.")
    elif not purge and not Home(settings.home).is_readable():
        say("The replay has ended." if had_replay else "The lab is down. Its home is gone or damaged.")
    else:
        say(
            "The lab is down and deleted."
            if purge
            else "The lab is down. `lab up` carries on where it left off."
        )
