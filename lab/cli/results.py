"""`lab query` and `lab peek` read the running lab's datasets, and print rows in the same formats."""

import functools
from collections.abc import Callable, Collection

import click

from lab.cli.progress import TerminalProgress
from lab.core.query import Load, Result
from lab.core.steps import Step, run_steps
from lab.definition.settings import read_settings
from lab.lifecycle.datasets import read_for_query
from lab.lifecycle.session import open_session
from lab.report.results import result_csv, result_json, result_table

_WRITERS = {"table": result_table, "csv": result_csv, "json": result_json}

format_option = click.option(
    "--format", "form", type=click.Choice(list(_WRITERS)), help="How to print the rows.  [default: table]"
)


def print_rows(ask: Callable[[Collection[str], Load], Result], form: str | None, as_json: bool) -> None:
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"--json and --format {form} exclude each other.")
    results: list[Result] = []
    with open_session(read_settings(), TerminalProgress()) as session:
        load = functools.partial(read_for_query, session)
        # In a thread of its own, since DuckDB does not always notice Ctrl-C.
        run_steps({"query": Step(lambda: results.append(ask(session.context.datasets, load)))})
    # As bytes, since click would take a value's escape sequences out of a pipe.
    click.echo(_WRITERS["json" if as_json else form or "table"](results[0]).encode(), nl=False)
