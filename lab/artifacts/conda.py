"""Programs from conda-forge, installed by rattler with no conda on the host."""

import asyncio
import os
from pathlib import Path
from typing import Any

from lab.artifacts.downloads import Repository
from lab.artifacts.pins import ProgramPin
from lab.artifacts.platforms import Platform
from lab.errors import InputError, ServiceError

_CHANNEL = "conda-forge"


def user_channel() -> Repository:
    """conda-forge, or its mirror in the user's conda settings."""
    settings = _condarc()
    mirrors = (settings.get("mirrored_channels") or {}).get(_CHANNEL)
    alias = (
        (settings.get("custom_channels") or {}).get(_CHANNEL)
        or os.environ.get("CONDA_CHANNEL_ALIAS")
        or settings.get("channel_alias")
    )
    proxy = (settings.get("proxy_servers") or {}).get("https")
    if mirrors:
        return Repository(mirrors[0], proxy=proxy)
    if alias:
        return Repository(f"{alias.rstrip('/')}/{_CHANNEL}", proxy=proxy)
    from rattler import Channel

    return Repository(Channel(_CHANNEL).base_url, proxy=proxy)


def _condarc() -> dict[str, Any]:
    from ruamel.yaml import YAML, YAMLError

    home = Path.home()
    places = [
        "/etc/conda/.condarc",
        home / ".config/conda/.condarc",
        home / ".conda/.condarc",
        home / ".condarc",
    ]
    merged: dict[str, Any] = {}
    for path in map(Path, [*places, home / ".mambarc", os.environ.get("CONDARC", "")]):
        if path.is_file():
            try:
                merged |= YAML(typ="safe").load(path) or {}
            except (YAMLError, TypeError, ValueError):
                raise InputError(f"{path} is not a YAML mapping.", "Mend your conda settings.") from None
    return merged


def solve(pin: ProgramPin, platform: Platform, index_cache: Path) -> dict[str, str]:
    """The files that a program needs, by channel path, with the SHA-256 that the channel publishes."""
    import rattler
    from rattler import exceptions

    # The oldest systems that the lab means to run on, so that a lock suits them all.
    system = {"__osx": "12.0"} if platform.conda.startswith("osx") else {"__linux": "4.18", "__glibc": "2.28"}
    virtual = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(at), rattler.BuildString("0")
        )
        for name, at in {"__unix": "0", **system}.items()
    ]
    try:
        records = asyncio.run(
            rattler.solve(
                [user_channel().url],
                [pin.spec],
                gateway=rattler.Gateway(cache_dir=index_cache),
                platforms=[rattler.Subdir(platform.conda), rattler.Subdir("noarch")],
                virtual_packages=virtual,
            )
        )
    except (exceptions.SolverError, exceptions.GatewayError) as error:
        raise ServiceError(
            f"Could not find {pin.spec} for {platform.conda} on {_CHANNEL}: {str(error).strip()}",
            "Check the network and your conda mirror (docs/downloads.md), or use --runtime compose.",
        ) from None
    return {
        f"{record.subdir}/{record.file_name}": (record.sha256 or b"").hex()
        for record in records
        if not pin.alone or record.name.normalized == pin.spec.split()[0]
    }


def install(packages: list[Path], folder: Path, *, prefix: str, platform: Platform, unpacked: Path) -> None:
    """Install into `folder` what will later be run from `prefix`, which packages write into their files."""
    import rattler
    from rattler import exceptions

    async def link() -> None:
        records = [await rattler.RepoDataRecord.from_package_archive(package) for package in packages]
        await rattler.install(
            records,
            folder,
            cache_dir=unpacked,
            platform=rattler.Subdir(platform.conda),
            execute_link_scripts=False,
            show_progress=False,
            alternative_target_prefix=prefix,
        )

    try:
        asyncio.run(link())
    except exceptions.InstallerError as error:
        raise ServiceError(
            f"Could not install into {prefix}: {error}", "Check the free disk space."
        ) from None
