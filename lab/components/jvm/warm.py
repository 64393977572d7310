"""Run a client whose JVM can stay warm. Most of a small job's time goes into loading and compiling it."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from lab.core.engine import Context
from lab.core.server import Client, Launch, Site

_HOST = "warm_host.py"


def run_jvm_client(context: Context, client: Client, main_class: str, *, has_own_jars: bool) -> int:
    """A user's class may keep data in a static field, and would carry it from one run into the next."""
    log = context.log(client.name)
    if not context.warm_clients or has_own_jars:
        return context.runtime.run_client(client, log)

    def hosting(site: Site, cold: Launch, request: Path) -> tuple[Launch, tuple[str, ...]]:
        end = cold.command.index(main_class)
        python = f"{site.artifact('python')}/bin/python"
        warm = replace(
            cold,
            command=(python, "-u", f"{site.config}/{_HOST}", str(request), main_class, *cold.command[:end]),
            files={**cold.files, _HOST: (files(__package__) / _HOST).read_bytes()},
        )
        return warm, cold.command[end + 1 :]

    return context.warm_clients.run(client, log, hosting)
