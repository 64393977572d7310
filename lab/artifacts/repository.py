"""Ask one repository for one file, and say what went wrong without giving a password away."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx

from lab.artifacts.trust import tls_context
from lab.core.progress import Progress

_CHUNK_BYTES = 1 << 18


class TransferError(Exception):
    """A download failed, and another attempt may succeed."""


class RefusedError(TransferError):
    """A download was refused. Another attempt would end alike, and might lock an account."""


class AbsentError(RefusedError):
    """The repository says that it has no such file."""


def without_secrets(text: str) -> str:
    """Drop the user and password of every URL, and the token in a conda channel's."""
    return re.sub(r"/t/[^/\s]+", "/t/***", re.sub(r"://\S*@", "://", text))


@dataclass(frozen=True)
class Repository:
    url: str = field(repr=False)
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    proxy: str | None = field(default=None, repr=False)
    ca_bundle: str | None = None

    @property
    def shown(self) -> str:
        return without_secrets(re.sub(r"^(\w+://)?.*@", r"\1", self.url))


class Connection:
    def __init__(self, repository: Repository, progress: Progress) -> None:
        self._base = repository.url.rstrip("/")
        self._progress = progress
        proxy = repository.proxy
        try:
            self._client = httpx.Client(
                auth=repository.credentials,
                proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
                verify=tls_context(repository.ca_bundle),
                follow_redirects=True,
                timeout=httpx.Timeout(180, connect=20),
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            # The error would quote a part of the URL, which may be the password.
            raise RefusedError("the proxy's URL is not a valid http:// or https:// one") from None

    def chunks(self, path: str) -> Iterator[bytes]:
        return self._from_folder(path) if self._base.startswith("file:") else self._from_server(path)

    def _from_folder(self, path: str) -> Iterator[bytes]:
        folder = Path(url2pathname(urlsplit(self._base).path))
        # A drive that is not mounted says nothing about what the repository holds.
        if not folder.is_dir():
            raise RefusedError("there is no such folder")
        if not (folder / path).is_file():
            raise AbsentError
        with (folder / path).open("rb") as stream:
            yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")

    def _from_server(self, path: str) -> Iterator[bytes]:
        try:
            with self._client.stream("GET", f"{self._base}/{path}") as response:
                _require_file(response.status_code)
                self._progress.downloading(expected_bytes=int(response.headers.get("content-length", 0)))
                for chunk in response.iter_bytes(_CHUNK_BYTES):
                    self._progress.downloading(received_bytes=len(chunk))
                    yield chunk
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError):
            raise RefusedError("that is no valid URL (a password in one must be percent-encoded)") from None
        except httpx.HTTPError as error:
            raise TransferError(without_secrets(str(error)).rstrip(".") or type(error).__name__) from None


def _require_file(status: int) -> None:
    answer = f"the answer was HTTP {status}"
    if status == 404:
        raise AbsentError
    if status in (401, 403, 407):
        raise RefusedError(f"{answer}, so it wants other credentials")
    if status != 200:
        raise TransferError(answer)
