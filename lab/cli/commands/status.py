"""This module defines `lab status`."""

import click
import msgspec

from lab.cli.output import json_option, print_json
from lab.lifecycle.home import shown_settings
from lab.lifecycle.status import status as read_status
from lab.report.lines import aligned, joined


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show each server and pipeline, with its state and URL."""
    found = read_status(shown_settings())
    if as_json:
        document = msgspec.to_builtins(found)
        for service in document["services"].values():
            del service["pid" if found.runtime == "compose" else "container"]
        print_json(document)
    elif not found.services:
        click.echo(f"There is no lab in {found.home}. Start one with `lab up`.")
    else:
        click.echo(f"{found.home}: {found.runtime} runtime, lineage in {found.lineage}\n")
        rows: list[tuple[str, ...]] = [
            (name, each.state, each.url, each.container or (f"pid {each.pid}" if each.pid else ""))
            for name, each in found.services.items()
        ]
        jobs = [(name, each.state, "", "") for name, each in sorted(found.pipelines.items())]
        click.echo(joined(aligned([*rows, *([("", "", "", "")] if jobs else []), *jobs])))
        for name, each in found.services.items():
            if each.state == "unresponsive":
                click.echo(f"{name} does not answer. `lab up` restarts it.")
