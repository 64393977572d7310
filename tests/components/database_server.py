"""One source database, started without a lab."""

from contextlib import contextmanager
from types import SimpleNamespace

from lab.artifacts.fetching import fetch
from lab.components import COMPONENTS
from lab.components.database.component import SERVER
from lab.core.progress import Progress
from lab.core.waiting import wait_for
from lab.definition.settings import read_settings
from lab.runtimes.native.runtime import NativeRuntime
from lab.runtimes.ports import assign_ports
from lab.runtimes.stack import Stack, all_recipes


@contextmanager
def running_database(home):
    ports = assign_ports(SERVER.ports, {}, ())
    stack = Stack(COMPONENTS, {"database": (SERVER,)}, recipes=all_recipes(COMPONENTS))
    runtime = NativeRuntime(home, read_settings().cache, stack, ports)
    fetch(runtime.cache, SERVER.artifacts, Progress())

    def start():
        runtime.start(SERVER.name)
        wait_for("the database", lambda: SERVER.probe.ask(ports["database"]), timeout_s=60)

    try:
        start()
        endpoints = stack.endpoints(lambda name: "127.0.0.1", ports.get, from_container=False)
        yield SimpleNamespace(endpoints=endpoints, runtime=runtime, start=start)
    finally:
        runtime.stop([SERVER.name])
        runtime.purge()
