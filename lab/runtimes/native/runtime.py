"""This runtime starts each server as a process of this machine."""

import os
import shutil
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

import lab
from lab.artifacts.cache import Cache
from lab.artifacts.platforms import host_platform
from lab.core.errors import ServiceError
from lab.core.files import delete_all_but, open_to_all, write_atomically
from lab.core.programs import last_lines, run_program
from lab.core.progress import Progress
from lab.core.server import WARM_UP_FOLDER, Client, Launch, Service, Site
from lab.resources import EMITTERS
from lab.runtimes.environment import inherited_environment
from lab.runtimes.logs import read_tail
from lab.runtimes.native import unprivileged
from lab.runtimes.processes import Processes, is_alive
from lab.runtimes.runtime import Conversion, Instance, launch_digest
from lab.runtimes.stack import Stack

_STOP_GRACE_S = 10
_SET_UP_MARK = ".set-up"
# A shell and make set these anew for each command.
_SHELLS_OWN = (
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MFLAGS",
    "MAKE_TERMOUT",
    "MAKE_TERMERR",
)


class NativeRuntime:
    """This runtime runs servers as local processes.

    It needs `stack` to start them, but only the home to stop them.
    """

    def __init__(self, home: Path, cache_root: Path, stack: Stack, ports: Mapping[str, int]) -> None:
        self._home = home
        self._stack = stack
        self._ports = ports
        self._servers = Processes(home / "run" / "servers")
        self._clients = Processes(home / "run" / "clients")
        self.cache = Cache(cache_root, stack.recipes, host_platform())

    def prepare(self, progress: Progress) -> None:
        """Fetched artifacts run as they are."""

    def convert_file(self, command: Conversion, source: Path, target: Path) -> None:
        words = command(self._site(self._home, {}), str(source), str(target))
        run_program(words, environment=self._inherited(), timeout_s=600)

    def start(self, name: str) -> None:
        service = self._stack.services[name]
        account = unprivileged.account(name) if service.refuses_root else None
        folder = unprivileged.linked_folder(self._folder(name)) if account else self._folder(name)
        site = self._site(folder, self._own_copies(service, folder) if account else {})
        launch = service.launch(site)
        digest = launch_digest(launch)
        running = self._servers.records().get(name)
        if running and is_alive(running) and running.launch_digest == digest:
            return
        self.stop([name])
        data = Path(site.data)
        needs_setup = bool(launch.setup) and not (data / _SET_UP_MARK).exists()
        if needs_setup:
            shutil.rmtree(data, ignore_errors=True)
        for leftover in launch.leftovers:
            (data / leftover).unlink(missing_ok=True)
        _lay_out(site, launch, mode=0o644)
        if account:
            open_to_all(Path(site.config))
            os.chown(data, *account)
        environment, log = self._inherited() | dict(launch.environment), self._log(name)
        if needs_setup:
            # As a client, so that it is ended with the command and is not taken for the server.
            setup = self._clients.spawn(
                name, launch.setup, environment=environment, folder=data, log=log, account=account
            )
            if setup.wait() != 0:
                raise ServiceError(f"{name} could not set up its data:\n{last_lines(read_tail(log))}")
            (data / _SET_UP_MARK).touch()
        self._servers.spawn(
            name,
            launch.command,
            environment=environment,
            folder=data,
            log=log,
            stop_signal=service.stop_signal,
            launch_digest=digest,
            account=account,
        )

    def instances(self) -> dict[str, Instance]:
        return {
            name: Instance(
                is_alive(record), incarnation=record.token, pid=record.pid, started_s=record.started_s
            )
            for name, record in self._servers.records().items()
        }

    def stop(self, names: Collection[str]) -> None:
        self._servers.stop(names, grace_s=_STOP_GRACE_S)
        for name in names:
            # A killed server may leave gigabytes here.
            shutil.rmtree(self._folder(name) / "data" / "tmp", ignore_errors=True)

    def wipe(self, name: str) -> None:
        shutil.rmtree(self._folder(name) / "data", ignore_errors=True)

    def purge(self) -> None:
        for folder in (self._home / "servers").glob("*"):
            if folder.is_symlink():
                unprivileged.remove_linked_folder(folder)

    def config_folder(self, name: str) -> Path:
        return self._folder(name) / "config"

    def log(self, name: str) -> str:
        return read_tail(self._log(name))

    def run_client(self, client: Client, log: Path) -> int:
        self.stop_client(client.name)
        try:
            return self.start_client(client, log).wait()
        finally:
            self.stop_client(client.name)

    def start_client(self, client: Client, log: Path) -> subprocess.Popen[bytes]:
        site = self.client_site(client.name)
        launch = client.launch(site)
        _lay_out(site, launch, mode=0o600)
        environment, folder = self._inherited() | dict(launch.environment), launch.folder or Path(site.data)
        return self._clients.spawn(
            client.name, launch.command, environment=environment, folder=folder, log=log
        )

    def client_site(self, name: str) -> Site:
        return self._site(self._home / "clients" / name, {})

    def surroundings(self, launch: Launch) -> object:
        return sorted(each for each in self._inherited().items() if each[0] not in _SHELLS_OWN)

    def live_clients(self) -> list[str]:
        return self._clients.alive()

    def explain_end(self, client: Client, log: Path) -> None:
        """A process has no limits but the machine's."""

    def stop_client(self, name: str) -> None:
        self._clients.stop([name], grace_s=0)
        shutil.rmtree(self._home / "clients" / name, ignore_errors=True)

    def stop_clients(self, keep: Collection[str] = ()) -> None:
        self._clients.stop(self._clients.records().keys() - keep, grace_s=2)
        delete_all_but(self._home / "clients", keep)

    def close(self) -> None:
        self._servers.close()
        self._clients.close()

    def find_files(self, volume: str, pattern: str) -> list[str]:
        return [str(path) for path in (self._home / volume).glob(pattern)]

    def delete_files(self, volume: str, folder: str = "") -> None:
        shutil.rmtree(self._home / volume / folder, ignore_errors=True)

    def _inherited(self) -> dict[str, str]:
        return inherited_environment(self._stack.components)

    def _folder(self, name: str) -> Path:
        return self._home / "servers" / name

    def _log(self, name: str) -> Path:
        return self._home / "logs" / f"{name}.log"

    def _own_copies(self, service: Service, folder: Path) -> dict[str, Path]:
        """Install the service's programs again where its user can read them."""
        from lab.artifacts.fetching import Fetcher

        copies = {name: folder / self.cache.path(name).name for name in service.artifacts}
        for name, copy in copies.items():
            if not copy.exists():
                partial = folder / "installing"
                shutil.rmtree(partial, ignore_errors=True)
                Fetcher(self.cache, Progress()).install_program(name, partial, str(copy))
                open_to_all(partial)
                partial.rename(copy)
        return copies

    def _site(self, folder: Path, own_copies: Mapping[str, Path]) -> Site:
        stack = self._stack

        def port(name: str) -> int:
            # `lab fetch` prepares a lab that has no ports yet.
            return self._ports.get(name, 0)

        def loopback(service: str) -> str:
            return "127.0.0.1"

        return Site(
            in_container=False,
            config=str(folder / "config"),
            data=str(folder / "data"),
            endpoints=stack.endpoints(loopback, port, from_container=False),
            host=loopback,
            port=port,
            published_port=port,
            artifact=lambda name: str(own_copies.get(name) or self.cache.path(name)),
            volume=lambda name: str(self._home / name),
            cache=self.cache,
            warm_ups=str(self.cache.folder(WARM_UP_FOLDER)),
            services=stack.services,
            outside=frozenset(stack.outside),
            lab_code=str(Path(lab.__file__).parent.parent),
            emitters_code=str(EMITTERS),
            workers=stack.workers,
            long_run=stack.long_run,
        )


def _lay_out(site: Site, launch: Launch, *, mode: int) -> None:
    (Path(site.data) / "tmp").mkdir(parents=True, exist_ok=True)
    for name, content in launch.files.items():
        write_atomically(Path(site.config) / name, content, mode)
