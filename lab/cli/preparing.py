"""The commands that get a machine ready for a lab."""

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
def fetch(wishes: "Wishes") -> None:
    """Download everything that the lab needs, and start nothing."""
    from lab.lifecycle.doctor import fetch_ahead

    settings = read_settings()
    fetch_ahead(settings, wishes, TerminalProgress())
    say(f"Everything is in {settings.cache}.")
