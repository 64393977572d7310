"""This module defines `lab doctor`."""

import click
import msgspec

from lab.cli.options import start_options
from lab.cli.output import json_option, print_json
from lab.definition.settings import read_settings
from lab.lifecycle.bug_report import bug_report
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.doctor import doctor as examine

_MARKS = {"passed": "ok  ", "failed": "FAIL", "skipped": "note"}


@click.command()
@start_options
@click.option("--report", is_flag=True, help="Print what a bug report needs, without secrets.")
@json_option
def doctor(options: StartOptions, report: bool, as_json: bool) -> int:
    """Check that the lab can run here, and whether it can offline."""
    if report:
        text, ok = bug_report(read_settings(), options)
        if as_json:
            print_json({"ok": ok, "report": text})
        else:
            click.echo(text)
        return 0 if ok else 3
    checks = examine(read_settings(), options)
    ok = all(check.status != "failed" for check in checks)
    if as_json:
        print_json({"ok": ok, "checks": msgspec.to_builtins(checks)})
    else:
        click.echo("\n".join(f"{_MARKS[check.status]}  {check.name:10}  {check.detail}" for check in checks))
    return 0 if ok else 3
