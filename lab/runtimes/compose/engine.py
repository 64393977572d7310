"""The lab talks to the Docker engine through the `docker` command, which knows the user's contexts."""

import shutil
import socket
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from lab.core.errors import ServiceError
from lab.core.programs import run_program
from lab.core.waiting import retry

_USE_NATIVE = "or use --runtime native, which needs no Docker."
_MIB = 1 << 20
_LOOPBACK = {("tcp", host) for host in ("localhost", "127.0.0.1", "::1")}
_CONTAINER_MARK = Path("/.dockerenv")


class ContainerState(msgspec.Struct, frozen=True, rename="pascal"):
    status: str
    started_at: str
    exit_code: int
    killed_for_memory: bool = msgspec.field(name="OOMKilled")


class Container(msgspec.Struct, frozen=True):
    name: str
    service: str
    state: ContainerState
    memory_limit: int


def docker(
    *arguments: str, timeout_s: float = 120, remedy: str = "Check `docker info`, and the engine's disk."
) -> str:
    return run_program(["docker", *arguments], timeout_s=timeout_s, remedy=remedy)


def engine_memory_mib() -> int:
    """Return the engine's memory, or fail unless an engine answers and has the compose plugin."""
    if shutil.which("docker") is None:
        raise ServiceError("There is no `docker` command.", f"Install Docker, {_USE_NATIVE}")
    try:
        memory, _, system = (
            docker("info", "--format", "{{.MemTotal}} {{.OSType}}", timeout_s=15).strip().partition(" ")
        )
    except ServiceError:
        memory, system = "0", ""
    if not memory.isdigit() or memory == "0":
        raise ServiceError(
            "No Docker engine answers.", f"Start Docker and check `docker info`, {_USE_NATIVE}"
        )
    if system != "linux":
        raise ServiceError(
            f"The Docker engine runs {system} containers.", f"Switch it to Linux ones, {_USE_NATIVE}"
        )
    try:
        docker("compose", "version", timeout_s=15)
    except ServiceError:
        raise ServiceError(
            "Docker has no compose plugin.", f"Install Docker Compose 2 or later, {_USE_NATIVE}"
        ) from None
    return int(memory) // _MIB


def require_engine(needed_mib: int) -> None:
    available_mib = engine_memory_mib()
    if available_mib < needed_mib:
        raise ServiceError(
            f"The Docker engine has {available_mib:,} MiB of memory, and the lab needs about {needed_mib:,}.",
            f"Give it more (Docker Desktop: Settings, Resources), {_USE_NATIVE}",
        )


def describe() -> str:
    engine_memory_mib()
    fields = "{{.ServerVersion}} on {{.OperatingSystem}}, {{.Architecture}}, {{.SecurityOptions}}"
    return docker("info", "--format", fields, timeout_s=15).strip()


def obstacle() -> str | None:
    """Say what would keep an engine that answers from mounting the lab's files or publishing its ports."""
    address = urlsplit(
        docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}", timeout_s=15).strip()
    )
    if address.scheme != "unix" and (address.scheme, address.hostname) not in _LOOPBACK:
        return "The Docker engine is on another machine, which has other files and ports."
    facts = docker("info", "--format", "{{.Name}}\n{{.DockerRootDir}}\n{{.SecurityOptions}}", timeout_s=15)
    name, root, security = facts.split("\n", 2)
    if root.startswith("/var/snap/"):
        return "Docker is a snap, which cannot read hidden folders such as the lab's cache."
    if "name=rootless" in security or "name=userns" in security:
        return "The Docker engine maps users, so jobs could not use your files as you."
    if "name=selinux" in security:
        return "The Docker engine enforces SELinux, which closes your files to containers."
    if _CONTAINER_MARK.exists() and name != socket.gethostname():
        return "The Docker engine is outside this container, and has other files and ports."
    return None


def has_image(image: str) -> bool:
    return bool(docker("images", "--quiet", image).strip())


def pull(image: str) -> None:
    docker("pull", "--quiet", "--platform", "linux/amd64", image, timeout_s=900)


def container_ids(label: str) -> list[str]:
    return docker("ps", "--all", "--quiet", "--filter", f"label={label}").split()


def containers(project: str) -> dict[str, Container]:
    """Return the project's containers, by the name of their service."""
    fields = (
        '{"name":{{json .Name}},"service":{{json (index .Config.Labels "com.docker.compose.service")}},'
        '"state":{{json .State}},"memory_limit":{{.HostConfig.Memory}} }'
    )

    def inspect() -> list[str]:
        ids = container_ids(f"com.docker.compose.project={project}")
        return docker("inspect", "--format", fields, *ids).splitlines() if ids else []

    # A container may be removed between the two questions.
    found = (msgspec.json.decode(line, type=Container) for line in retry(inspect, on=ServiceError))
    return {each.service: each for each in found}


def exit_reason(container: Container) -> str:
    if container.state.killed_for_memory:
        return f"was killed for want of memory (its limit is {container.memory_limit // _MIB:,} MiB)"
    return f"has died (exit code {container.state.exit_code})"
