"""The commands that look at a lab's servers."""

import os
import sys
from typing import TYPE_CHECKING

import click

from lab.cli.output import json_option, print_json, shell_exports

if TYPE_CHECKING:
    from lab.lifecycle.home import State


def _table(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def addresses_text(state: "State") -> str:
    from lab.definition.endpoints import OWN_CREDENTIAL
    from lab.lifecycle.status import pages

    notes = {"minio": f"user and password: {OWN_CREDENTIAL}"}
    rows = [(f"lab open {name}", url, notes.get(name, "")) for name, url in pages(state).items()]
    apis = {name: state.urls.get(name) for name in ("kafka", "connect", "minio", "catalog", "journal")}
    apis["marquez"] = state.own_endpoints.marquez
    return _table([*rows, *((f"{name} API", url, "") for name, url in apis.items() if url)])


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Show each server and pipeline, with its state and URL."""
    import msgspec

    from lab.lifecycle.home import shown_settings
    from lab.lifecycle.status import status as look

    found = look(shown_settings())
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
        click.echo(_table([*rows, *([("", "", "", "")] if jobs else []), *jobs]))


@click.command()
@click.argument("name")
@click.option(
    "--lines", "-n", type=click.IntRange(1), default=200, show_default=True, help="How many, from the end."
)
def logs(name: str, lines: int) -> None:
    """Print the end of a server's or a pipeline's log."""
    from lab.lifecycle.home import shown_settings
    from lab.lifecycle.status import log_of

    click.echo("\n".join(log_of(shown_settings(), name).splitlines()[-lines:]))


@click.command()
@json_option
def env(as_json: bool) -> None:
    """Print the lab's endpoints as shell exports: eval "$(lab env)"."""
    from lab.core.progress import Progress
    from lab.lifecycle.home import shown_settings
    from lab.lifecycle.session import open_session

    with open_session(shown_settings(), Progress()) as session:
        variables = session.context.endpoints.environment()
    if as_json:
        print_json({"variables": variables})
    else:
        click.echo(shell_exports(variables), nl=False)


@click.command()
@click.argument("page", type=click.Choice(["graph", "marquez", "flink", "minio"]), default="graph")
@click.argument("node", required=False)
def open(page: str, node: str | None) -> None:
    """Print a page's link and open it. For Marquez, NODE picks a job, dataset or column."""
    import webbrowser

    from lab.lifecycle.home import Home, shown_settings
    from lab.lifecycle.links import link

    url = link(Home(shown_settings().home).state, page, node)
    click.echo(url)
    # Without a desktop, Python would take over the terminal with a text browser.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(url)
