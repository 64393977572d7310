"""This module defines `lab peek`."""

import functools

import click

from lab.cli.output import json_option
from lab.cli.results import format_option, print_rows
from lab.core.query import first_or_last_rows


@click.command()
@click.argument("dataset")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0, 10**9),
    default=10,
    show_default=True,
    metavar="N",
    help="How many rows.",
)
@click.option("--last", is_flag=True, help="Show the last rows, and not the first.")
@format_option
@json_option
def peek(dataset: str, limit: int, last: bool, form: str | None, as_json: bool) -> None:
    """Show the first or last rows of DATASET."""
    print_rows(functools.partial(first_or_last_rows, dataset, limit=limit, last=last), form, as_json)
