"""A pipeline's client runs in a container on the lab's network."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from lab.core.errors import ServiceError
from lab.core.files import delete_all_but, open_to_all, write_atomically
from lab.core.server import Client, Site
from lab.runtimes.compose import engine
from lab.runtimes.compose.image import USER_ID
from lab.runtimes.compose.project import CONFIG, Project
from lab.runtimes.processes import Processes
from lab.runtimes.runtime import requests_folder

_KILLED = 137


class Clients:
    def __init__(self, home: Path, project: Project) -> None:
        self._project = project
        self._folder = home / "clients"
        self._label = f"lineage-lab.client-of={project.name}"
        # The `docker run` commands.
        self._processes = Processes(home / "run" / "clients")

    def run(self, client: Client, image: str, log: Path) -> int:
        if client.name in self._processes.records():
            self.stop_one(client.name)
        try:
            exit_code = self.start(client, image, log).wait()
            if exit_code == _KILLED:
                self.explain_end(client, log)
            return exit_code
        finally:
            self.stop_one(client.name)

    def site(self) -> Site:
        return self._project.site(data="/tmp")

    def start(self, client: Client, image: str, log: Path) -> subprocess.Popen[bytes]:
        """It runs as the user, so that it can read and write the user's files; but never as root."""
        project, folder = self._project, self._folder / client.name
        launch = client.launch(self.site())
        user, group = (os.getuid(), os.getgid()) if os.getuid() else (USER_ID, USER_ID)
        # The files may hold secrets. This folder guards them, since a rootless engine's user is not ours.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, content in launch.files.items():
            write_atomically(folder / "config" / name, content)
        write_atomically(folder / "passwd", f"lab:x:{user}:{group}::/tmp:/bin/bash\n")
        open_to_all(folder / "config")
        open_to_all(folder / "passwd")
        own = {
            path: _readable(path, folder / str(number))
            for number, path in enumerate(dict.fromkeys(launch.host_paths))
        }
        if (requests := requests_folder(folder / "config")).exists():
            own[requests_folder(CONFIG)] = requests
        if os.getuid() == 0:
            for path in folder.rglob("*"):
                os.chown(path, user, group, follow_symlinks=False)
        fixed = [(str(folder / "config"), CONFIG), (str(folder / "passwd"), "/etc/passwd")]
        environment = project.environment(launch)
        hidden = project.stack.secret_variables.union(client.secrets)
        secrets = {key: value for key, value in environment.items() if key in hidden}
        name, limit = self._container(client.name), f"{client.memory_limit_mib}m"
        command = [
            *("docker", "run", "--init", "--platform", "linux/amd64", "--pull", "never", "--name", name),
            *("--label", self._label, "--network", f"{project.name}_default", "--user", f"{user}:{group}"),
            *("--memory", limit, "--workdir", str(launch.folder or "/tmp")),
            *(
                f"--volume={source}:{target}:ro"
                for source, target in (*fixed, *project.shared_mounts(str(project.folder / "code")))
            ),
            *(f"--volume={source}:{target}" for target, source in own.items()),
            # A secret's value goes through the environment, where `ps` does not show it.
            *(
                f"--env={key}" if key in secrets else f"--env={key}={value}"
                for key, value in environment.items()
            ),
            image,
            *launch.command,
        ]
        return self._processes.spawn(
            client.name, command, environment=os.environ | secrets, folder=folder, log=log
        )

    def alive(self) -> list[str]:
        return self._processes.alive()

    def explain_end(self, client: Client, log: Path) -> None:
        # It may never have been created.
        with contextlib.suppress(ServiceError):
            killed = engine.docker(
                "inspect", "--format", "{{.State.OOMKilled}}", self._container(client.name)
            )
            if killed.strip() == "true":
                limit = f"{client.memory_limit_mib}m"
                with log.open("a") as stream:
                    stream.write(f"Its container was killed for want of memory (its limit is {limit}).\n")

    def stop_one(self, name: str) -> None:
        self._processes.stop([name], grace_s=0)
        self._remove([self._container(name)])
        shutil.rmtree(self._folder / name, ignore_errors=True)

    def stop(self, keep: Collection[str]) -> None:
        self._processes.stop(self._processes.records().keys() - keep, grace_s=0)
        found = engine.docker("ps", "--all", "--filter", f"label={self._label}", "--format", "{{.Names}}")
        self._remove(sorted(set(found.split()) - set(map(self._container, keep))))
        delete_all_but(self._folder, keep)

    def _container(self, name: str) -> str:
        return f"{self._project.name}-{name}"

    def close(self) -> None:
        self._processes.close()

    @staticmethod
    def _remove(containers: list[str]) -> None:
        if containers:
            # It may never have been created, or another thread is removing it.
            with contextlib.suppress(ServiceError):
                engine.docker("rm", "--force", *containers)


def needs_copy(path: Path) -> bool:
    """Root's private files are closed to the container's user, who gets a copy."""
    return os.getuid() == 0 and not path.stat().st_mode & 0o004


def _readable(path: Path, copy: Path) -> Path:
    if not needs_copy(path):
        return path
    if path.is_file():
        return Path(shutil.copy(path, copy))

    # Hidden folders hold environments and homes, and this very copy may lie in the folder.
    def hidden_or_home(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name.startswith(".") or Path(parent, name) in copy.parents]

    return Path(shutil.copytree(path, copy, symlinks=True, ignore=hidden_or_home))
