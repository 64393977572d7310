"""The commands that change a lab."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lab.cli.options import batch_options, file_option, wish_options
from lab.cli.output import json_option, print_json, say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings

if TYPE_CHECKING:
    from lab.lifecycle.choices import Wishes


@click.command()
@wish_options
@batch_options
@click.option(
    "--no-run", is_flag=True, help="Start the servers and create the datasets, but run no pipeline."
)
@json_option
def up(wishes: "Wishes", batch: list[str], no_run: bool, as_json: bool) -> int:
    """Fetch, start, run every pipeline and verify. Leaves the lab running."""
    progress = TerminalProgress()
    from lab.cli.looking import addresses_text
    from lab.lifecycle.home import Home
    from lab.lifecycle.up import up as bring_up
    from lab.report.text import graph_text, verdict_text

    if no_run and batch:
        raise click.UsageError(f"--no-run produces nothing, so it takes no {batch[0]}.")
    settings = read_settings()
    outcome = bring_up(settings, wishes, batch, progress, run=not no_run)
    if as_json:
        print_json(outcome.verdict.as_json())
    else:
        results = [] if no_run else [graph_text(outcome.graph), verdict_text(outcome.verdict)]
        click.echo("\n" + "\n\n".join([*results, addresses_text(Home(settings.home).state)]))
    return 0 if outcome.verdict.ok else 1


@click.command()
@click.option("--purge", is_flag=True, help="Delete the lab's data, lineage and home too.")
def down(purge: bool) -> None:
    """Stop the jobs, then the servers. Data is kept."""
    from lab.lifecycle.down import down as take_down
    from lab.lifecycle.home import Home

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


@click.command()
def reset() -> None:
    """Empty the data and the lineage, and keep the servers up."""
    from lab.lifecycle.resetting import reset as empty

    empty(read_settings(), TerminalProgress())
    say("The lab is empty. `lab up` runs it again.")


@click.command()
@batch_options
@click.option("--rate", type=click.IntRange(1), metavar="N", help="At most this many orders a second.")
@click.option("--dry-run", is_flag=True, help="Print the records' values as JSON Lines. Needs no lab.")
@file_option
def produce(batch: list[str], rate: int | None, dry_run: bool, file: Path | None) -> int:
    """Send one more batch through the lab's producer."""
    settings = read_settings()
    if dry_run:
        from lab.lifecycle import producing
        from lab.lifecycle.choices import Wishes, choose_lab
        from lab.lifecycle.home import Home

        return producing.dry_run(choose_lab(Wishes(file=file), Home(settings.home).read()), batch)
    if file:
        raise click.UsageError("--file goes with --dry-run; a running lab knows its file.")
    from lab.lifecycle.pipelines import produce_more

    produce_more(settings, [*batch, *(["--rate", str(rate)] if rate else [])], TerminalProgress())
    return 0


@click.command()
@click.argument("pipelines", nargs=-1, required=True, metavar="PIPELINE...")
def run(pipelines: tuple[str, ...]) -> None:
    """Start streaming pipelines, or run batch ones."""
    from lab.lifecycle.pipelines import run_pipelines

    run_pipelines(read_settings(), pipelines, TerminalProgress())


@click.command()
@click.argument("pipelines", nargs=-1, required=True, metavar="PIPELINE...")
def stop(pipelines: tuple[str, ...]) -> None:
    """Stop streaming pipelines. They resume where they left off."""
    from lab.lifecycle.pipelines import stop_pipelines

    stop_pipelines(read_settings(), pipelines, TerminalProgress())
