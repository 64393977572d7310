"""`lab record`, `lab replay`, `lab drill` and `lab prove`."""

import math
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from lab.cli.options import file_option
from lab.cli.output import json_option, print_json, say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import Settings, read_settings

_DEFAULT_SPEED = 5
_SLOWEST_SPEED = 0.01


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
def record(file: Path) -> None:
    """Save the journal and the contract, for `lab replay`."""
    from lab.experiments import recording
    from lab.lineage.wording import count

    say(f"Saved {count(len(recording.record(file).events), 'event')} in {file}.")


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--speed", type=float, metavar="X", help=f"X times as fast as recorded ({_DEFAULT_SPEED}).")
@click.option("--step", is_flag=True, help="Wait for Enter before each event that says something new.")
@click.option(
    "--lineage",
    type=click.Choice(["auto", "marquez", "journal"]),
    default="auto",
    help="journal needs no Java, Docker or download. auto takes Marquez unless its jar is not served.",
)
@click.option(
    "--runtime",
    type=click.Choice(["native", "compose"]),
    default="native",
    help="compose adds Marquez's web UI.",
)
@json_option
def replay(
    file: Path | None, speed: float | None, step: bool, lineage: Any, runtime: Any, as_json: bool
) -> int:
    """Play a recording into the live page and Marquez, with no engine.

    Without FILE it plays a run of the demo. The other commands then read the replay, until `lab down`.
    """
    if step and speed is not None:
        raise click.UsageError("--speed and --step exclude each other.")
    if speed is not None and not speed >= _SLOWEST_SPEED:
        raise click.BadParameter(f"give a number of {_SLOWEST_SPEED} or more.", param_hint="--speed")
    progress = TerminalProgress()
    from lab.experiments.recording import SHIPPED, read_recording
    from lab.experiments.replay import Replay
    from lab.lifecycle.choices import Wishes
    from lab.report.text import graph_text, printable, verdict_text

    playing = Replay(read_settings(), read_recording(file or SHIPPED), progress)
    playing.start(Wishes(runtime, lineage))
    progress.say(f"The page is at {playing.state.urls['journal']}")
    if step:
        playing.play(math.inf, lambda news: _await_enter(printable(news)))
    else:
        playing.play(speed or _DEFAULT_SPEED, lambda news: progress.say(printable(news)))
    outcome = playing.verify()
    if as_json:
        print_json(outcome.verdict.as_json())
    else:
        from lab.cli.looking import addresses_text

        parts = [graph_text(outcome.graph), verdict_text(outcome.verdict), addresses_text(playing.state)]
        click.echo("\n" + "\n\n".join(parts))
    return 0 if outcome.verdict.ok else 1


def _await_enter(news: str) -> None:
    """At the end of the input, the rest is played at once."""
    click.echo(f"Enter plays  {news} ", err=True, nl=False)
    if not (sys.stdin and sys.stdin.buffer.readline() and sys.stdin.isatty()):
        say("")


@click.command()
@click.argument("name", required=False)
@click.option("--undo", is_flag=True, help="Restore the jobs, run them again and verify.")
def drill(name: str | None, undo: bool) -> int:
    """Break the running lab on purpose. Without NAME, list the drills."""
    progress = TerminalProgress()
    from lab.experiments import drills
    from lab.report.text import aligned, joined, verdict_text

    settings = read_settings()
    if undo:
        verdict = drills.undo_drill(settings, name, progress).verdict
        click.echo("\n" + verdict_text(verdict))
        return 0 if verdict.ok else 1
    if name is None:
        rows: list[tuple[str, ...]] = [
            (key, each.about) for key, each in drills.declared_drills(settings).items()
        ]
        click.echo(joined(aligned(rows)) if rows else "The lab file declares no drills.")
        return 0
    started = drills.start_drill(settings, name, progress)
    rows = [(_filled(command, settings), shows) for command, shows in started.look.items()]
    rows.append(("lab drill --undo", "puts everything right"))
    click.echo(
        joined(["", f"{name}: {started.about}".strip(": "), "", *(f"  {row}" for row in aligned(rows))])
    )
    return 0


def _filled(command: str, settings: Settings) -> str:
    from lab.experiments.drills import graph_before

    path = graph_before(settings)
    shown = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
    return command.replace("{before}", shlex.quote(shown))


@click.command()
@file_option
@click.option(
    "--runtime",
    type=click.Choice(["native", "compose"]),
    help="Where the scratch lab runs. Default: the lab's own runtime, else as `lab up` would choose.",
)
@json_option
def prove(file: Path | None, runtime: Any, as_json: bool) -> int:
    """Test column lineage by changing one input column at a time.

    The real pipelines run in a scratch lab, once for each column and twice unchanged. That takes minutes.
    """
    progress = TerminalProgress()
    import msgspec

    from lab.experiments.proving.proving import prove_lab
    from lab.report.matrix import proof_text

    proof, graph = prove_lab(read_settings(), file, runtime, progress)
    if as_json:
        print_json(msgspec.to_builtins(proof))
    else:
        click.echo("\n" + proof_text(proof, graph))
    return 0 if proof.ok else 1
