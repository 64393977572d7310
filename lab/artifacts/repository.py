"""Ask one repository for one file, and say what went wrong without giving a password away."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx

from lab.artifacts.trust import tls_context
from lab.core.progress import Progress

_CHUNK_BYTES = 1 << 18


class TransferError(Exception):
    """A download failed, and another attempt may succeed."""

    # Few, so that a machine without a network soon hears of it.
    attempts = 3
    retry_after_s = 0.0


class BusyError(TransferError):
    """The server is there, but is overloaded or broke off."""

    attempts = 7


class CannotResumeError(TransferError):
    """The server does not send the rest of a file."""


class RefusedError(TransferError):
    """A download was refused. Another attempt would end alike, and might lock an account."""

    attempts = 1


class AbsentError(RefusedError):
    """The repository says that it has no such file."""


def without_secrets(text: str) -> str:
    """Drop the user and password of every URL, and the token in a conda channel's."""
    return re.sub(r"/t/[^/\s]+", "/t/***", re.sub(r"://\S*@", "://", text))


@dataclass(frozen=True)
class Repository:
    url: str = field(repr=False)
    credentials: tuple[str, str] | httpx.Auth | None = field(default=None, repr=False)
    proxy: str | None = field(default=None, repr=False)
    ca_bundle: str | None = None
    accept: str = "*/*"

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
                headers={"Accept": repository.accept},
                proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
                verify=tls_context(repository.ca_bundle),
                follow_redirects=True,
                timeout=httpx.Timeout(180, connect=20),
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            # The error would quote a part of the URL, which may be the password.
            raise RefusedError("the proxy's URL is not a valid http:// or https:// one") from None

    def chunks(self, path: str, start: int = 0) -> Iterator[bytes]:
        """Yield the file's content from the byte `start` on."""
        read = self._from_folder if self._base.startswith("file:") else self._from_server
        return read(path, start)

    def _from_folder(self, path: str, start: int) -> Iterator[bytes]:
        folder = Path(url2pathname(urlsplit(self._base).path))
        # A drive that is not mounted says nothing about what the repository holds.
        if not folder.is_dir():
            raise RefusedError("there is no such folder")
        if not (folder / path).is_file():
            raise AbsentError
        with (folder / path).open("rb") as stream:
            stream.seek(start)
            yield from iter(lambda: stream.read(_CHUNK_BYTES), b"")

    def _from_server(self, path: str, start: int) -> Iterator[bytes]:
        # A range counts the bytes as they are sent, so they must not be compressed on the way.
        rest = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
        try:
            with self._client.stream("GET", f"{self._base}/{path}", headers=rest) as response:
                _require_file(response, start)
                self._progress.downloading(expected_bytes=int(response.headers.get("content-length", 0)))
                for chunk in response.iter_bytes(_CHUNK_BYTES):
                    self._progress.downloading(received_bytes=len(chunk))
                    yield chunk
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, ValueError):
            raise RefusedError("that is no valid URL (a password in one must be percent-encoded)") from None
        except httpx.HTTPError as error:
            kind = (
                BusyError if isinstance(error, httpx.ReadError | httpx.RemoteProtocolError) else TransferError
            )
            raise kind(without_secrets(str(error)).rstrip(".") or type(error).__name__) from None


def _require_file(response: httpx.Response, start: int) -> None:
    status = response.status_code
    answer = f"the answer was HTTP {status}"
    if status == 404:
        raise AbsentError
    if status in (401, 403, 407):
        raise RefusedError(f"{answer}, so it wants other credentials")
    if status in (408, 429, 500, 502, 503, 504):
        busy = BusyError(answer)
        busy.retry_after_s = _seconds_until(response.headers.get("retry-after", ""))
        raise busy
    if start and not (
        status == 206 and response.headers.get("content-range", "").startswith(f"bytes {start}-")
    ):
        raise CannotResumeError(answer)
    if not start and status != 200:
        raise TransferError(answer)


def _seconds_until(retry_after: str) -> float:
    """The header holds a number of seconds, or a date."""
    try:
        if retry_after.isdecimal():
            return float(retry_after)
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except ValueError:
        return 0
