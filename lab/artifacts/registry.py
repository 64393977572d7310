"""Find an image's layers through a registry's HTTP API, which needs no Docker."""

import base64
import hashlib
import os
import re
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import httpx
import msgspec

from lab.artifacts.repository import Connection, RefusedError, Repository, TransferError
from lab.core.errors import InputError

_MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
# What the distribution specification expects registries to take.
_MOST_MANIFEST_BYTES = 4 << 20
_SYSTEM_DAEMON_FILE = Path("/etc/docker/daemon.json")


class _Platform(msgspec.Struct, frozen=True):
    os: str = ""
    architecture: str = ""


class Descriptor(msgspec.Struct, frozen=True):
    digest: Annotated[str, msgspec.Meta(pattern=r"\Asha256:[0-9a-f]{64}\Z")]
    size: int
    platform: _Platform = _Platform()

    @property
    def sha256(self) -> str:
        return self.digest.removeprefix("sha256:")


class _Manifest(msgspec.Struct, frozen=True):
    """An index lists `manifests`, and an image's own manifest `layers`."""

    manifests: tuple[Descriptor, ...] = ()
    layers: tuple[Descriptor, ...] = ()


class _DaemonSettings(msgspec.Struct, frozen=True):
    mirrors: tuple[str, ...] = msgspec.field(default=(), name="registry-mirrors")


class _Grant(msgspec.Struct, frozen=True):
    token: str = ""
    access_token: str = ""


def user_registry(mirror: str | None) -> Repository:
    """Return the mirror, or else the first in Docker's own settings, or else Docker Hub."""
    url = (mirror or _dockers_mirror() or _docker_hub()).strip().rstrip("/")
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        origin = httpx.URL(parts.geturl())
    except (ValueError, httpx.InvalidURL):
        raise InputError(
            "The registry's mirror is no valid URL.",
            "Write LAB_REGISTRY_MIRROR like https://mirror.example.com, with any password percent-encoded.",
        ) from None
    login = (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
    # A mirror that keeps Docker Hub under a project of its own is given with that path, as /v2/PROJECT.
    path = parts.path if "v2" in parts.path.split("/") else f"{parts.path}/v2"
    return Repository(
        f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}",
        credentials=_Login(origin, login),
        accept=", ".join((*_MANIFEST_TYPES, "*/*")),
    )


def _docker_hub() -> str:
    """Take the address from the ORAS client, since this project holds no registry's host."""
    from oras.defaults import registry

    return "{scheme}://{host}".format_map(registry.default_v2_registry)


def _dockers_mirror() -> str | None:
    """Look where Docker Desktop, rootless Docker and the system's engine keep their settings."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for path in (Path.home() / ".docker/daemon.json", config / "docker/daemon.json", _SYSTEM_DAEMON_FILE):
        try:
            with suppress(OSError):
                text = path.read_text("utf-8-sig").strip() or "{}"
                if mirrors := msgspec.json.decode(text, type=_DaemonSettings).mirrors:
                    return mirrors[0]
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise InputError(
                f"{path} may name a registry's mirror, but is not valid.",
                "Mend it, or set LAB_REGISTRY_MIRROR.",
            ) from None
    return None


def layers_of(connection: Connection, name: str, tag: str) -> tuple[Descriptor, ...]:
    """Return the layers of the image for Linux, lowest first."""
    manifest = _manifest(connection, name, tag)
    # An index also lists attestations, whose platform is unknown.
    if images := [each for each in manifest.manifests if each.platform.os == "linux"]:
        chosen = min(images, key=lambda each: each.platform.architecture != "amd64")
        manifest = _manifest(connection, name, chosen.digest)
    if not manifest.layers:
        raise RefusedError("its manifest lists no layers for Linux")
    return manifest.layers


def _manifest(connection: Connection, name: str, reference: str) -> _Manifest:
    content = b""
    for chunk in connection.chunks(f"{name}/manifests/{reference}"):
        content += chunk
        if len(content) > _MOST_MANIFEST_BYTES:
            raise RefusedError(f"its manifest is larger than {_MOST_MANIFEST_BYTES >> 20} MiB")
    if reference.startswith("sha256:") and reference != f"sha256:{hashlib.sha256(content).hexdigest()}":
        raise TransferError("its manifest arrived corrupt")
    try:
        return msgspec.json.decode(content, type=_Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise RefusedError("the answer is no manifest, as when a login page answers") from None


class _Login(httpx.Auth):
    """Answers a registry's challenge with the user's password, or with a token from the service it names."""

    def __init__(self, origin: httpx.URL, login: tuple[str, str] | None) -> None:
        self._origin = origin
        self._basic = login and f"Basic {base64.b64encode(':'.join(login).encode()).decode()}"
        self._authorization: str | None = None

    def sync_auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        if self._authorization:
            request.headers["Authorization"] = self._authorization
        response = yield request
        # A store to which the registry has redirected must not be able to ask for the password.
        if response.status_code != 401 or response.url.netloc != self._origin.netloc:
            return
        scheme, _, details = response.headers.get("www-authenticate", "").partition(" ")
        if scheme.lower() == "bearer":
            answer = yield self._token_request(details, request)
            if not answer.is_success:
                return
            self._authorization = f"Bearer {_token(answer.read())}"
        else:
            self._authorization = self._basic
        if self._authorization:
            request.headers["Authorization"] = self._authorization
            yield request

    def _token_request(self, details: str, asked: httpx.Request) -> httpx.Request:
        challenge = parse_keqv_list([each for each in parse_http_list(details) if re.match(r"\w+=.", each)])
        realm = httpx.URL(challenge.get("realm", ""))
        if not realm.host or realm.scheme not in ("https", self._origin.scheme):
            raise RefusedError("it names no token service that is as safe as itself")
        wanted: dict[str, str] = {key: challenge[key] for key in ("service", "scope") if key in challenge}
        headers = {"Authorization": self._basic} if self._basic else {}
        # The extensions hold the timeouts.
        return httpx.Request(
            "GET", realm.copy_merge_params(wanted), headers=headers, extensions=asked.extensions
        )


def _token(content: bytes) -> str:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        grant = msgspec.json.decode(content, type=_Grant)
        if re.fullmatch(r"[!-~]+", token := grant.token or grant.access_token):
            return token
    raise RefusedError("its token service gave no token")
