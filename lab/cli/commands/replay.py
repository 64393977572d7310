"""This module defines `lab replay`."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from lab.cli.addresses import addresses_text
from lab.cli.output import json_option, print_json, say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.experiments.recording import SHIPPED, read_recording
from lab.experiments.replay import Replay
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.home import LineageMode
from lab.report.lines import printable
from lab.report.text import graph_text, verdict_text

_DEFAULT_SPEED = 5
_SLOWEST_SPEED = 0.01


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--speed", type=float, metavar="X", help=f"X times as fast as recorded ({_DEFAULT_SPEED}).")
@click.option("--step", is_flag=True, help="Wait for Enter before each change of the page's picture.")
@click.option(
    "--contract",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Check this, and not the recording's own.",
)
@click.option(
    "--lineage",
    type=click.Choice(["auto", *get_args(LineageMode)]),
    default="auto",
    help="journal needs no Java, Docker or download. auto takes Marquez unless its jar is not served.",
)
@click.option(
    "--runtime",
    type=click.Choice(["native", "compose"]),
    default="native",
    help="Local processes or containers.",
)
@json_option
def replay(
    file: Path | None,
    speed: float | None,
    step: bool,
    contract: Path | None,
    lineage: Any,
    runtime: Any,
    as_json: bool,
) -> int:
    """Play a recording into the live page and Marquez, with no engine.

    Without FILE it plays a run of the demo. The other commands then read the replay, until `lab down`.
    """
    if step and speed is not None:
        raise click.UsageError("--speed and --step exclude each other.")
    if speed is not None and not speed >= _SLOWEST_SPEED:
        raise click.BadParameter(f"give a number of {_SLOWEST_SPEED} or more.", param_hint="--speed")
    progress = TerminalProgress()
    player = Replay(read_settings(), read_recording(file or SHIPPED), progress, contract)
    with progress.heartbeat():
        player.start(StartOptions(runtime, lineage))
    progress.say(f"The page is at {player.state.urls['journal']}")
    if step:
        player.step(lambda summary: _await_enter(printable(summary)))
    else:
        player.play(speed or _DEFAULT_SPEED, lambda summary: progress.say(printable(summary)))
    with progress.heartbeat():
        outcome = player.verify()
    if as_json:
        print_json(outcome.verdict.as_json())
    else:
        parts = [graph_text(outcome.graph), verdict_text(outcome.verdict), addresses_text(player.state)]
        click.echo("\n" + "\n\n".join(parts))
    return 0 if outcome.verdict.ok else 1


def _await_enter(summary: str) -> bool:
    """Wait for Enter, and return False if the input has ended instead."""
    click.echo(f"Enter plays  {summary} ", err=True, nl=False)
    entered = bool(sys.stdin and sys.stdin.buffer.readline())
    if not (entered and sys.stdin.isatty()):
        say("")
    return entered
