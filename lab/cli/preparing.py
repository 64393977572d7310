"""The commands that get a machine ready for a lab."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lab.cli.options import wish_options
from lab.cli.output import json_option, print_json, say
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings

if TYPE_CHECKING:
    from lab.lifecycle.choices import Wishes

_MARKS = {"passed": "ok  ", "failed": "FAIL", "skipped": "note"}


@click.command()
@wish_options
@json_option
def doctor(wishes: "Wishes", as_json: bool) -> int:
    """Check that the lab can run here, and whether it can offline."""
    import msgspec

    from lab.lifecycle.doctor import doctor as examine

    checks = examine(read_settings(), wishes)
    ok = all(check.status != "failed" for check in checks)
    if as_json:
        print_json({"ok": ok, "checks": msgspec.to_builtins(checks)})
    else:
        click.echo("\n".join(f"{_MARKS[check.status]}  {check.name:10}  {check.detail}" for check in checks))
    return 0 if ok else 3


@click.command()
@wish_options
@click.option(
    "--export",
    "target",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the downloads to this file, for machines without a network.",
)
@click.option(
    "--import",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the downloads from an exported file, and use no network.",
)
def fetch(wishes: "Wishes", target: Path | None, source: Path | None) -> None:
    """Download everything that the lab needs, and start nothing."""
    from lab.lifecycle.doctor import export_cache, fetch_ahead, import_cache

    if target and source:
        raise click.UsageError("--export and --import exclude each other.")
    settings, progress = read_settings(), TerminalProgress()
    if target:
        export_cache(settings, wishes, target, progress)
        size = f"{target.stat().st_size // 1_000_000:,} MB"
        say(f"Wrote {target} ({size}). Take it in elsewhere with `lab fetch --import`.")
        return
    if source:
        import_cache(settings, wishes, source, progress)
    else:
        fetch_ahead(settings, wishes, progress)
    say(f"Everything is in {settings.cache}.")
