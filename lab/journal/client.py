"""Talk to a running journal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import msgspec

from lab.core import http
from lab.core.access import Access
from lab.core.endpoints import JOURNAL_TOKEN_VARIABLE
from lab.core.errors import ServiceError
from lab.journal.documents import Document
from lab.journal.status import JournalStatus, RunSummary

_PRUNING_S = 3600


class JournalClient:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")

    def status(self) -> JournalStatus:
        with self._request("GET", "/internal/status") as response:
            return msgspec.json.decode(response.read(), type=JournalStatus)

    def is_journal(self) -> bool:
        """Ask first for what a journal answers at once, so that another server is soon told apart."""
        try:
            with self._request("GET", "/health", timeout_s=5) as response:
                return next(response.iter_bytes(), b"") == b"ok" and bool(self.status())
        except (ServiceError, httpx.InvalidURL, ValueError, OverflowError):
            return False

    def resend(self, *, everything: bool) -> int:
        """Queue the refused events, or all, for the relay again, and count them."""
        with self._request("POST", f"/internal/resend/{'all' if everything else 'refused'}") as response:
            return msgspec.json.decode(response.read(), type=int)

    def prune(self, age_s: float) -> int:
        """Delete the older events that the present graph does not need, and count them."""
        with self._request("POST", "/internal/prune", msgspec.json.encode(age_s), _PRUNING_S) as response:
            return msgspec.json.decode(response.read(), type=int)

    def runs(self) -> list[RunSummary]:
        """List the runs of the working set after repairs, oldest first."""
        with self._request("GET", "/internal/runs") as response:
            return msgspec.json.decode(response.read(), type=list[RunSummary])

    def events(self, repaired: bool = True) -> Iterator[Document]:
        """Yield the events as they arrived. The repaired ones leave out what is held back or skipped."""
        return self._events("repaired" if repaired else "received")

    def portable_events(self) -> Iterator[Document]:
        """Yield the events as received, but with the lab's own servers under their lasting names."""
        return self._events("portable")

    def whole_history(self) -> Iterator[Document]:
        """Yield the repaired events and the held-back ones."""
        return self._events("all")

    def _events(self, form: str) -> Iterator[Document]:
        with self._request("GET", f"/internal/events/{form}") as response:
            # Not iter_lines, which also breaks at separators that a JSON string may hold, such as U+2028.
            rest = bytearray()
            for chunk in response.iter_bytes():
                rest += chunk
                if b"\n" in chunk:
                    *lines, rest = rest.split(b"\n")
                    yield from map(msgspec.json.decode, lines)

    def post(self, event: Document) -> None:
        with self._request("POST", "/api/v1/lineage", msgspec.json.encode(event)):
            pass

    @contextmanager
    def _request(
        self, method: str, path: str, body: bytes | None = None, timeout_s: float | None = None
    ) -> Iterator[httpx.Response]:
        # A server gets no token with the question whether it is a journal at all.
        has_token = path != "/health" and os.environ.get(JOURNAL_TOKEN_VARIABLE)
        headers = Access(secret_variable=JOURNAL_TOKEN_VARIABLE).headers() if has_token else {}
        try:
            with (
                http.client(self.url, headers=headers) as client,
                client.stream(
                    method, self.url + path, content=body, timeout=timeout_s or client.timeout
                ) as response,
            ):
                if not response.is_success:
                    detail = response.read().decode(errors="replace")[:500]
                    raise ServiceError(f"The journal at {self.url} answered {response.status_code}: {detail}")
                yield response
        except (httpx.HTTPError, msgspec.DecodeError) as error:
            raise ServiceError(
                f"The journal at {self.url} does not answer: {error}", "Start it with `lab up`."
            ) from None
