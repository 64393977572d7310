"""Download files into the cache: checked, atomic, and once, however many labs ask."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import httpx
from filelock import FileLock

from lab.artifacts.trust import tls_context
from lab.errors import ServiceError
from lab.files import replacing, write_atomically
from lab.progress import Progress

_ATTEMPTS = 3
_PARALLEL_DOWNLOADS = 8
_CHECKSUMS = ("sha512", "sha256", "sha1")


class NotServedError(ServiceError):
    """The repository answered, and its answer was that it has no such file."""


class _BrokenTransferError(Exception):
    pass


@dataclass(frozen=True)
class Repository:
    url: str
    credentials: tuple[str, str] | None = None
    proxy: str | None = None

    @property
    def shown(self) -> str:
        """The URL without the password that a mirror's may hold."""
        parts = urlsplit(self.url)
        return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _hash(path: Path, algorithm: str) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest()


class Downloads:
    def __init__(self, folder: Path, progress: Progress) -> None:
        self._folder = folder
        self._progress = progress
        self._slots = threading.Semaphore(_PARALLEL_DOWNLOADS)
        self._clients: dict[Repository, httpx.Client] = {}
        self._clients_lock = threading.Lock()

    def get(self, path: str, sha256: str | None, repository: Callable[[], Repository], *, kind: str) -> Path:
        """Return the cached file. With no locked hash, the repository's own checksum is used and kept."""
        target = self._folder / kind / path
        target.parent.mkdir(parents=True, exist_ok=True)
        kept_checksum = target.with_name(f"{target.name}.checksum")
        with FileLock(target.with_name(f".{target.name}.lock")):
            if sha256:
                algorithm, expected = "sha256", sha256
            else:
                if not kept_checksum.exists():
                    write_atomically(kept_checksum, self._published_checksum(repository(), path))
                algorithm, expected = kept_checksum.read_text().split()
            if not target.exists() or _hash(target, algorithm) != expected:
                for leftover in target.parent.glob(f".{target.name}.*.part"):
                    leftover.unlink()
                try:
                    self._fetch(repository(), path, target, algorithm, expected)
                except ServiceError:
                    kept_checksum.unlink(missing_ok=True)
                    raise
        return target

    def _published_checksum(self, repository: Repository, path: str) -> str:
        for algorithm in _CHECKSUMS:
            chunks: list[bytes] = []
            try:
                self._transfer(repository, f"{path}.{algorithm}", chunks.append)
            except NotServedError:
                continue
            except _BrokenTransferError as error:
                raise self._failure(repository, path, str(error)) from None
            words = b"".join(chunks).decode("ascii", "replace").lower().split()
            return f"{algorithm} {words[0] if words else 'empty'}"
        # Only an answer about the file itself may count as "not served".
        try:
            self._transfer(repository, path, lambda chunk: None)
        except _BrokenTransferError as error:
            raise self._failure(repository, path, str(error)) from None
        raise ServiceError(
            f"{repository.shown} has {path} but no checksum for it, so it cannot be checked.",
            "Download it yourself, and give the lab its path.",
        )

    def _fetch(self, repository: Repository, path: str, target: Path, algorithm: str, expected: str) -> None:
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                with replacing(target) as stream:
                    digest = hashlib.new(algorithm)
                    self._transfer(repository, path, stream.write, digest.update)
                    if digest.hexdigest() != expected:
                        raise _BrokenTransferError(
                            f"it arrived corrupt: its {algorithm} is {digest.hexdigest()}, not {expected}"
                        )
                return
            except _BrokenTransferError as error:
                if not attempts_left:
                    raise self._failure(repository, path, str(error)) from None

    def _transfer(self, repository: Repository, path: str, *consumers: Callable[[bytes], object]) -> None:
        url = f"{repository.url.rstrip('/')}/{path}"
        not_served = NotServedError(
            f"{repository.shown} does not serve {path}.", "Check the name, or use a mirror that has it."
        )
        if url.startswith("file:"):
            source = Path(url2pathname(urlsplit(url).path))
            if not source.is_file():
                raise not_served
            for consume in consumers:
                consume(source.read_bytes())
            return
        try:
            with self._slots, self._client(repository).stream("GET", url) as response:
                if response.status_code in (404, 410):
                    raise not_served
                if response.status_code != 200:
                    raise _BrokenTransferError(f"the answer was HTTP {response.status_code}")
                self._progress.downloading(expected_bytes=int(response.headers.get("content-length", 0)))
                for chunk in response.iter_bytes(1 << 18):
                    self._progress.downloading(received_bytes=len(chunk))
                    for consume in consumers:
                        consume(chunk)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _BrokenTransferError(str(error) or type(error).__name__) from None

    def _client(self, repository: Repository) -> httpx.Client:
        with self._clients_lock:
            if repository not in self._clients:
                try:
                    self._clients[repository] = httpx.Client(
                        auth=repository.credentials,
                        proxy=repository.proxy,
                        verify=tls_context(),
                        follow_redirects=True,
                        timeout=httpx.Timeout(180, connect=20),
                    )
                except (ImportError, ValueError) as error:
                    raise _BrokenTransferError(f"the proxy settings cannot be used ({error})") from None
            return self._clients[repository]

    @staticmethod
    def _failure(repository: Repository, path: str, reason: str) -> ServiceError:
        return ServiceError(
            f"Could not download {path} from {repository.shown}: {reason}.",
            "Check the network and your mirror, proxy and CA settings (docs/downloads.md), then try again.",
        )
