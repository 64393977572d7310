"""This module writes a stack as the files of a compose project."""

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

import lab
from lab.artifacts.cache import Cache
from lab.artifacts.pins import digest_of
from lab.artifacts.recipes import content_digest
from lab.core.files import open_to_all, write_atomically
from lab.core.server import WARM_UP_FOLDER, Launch, Service, Site
from lab.resources import EMITTERS
from lab.runtimes.compose.image import INSTALL_ROOT, USER
from lab.runtimes.runtime import launch_digest
from lab.runtimes.stack import Stack
from lab.runtimes.templates import render

CONFIG = "/etc/lab"
CODE = "/opt/lab-code"
WARM_UPS = "/opt/lab-archives"
# The journal reads the contract with PyYAML, which runs without its compiled part. Put into the journal's
# lock, it would make every earlier export of the cache unfit.
_PACKAGES = (
    Path(lab.__file__).parent,
    EMITTERS / "lineage_emitters",
    EMITTERS / "lineage_seeds",
    Path(yaml.__file__).parent,
)


@dataclass(frozen=True)
class _Container:
    name: str
    image: str
    own_image: bool
    builds: bool
    optional: bool
    memory_mib: int
    stop_signal: str
    digest: str
    environment: Mapping[str, str]
    ports: list[tuple[int, int]]
    volumes: list[tuple[str, str]]
    mounts: list[tuple[str, str]]
    health: tuple[str, ...]
    needs: tuple[str, ...]


@dataclass(frozen=True)
class Project:
    """This class writes the files of a compose project.

    Without a `cache` it builds its own image and stands alone.
    """

    name: str
    folder: Path
    stack: Stack
    published: Mapping[str, int]
    cache: Cache | None

    @property
    def file(self) -> Path:
        return self.folder / "compose.yaml"

    def config_folder(self, name: str) -> Path:
        return self.folder / "config" / name

    def site(self, data: str = "/data") -> Site:
        stack = self.stack

        return Site(
            in_container=True,
            config=CONFIG,
            data=data,
            endpoints=stack.endpoints(str, stack.ports.__getitem__, from_container=True),
            host=str,
            port=stack.ports.__getitem__,
            published_port=self.published.__getitem__,
            artifact=lambda name: f"{INSTALL_ROOT}/{name}",
            volume=lambda name: f"/{name}",
            cache=self.cache,
            warm_ups=WARM_UPS,
            services=stack.services,
            outside=frozenset(stack.outside),
            lab_code=CODE,
            emitters_code=CODE,
            workers=stack.workers,
            long_run=stack.long_run,
        )

    def environment(self, launch: Launch) -> dict[str, str]:
        # Docker hands the user's proxy to every container, and the lab's own traffic must not take it.
        direct = ",".join(["127.0.0.1", "localhost", *self.stack.services])
        common = {"LANG": "C.UTF-8", "HOME": "/tmp", "MALLOC_ARENA_MAX": "2", "PYTHONUNBUFFERED": "1"}
        return common | {"NO_PROXY": direct, "no_proxy": direct} | dict(launch.environment)

    def shared_mounts(self, code: str) -> list[tuple[str, str]]:
        warm_ups = self.cache.folder(WARM_UP_FOLDER) if self.cache else None
        return [(code, CODE), *([(str(warm_ups), WARM_UPS)] if warm_ups and warm_ups.exists() else [])]

    def write(self, image: str) -> dict[str, str]:
        """Write the files, and return the secrets, which they name but do not hold."""
        code = self._write_code()
        containers = [self._container(service, image, code) for service in self.stack.services.values()]
        secrets = {
            name: value
            for each in containers
            for name, value in each.environment.items()
            if name in self.stack.secret_variables and value
        }
        volumes = sorted({volume for each in containers for volume, _ in each.volumes})
        values = {"containers": containers, "volumes": volumes, "secrets": sorted(secrets)}
        write_atomically(self.file, render("compose/compose.yaml", project=self.name, user=USER, **values))
        return secrets

    def _write_code(self) -> str:
        """Copy our own Python to be mounted, since it changes with each upgrade. Return its digest."""
        digest = digest_of([content_digest(package) for package in _PACKAGES])
        code, mark = self.folder / "code", self.folder / "code" / ".digest"
        if not mark.exists() or mark.read_text() != digest:
            for package in _PACKAGES:
                shutil.rmtree(code / package.name, ignore_errors=True)
                shutil.copytree(
                    package, code / package.name, ignore=shutil.ignore_patterns("_bundled", "*.so")
                )
            open_to_all(code)
            mark.write_text(digest)
        return digest

    def _container(self, service: Service, image: str, code: str) -> _Container:
        launch = service.launch(self.site())
        self._write_config(service.name, launch)
        probe = service.probe
        probed = next(name for name, each in self.stack.services.items() if probe.port in each.ports)
        host = "127.0.0.1" if probed == service.name else probed
        shared = [(name, f"/{name}") for name in service.volumes]
        own_image = service.image is None
        return _Container(
            name=service.name,
            image=service.image() if service.image else image,
            own_image=own_image,
            # One build serves them all, and every lab has a journal.
            builds=self.cache is None and service.name == "journal",
            optional=self.cache is None and not own_image,
            memory_mib=service.memory_limit_mib,
            stop_signal=service.stop_signal,
            digest=digest_of(launch_digest(launch), code if service.runs_lab_code else ""),
            environment=self.environment(launch),
            ports=[
                (self.published[name], port)
                for name, port in service.ports.items()
                if name not in service.inner_ports
            ],
            volumes=[(service.name, "/data"), *shared] if own_image else [],
            mounts=[
                (f"./config/{service.name}", CONFIG),
                *self.shared_mounts("./code"),
                *((str(path), str(path)) for path in launch.host_paths),
            ],
            health=launch.health_check or ("bash", "-c", probe.shell(host, self.stack.ports[probe.port])),
            needs=service.needs,
        )

    def _write_config(self, name: str, launch: Launch) -> None:
        if not launch.command:
            return
        script = render(
            "compose/start.sh",
            setup=list(map(shlex.quote, launch.setup)),
            leftovers=list(map(shlex.quote, launch.leftovers)),
            command=list(map(shlex.quote, launch.command)),
        )
        copies = {file: source.read_bytes() for file, source in launch.copies.items()}
        folder = self.config_folder(name)
        for file, content in {**launch.files, **copies, "start.sh": script}.items():
            write_atomically(folder / file, content)
        open_to_all(folder)
