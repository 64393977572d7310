"""Every command prints its results on standard output, and everything else on standard error."""

import json
import shlex
from collections.abc import Mapping

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def json_text(document: Mapping[str, object]) -> str:
    return json.dumps({"version": 1, **document}, indent=2, ensure_ascii=False)


def print_json(document: Mapping[str, object]) -> None:
    click.echo(json_text(document))


def shell_exports(variables: Mapping[str, str]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def say(message: str) -> None:
    click.echo(message, err=True)


def warn(message: str) -> None:
    click.echo(f"{click.style('warning:', fg='yellow')} {message}", err=True)
