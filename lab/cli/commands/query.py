"""This module defines `lab query`."""

import functools
import sys

import click

from lab.cli.output import json_option
from lab.cli.results import format_option, print_rows
from lab.core.query import run_query


@click.command(epilog="SQL is one statement in DuckDB's dialect, or - to read it from standard input.")
@click.argument("sql")
@format_option
@json_option
def query(sql: str, form: str | None, as_json: bool) -> None:
    """Run SQL over the lab's datasets, by their short names."""
    if sql == "-":
        sql = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    print_rows(functools.partial(run_query, sql), form, as_json)
