"""The `lab` program imports the one command that was asked for, and turns errors into exit codes."""

import errno
import gc
import importlib
import os
import sys

import click

from lab import __version__
from lab.cli.commands import SUMMARIES
from lab.cli.progress import TerminalProgress
from lab.core.errors import LabError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = getattr(importlib.import_module(f"lab.cli.commands.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="lineage-lab")
@click.pass_context
def cli(context: click.Context) -> None:
    """Run a real data stack, and assert its OpenLineage graph."""
    # These serve, run the user's program or wait for the user, and are rightly silent meanwhile.
    if context.invoked_subcommand not in ("journal", "capture", "replay"):
        context.with_resource(TerminalProgress().heartbeat())


def _fail(cause: str, remedy: str, exit_code: int) -> int:
    click.echo(f"{click.style('error:', fg='red')} {cause}", err=True)
    if remedy:
        click.echo(remedy, err=True)
    return exit_code


def _run() -> int:
    try:
        exit_code = cli.main(prog_name="lab", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        return 2
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return 130
    except LabError as error:
        return _fail(error.cause, error.remedy, error.exit_code)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return _fail(str(error), "Free some disk space, then run the command again.", 3)
        if error.filename is None:
            raise
        return _fail(f"{error.filename}: {error.strerror}", "Check that path and its permissions.", 3)
    return exit_code if isinstance(exit_code, int) else 0


def main() -> None:
    # At Python's default of 700, importing the stores' clients spends a fifth of its time collecting.
    gc.set_threshold(100_000)
    # httpx would load its own command line, and Rich with it, which doubles the time to import it.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # A Windows pipe would otherwise take the system's code page, and fail on names in other scripts.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    exit_code = _run()
    if exit_code == 130:
        # Worker threads may be deep in a download or a wait, and Python would join them.
        sys.stdout.flush()
        os._exit(exit_code)
    # Spares the collection at exit a walk through every object.
    gc.freeze()
    sys.exit(exit_code)
