"""This module defines `lab drill`."""

import os
import shlex
from pathlib import Path

import click

from lab.cli.progress import TerminalProgress
from lab.definition.settings import Settings, read_settings
from lab.experiments import drills
from lab.experiments.drills import graph_before
from lab.report.lines import aligned, joined
from lab.report.text import verdict_text


@click.command()
@click.argument("name", required=False)
@click.option("--undo", is_flag=True, help="Restore the jobs, run them again and verify.")
def drill(name: str | None, undo: bool) -> int:
    """Break the running lab on purpose. Without NAME, list the drills."""
    progress = TerminalProgress()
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
    path = graph_before(settings)
    shown = os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
    return command.replace("{before}", shlex.quote(shown))
