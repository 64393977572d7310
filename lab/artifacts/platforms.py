"""This module names the platforms that programs are fetched for."""

import platform
from dataclasses import dataclass

from lab.core.errors import ServiceError


@dataclass(frozen=True)
class Platform:
    conda: str
    wheels: str


LINUX_X86_64 = Platform("linux-64", "x86_64-manylinux_2_28")
MACOS_ARM = Platform("osx-arm64", "aarch64-apple-darwin")

_NATIVE = {
    ("Linux", "x86_64"): LINUX_X86_64,
    ("Darwin", "x86_64"): Platform("osx-64", "x86_64-apple-darwin"),
    ("Darwin", "arm64"): MACOS_ARM,
}
# PyFlink has no wheel for it, but the compiler that builds the connectors for containers runs there.
_LINUX_ARM = Platform("linux-aarch64", "aarch64-manylinux_2_28")


def runs_natively() -> bool:
    return (platform.system(), platform.machine()) in _NATIVE


def is_x86_64() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def host_platform() -> Platform:
    host = (platform.system(), platform.machine())
    if host == ("Linux", "aarch64"):
        return _LINUX_ARM
    if host not in _NATIVE:
        raise ServiceError(
            f"The lab's servers do not run on {' '.join(host)}.",
            "Use Linux or macOS; on Windows, use WSL2. Commands that take --from work everywhere.",
        )
    return _NATIVE[host]
