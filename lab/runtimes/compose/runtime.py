"""This runtime drives a compose project."""

import os
import re
import subprocess
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.pins import pins
from lab.artifacts.platforms import LINUX_X86_64
from lab.core.progress import Progress
from lab.core.server import WARM_UP_FOLDER, Client, Launch, Site
from lab.definition.settings import Settings
from lab.runtimes.compose import engine, image
from lab.runtimes.compose.clients import Clients, needs_copy
from lab.runtimes.compose.project import Project
from lab.runtimes.logs import read_tail, trim_logs
from lab.runtimes.runtime import Conversion, Instance
from lab.runtimes.stack import Stack

# Asking the engine costs two processes, and a starting lab asks from a dozen threads.
_FRESH_FOR_S = 1.0
_STOP_GRACE_S = 10


class ComposeRuntime:
    def __init__(self, settings: Settings, lab_id: str, stack: Stack, ports: Mapping[str, int]) -> None:
        self.cache = Cache(settings.cache, stack.recipes, LINUX_X86_64, image.INSTALL_ROOT)
        self._home, self._stack = settings.home, stack
        base = settings.base_image or pins().images["base"]
        self._image = image.Image(self.cache, base, stack.artifacts, stack.volumes)
        self._project = Project(f"lab-{lab_id}", settings.home / "compose", stack, ports, self.cache)
        self._clients = Clients(settings.home, self._project)
        self._asking, self._creating = threading.Lock(), threading.Lock()
        self._seen: tuple[float, dict[str, engine.Container]] | None = None
        self._created = self._closed = False

    @cached_property
    def _tag(self) -> str:
        return self._image.tag

    def _change(self, *arguments: str) -> None:
        """Run a Docker command after which what was seen of the containers no longer holds."""
        try:
            engine.docker(*arguments, timeout_s=600)
        finally:
            with self._asking:
                self._seen = None

    def prepare(self, progress: Progress) -> None:
        trim_logs(self._home / "logs")
        self._image.build(progress)
        self.cache.folder(WARM_UP_FOLDER).mkdir(exist_ok=True)

    def render(self, folder: Path) -> None:
        """Write a project that needs nothing but Docker."""
        self._image.write_context(folder / "image")
        replace(self._project, folder=folder, cache=None).write(f"{self._tag}-rendered")

    def start(self, name: str) -> None:
        with self._creating:
            if not self._created:
                # Compose fills the secrets in from the environment, and replaces what has changed.
                os.environ.update(self._project.write(self._tag))
                project = ("--file", str(self._project.file), "--project-name", self._project.name)
                self._change("compose", *project, "create", "--no-build")
                self._created = True
        container = self._containers()[name]
        if container.state.status != "running" and not self._closed:
            self._change("start", container.name)

    def instances(self) -> dict[str, Instance]:
        return {
            name: Instance(
                each.state.status == "running",
                each.state.started_at,
                container=each.name.lstrip("/"),
                exit_reason=engine.exit_reason(each),
                started_s=_seconds(each.state.started_at),
            )
            for name, each in self._containers().items()
            if each.state.status != "created"
        }

    def stop(self, names: Collection[str]) -> None:
        """Containers are removed too, so that one that has exited is always one that died."""
        stopping = {name: each.name for name, each in self._containers().items() if name in names}
        if not stopping:
            return
        try:
            engine.docker("stop", "-t", str(_STOP_GRACE_S), *stopping.values())
            # A home that is gone is not made again for the sake of its logs.
            for name, container in stopping.items() if self._project.file.exists() else ():
                self._log(name).parent.mkdir(exist_ok=True)
                with self._log(name).open("a") as saved:
                    saved.write(_container_log(container))
            engine.docker("rm", "--force", *stopping.values())
        finally:
            self._seen, self._created = None, False

    def wipe(self, name: str) -> None:
        self._change("volume", "rm", f"{self._project.name}_{name}")

    def purge(self) -> None:
        """Go by the project's label, since the compose file may be gone or name unset secrets."""
        label = f"com.docker.compose.project={self._project.name}"
        if ids := engine.container_ids(label):
            engine.docker("rm", "--force", *ids)
        for kind in ("network", "volume"):
            if ids := engine.docker(kind, "ls", "--quiet", "--filter", f"label={label}").split():
                engine.docker(kind, "rm", *ids)

    def config_folder(self, name: str) -> Path:
        return self._project.config_folder(name)

    def log(self, name: str) -> str:
        container = self._containers().get(name)
        return read_tail(self._log(name)) + (_container_log(container.name) if container else "")

    def run_client(self, client: Client, log: Path) -> int:
        return self._clients.run(client, self._tag, log)

    def start_client(self, client: Client, log: Path) -> object:
        return self._clients.start(client, self._tag, log)

    def client_site(self, name: str) -> Site:
        return self._clients.site()

    def surroundings(self, launch: Launch) -> object | None:
        return None if any(map(needs_copy, launch.host_paths)) else self._tag

    def live_clients(self) -> list[str]:
        return self._clients.alive()

    def explain_end(self, client: Client, log: Path) -> None:
        self._clients.explain_end(client, log)

    def stop_client(self, name: str) -> None:
        self._clients.stop_one(name)

    def stop_clients(self, keep: Collection[str] = ()) -> None:
        self._clients.stop(keep)

    def close(self) -> None:
        self._closed = True
        self._clients.close()

    def find_files(self, volume: str, pattern: str) -> list[str]:
        return self._find(volume, "-path", f"/{volume}/{pattern}").splitlines()

    def delete_files(self, volume: str, folder: str = "") -> None:
        self._find(volume, "-path", f"/{volume}/{folder}/*" if folder else f"/{volume}/*", "-delete")

    def _find(self, volume: str, *expression: str) -> str:
        containers = self._containers()
        for name, service in self._stack.services.items():
            if volume in service.volumes and name in containers:
                # Other files come and go meanwhile.
                find = ("find", f"/{volume}", "-ignore_readdir_race", *expression)
                return engine.docker("exec", containers[name].name, *find)
        return ""

    def _containers(self) -> dict[str, engine.Container]:
        with self._asking:
            seen = self._seen
            if seen is None or time.monotonic() - seen[0] > _FRESH_FOR_S:
                found = engine.containers(self._project.name)
                seen = self._seen = time.monotonic(), found
            return seen[1]

    def _log(self, name: str) -> Path:
        return self._home / "logs" / f"{name}.log"

    def convert_file(self, command: Conversion, source: Path, target: Path) -> None:
        words = command(
            replace(self._project, published=defaultdict(int)).site(), "/tmp/source", "/tmp/target"
        )
        name = f"lineage-lab-tool-{uuid.uuid4().hex[:10]}"
        options = (
            "--name",
            name,
            "--network=none",
            # The least, since it may run beside a lab.
            "--cpu-shares=2",
            "--platform=linux/amd64",
            f"--volume={source}:/tmp/source:ro",
        )
        source.chmod(0o644)
        try:
            engine.docker("run", *options, self._tag, *words, timeout_s=1800)
            engine.docker("cp", f"{name}:/tmp/target", str(target))
        finally:
            engine.docker("rm", "--force", name)


def labs_started_in(home: Path) -> set[str]:
    """Return the ids of the labs that have containers from this home, by the labels that compose sets."""
    label = f"label=com.docker.compose.project.working_dir={home / 'compose'}"
    project = '{{.Label "com.docker.compose.project"}}'
    names = engine.docker("ps", "--all", "--filter", label, "--format", project, timeout_s=8).split()
    return {found[1] for name in names if (found := re.fullmatch("lab-([0-9a-f]{10})", name))}


def _seconds(moment: str) -> float:
    """The engine gives times in UTC, with more decimals than Python reads."""
    return datetime.fromisoformat(f"{moment[:19]}+00:00").timestamp() if moment else 0


def _container_log(container: str) -> str:
    """Return a container's two output streams, in the order that they were written."""
    command = ["docker", "logs", "--tail", "5000", container]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=60)
    return result.stdout.decode("utf-8", "replace")
