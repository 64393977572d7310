"""This module defines `lab up`."""

from dataclasses import replace

import click

from lab.cli.addresses import addresses_text
from lab.cli.options import batch_options, start_options
from lab.cli.output import json_option, print_json
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.home import Home
from lab.lifecycle.up import up as bring_up
from lab.report.brief import brief_verdict_text
from lab.report.text import graph_text, verdict_text


@click.command()
@start_options
@batch_options
@click.option(
    "--no-run", is_flag=True, help="Start the servers and create the datasets, but run no pipeline."
)
@click.option("--force", is_flag=True, help="Run every batch pipeline again, even if it is up to date.")
@click.option("--verbose", is_flag=True, help="List every check, with what it found.")
@json_option
def up(
    options: StartOptions, batch: list[str], no_run: bool, force: bool, verbose: bool, as_json: bool
) -> int:
    """Fetch, start, run every pipeline and verify. Leaves the lab running."""
    if no_run and batch:
        raise click.UsageError(f"--no-run produces nothing, so it takes no {batch[0]}.")
    if no_run and force:
        raise click.UsageError("--no-run and --force exclude each other.")
    records = click.get_current_context().params["orders"] or 0
    settings = read_settings()
    with TerminalProgress().live() as progress:
        outcome = bring_up(
            settings, replace(options, force=force, records=records), batch, progress, run=not no_run
        )
    if as_json:
        print_json(outcome.verdict.as_json())
    else:
        checks_text = verdict_text if verbose else brief_verdict_text
        results = [] if no_run else [graph_text(outcome.graph), checks_text(outcome.verdict)]
        click.echo("\n" + "\n\n".join([*results, addresses_text(Home(settings.home).state)]))
    return 0 if outcome.verdict.ok else 1
