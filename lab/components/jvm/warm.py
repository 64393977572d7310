"""Run a client whose JVM can stay warm. Most of a small job's time goes into loading and compiling it."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from lab.core.engine import Context
from lab.core.server import Client, Launch, Site

_HOST = "warm_host.py"


def run_jvm_client(context: Context, client: Client, main_class: str, *, warm: bool) -> int:
    """The engine decides on `warm`, since it knows what a job could leave behind in the JVM."""
    log = context.log(client.name)
    if not warm or not context.warm_clients:
        return context.runtime.run_client(client, log)

    def hosting(site: Site, cold: Launch, request: Path) -> tuple[Launch, tuple[str, ...]]:
        end = cold.command.index(main_class)
        host = (f"{site.artifact('python')}/bin/python", "-u", f"{site.config}/{_HOST}")
        # A container that is started again may get another address.
        names = ("-Dsun.net.inetaddr.ttl=0", "-Dsun.net.inetaddr.negative.ttl=0")
        java = (*cold.command[:end], *names, "-XX:-ShrinkHeapInSteps")
        launch = replace(
            cold,
            command=(*host, str(request), site.data, main_class, *java),
            files={**cold.files, _HOST: (files(__package__) / _HOST).read_bytes()},
        )
        return launch, cold.command[end + 1 :]

    return context.warm_clients.run(client, log, hosting)
