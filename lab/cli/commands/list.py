"""This module defines `lab list`."""

import click
import msgspec

from lab.cli.output import json_option, print_json
from lab.definition.settings import read_settings
from lab.lifecycle.listing import list_labs
from lab.report.lines import aligned, joined

_NOTES = {"present": "", "damaged": "its state is damaged", "gone": "its home was deleted or moved"}


@click.command()
@json_option
def list(as_json: bool) -> None:
    """Show all your labs on this machine, running or stopped."""
    labs = list_labs(read_settings())
    if as_json:
        print_json({"labs": msgspec.to_builtins(labs)})
    elif labs:
        click.echo(
            joined(aligned([(each.home, each.runtime, each.state, _NOTES[each.home_state]) for each in labs]))
        )
    else:
        click.echo("There is no lab. Start one with `lab up`.")
