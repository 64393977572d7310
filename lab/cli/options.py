"""These options are shared by the commands that start or feed a lab."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from lab.lifecycle.choices import StartOptions
from lab.lifecycle.home import LineageMode

Command = Callable[..., Any]
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

file_option = click.option(
    "--file", type=_FILE, help="The lab file. Default: the home's, else ./lab.yaml, else the demo."
)


def start_options(command: Command) -> Command:
    """Add the flags that a home remembers, which reach the command as one argument, `options`."""

    @click.option(
        "--runtime",
        type=click.Choice(["auto", "native", "compose"]),
        default="auto",
        help="Local processes or containers. auto takes compose where a Docker engine answers.",
    )
    @click.option(
        "--lineage",
        type=click.Choice(["auto", *get_args(LineageMode)]),
        default="auto",
        help="Where the graph is checked. auto takes Marquez unless its jar is not served.",
    )
    @click.option(
        "--workers",
        type=click.IntRange(1, 16),
        metavar="N",
        help="How many TaskManagers and sink tasks. Default: 1.",
    )
    @file_option
    @functools.wraps(command)
    def with_options(
        runtime: Any, lineage: Any, workers: int | None, file: Path | None, **others: Any
    ) -> Any:
        return command(options=StartOptions(runtime, lineage, file, workers), **others)

    return with_options


def batch_options(command: Command) -> Command:
    """Add the producer's options, which reach the command as its arguments, `batch`."""

    @click.option(
        "--orders", type=click.IntRange(1), metavar="N", help="How many orders to generate. Default: 1,000."
    )
    @click.option("--seed", type=int, metavar="S", help="The same seed gives the same orders.")
    @click.option("--input", "input_file", type=_FILE, help="Your own orders: CSV, TSV, JSON or JSON Lines.")
    @functools.wraps(command)
    def with_batch(orders: int | None, seed: int | None, input_file: Path | None, **others: Any) -> Any:
        if input_file and orders:
            raise click.UsageError("--orders and --input exclude each other.")
        given = {"--orders": orders, "--seed": seed, "--input": input_file and input_file.resolve()}
        batch = [word for flag, value in given.items() if value is not None for word in (flag, str(value))]
        return command(batch=batch, **others)

    return with_batch
