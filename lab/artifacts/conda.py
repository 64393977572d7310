"""Programs come from conda-forge. rattler installs them, so the host needs no conda."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from lab.artifacts.pins import ProgramPin
from lab.artifacts.platforms import Platform
from lab.artifacts.repository import Repository, without_secrets
from lab.core.errors import InputError, ServiceError

_CHANNEL = "conda-forge"
_OPEN_FILES = 4096


class _Settings(msgspec.Struct, frozen=True):
    mirrored_channels: dict[str, list[str]] = {}
    custom_channels: dict[str, str] = {}
    channels: list[str] = []
    channel_alias: str = ""
    proxy_servers: dict[str, str | None] = {}
    ssl_verify: bool | str = True


def user_channel() -> Repository:
    """Return conda-forge, or its mirror in the user's conda settings."""
    settings = _condarc()
    url = os.path.expandvars(_channel_url(settings))
    proxy = settings.proxy_servers.get(url.partition(":")[0])
    bundle = Path(str(settings.ssl_verify)).expanduser()
    return Repository(
        url, proxy=proxy and os.path.expandvars(proxy), ca_bundle=str(bundle) if bundle.is_file() else None
    )


def _channel_url(settings: _Settings) -> str:
    listed = [each for each in settings.channels if each.rstrip("/").endswith(f"/{_CHANNEL}")]
    if urls := settings.mirrored_channels.get(_CHANNEL) or listed:
        return urls[0]
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or settings.channel_alias
    if parent := settings.custom_channels.get(_CHANNEL) or alias:
        return f"{parent.rstrip('/')}/{_CHANNEL}"
    from rattler import Channel

    return Channel(_CHANNEL).base_url


def _condarc() -> _Settings:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    home = Path.home()
    folders = (Path("/etc/conda"), home / ".config/conda", home / ".conda")
    places = [folder / name for folder in folders for name in (".condarc", "condarc")]
    merged: dict[str, Any] = {}
    for path in [*places, home / ".condarc", home / ".mambarc", Path(os.environ.get("CONDARC", ""))]:
        if path.is_file():
            try:
                own = msgspec.convert(YAML(typ="safe").load(path) or {}, dict[str, Any])
                merged |= {key: value for key, value in own.items() if value is not None}
                msgspec.convert(merged, _Settings)
            except (YAMLError, ValueError) as error:
                # A YAML error would quote the line, which may hold a password.
                fault = error if isinstance(error, msgspec.ValidationError) else "it is not valid YAML"
                raise InputError(f"{path} cannot be read: {fault}.", "Mend your conda settings.") from None
    return msgspec.convert(merged, _Settings)


def solve(pin: ProgramPin, platform: Platform, index_cache: Path) -> dict[str, str]:
    """List the files that a program needs, by channel path, each with its published SHA-256."""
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
    channel = user_channel()
    try:
        records = asyncio.run(
            rattler.solve(
                [channel.url],
                [pin.spec],
                gateway=rattler.Gateway(cache_dir=index_cache),
                platforms=[rattler.Subdir(platform.conda), rattler.Subdir("noarch")],
                virtual_packages=virtual,
            )
        )
    except (exceptions.SolverError, exceptions.GatewayError, exceptions.InvalidChannelError) as error:
        reason = without_secrets(str(error)).strip()
        raise ServiceError(
            f"Could not find {pin.spec} for {platform.conda} in {channel.shown}: {reason}",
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

    _allow_open_files()
    try:
        asyncio.run(link())
    except (exceptions.InstallerError, OSError) as error:
        raise ServiceError(
            f"Could not install into {prefix}: {error}", "Check the free disk space."
        ) from None
    # What a killed command began to unpack. These packages are whole now, so no other is at work on them.
    for package in packages:
        stem = package.name.removesuffix(".conda").removesuffix(".tar.bz2")
        for leftover in unpacked.glob(f".{stem}??????/"):
            shutil.rmtree(leftover, ignore_errors=True)


def _allow_open_files() -> None:
    """Raise the limit of open files, since rattler links a hundred at once and macOS allows 256."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard) if hard > 0 else _OPEN_FILES, hard)
            )
