"""Send the stored events to the lineage backend, one at a time and in order, for as long as it takes."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress

import httpx
import msgspec

from lab.core.backend import Backend
from lab.journal.client import JournalClient
from lab.journal.documents import Document
from lab.journal.repairs import repair
from lab.journal.replay import Replay
from lab.journal.store import Store, StoreError

# Only these are about the event. A wrong key or URL must not cost any event.
_REFUSALS = (400, 409, 413, 422)
_PAUSES_S = (0.05, 0.1, 0.2, 0.5, 1.0)
_ERRORS_UNTIL_REFUSED = 6

_log = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


class _Rewound(Exception):
    pass


class Relay:
    def __init__(self, store: Store, backend: Backend, client: httpx.Client) -> None:
        self.error: str | None = None
        self._store = store
        self._backend = backend
        self._url = str(client.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._http = client
        self._news = threading.Event()
        self._stopping = threading.Event()
        self._last_accepted: Document | None = None
        self._is_recognised = False
        self._rewinds = store.rewinds
        store.mark_forwarding()
        self._thread = threading.Thread(target=self._run, name="relay", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._news.set()

    def stop(self) -> None:
        """An event that is cut off here is sent again at the next start, which is harmless."""
        self._stopping.set()
        self._news.set()
        self._thread.join(timeout=1)

    def _run(self) -> None:
        try:
            with self._http:
                while True:
                    with suppress(_Rewound):
                        self._follow_store()
        except _Stopped:
            pass
        except Exception as error:
            self.error = f"The relay has stopped: {error!r}"
            raise

    def _follow_store(self) -> None:
        self._rewinds, self._last_accepted = self._store.rewinds, None
        replay = Replay(self._store, self._backend, self._store.working_set(self._store.relayed_sequence))
        while True:
            self._news.clear()
            self._pause(0)
            for received in replay.unread():
                outcome = repair(received, replay.memory, self._backend)
                sequence, refusal = received.sequence, None
                if sequence > self._store.relayed_sequence:
                    refusal = self._deliver(outcome.requests)
                    self._mark(sequence, refusal)
                    if reason := refusal or (outcome.held_back and outcome.held_back.reason):
                        _log.warning("Event %d is held back: %s", sequence, reason)
                elif outcome.requests:
                    self._last_accepted = outcome.requests[-1]
                if refusal is None:
                    replay.memory.update(outcome.learned)
                self._pause(0)
            self._news.wait()

    def _report(self, error: str | None) -> None:
        if error and not self.error:
            _log.warning("Keeping events until they can be relayed: %s", error)
        elif self.error and not error:
            _log.warning("Relaying again.")
        self.error = error

    def _pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise _Stopped
        if self._rewinds != self._store.rewinds:
            raise _Rewound

    def _mark(self, sequence: int, refusal: str | None) -> None:
        while True:
            try:
                self._store.mark_relayed(sequence, refusal, self._rewinds)
            except StoreError as error:
                self._report(error.cause)
                self._pause(_PAUSES_S[-1])
            else:
                self._report(None)
                return

    def _deliver(self, requests: Sequence[Document]) -> str | None:
        """Return the backend's reason if it refuses one of them."""
        for request in requests:
            if refusal := self._send(request):
                return refusal
        return None

    def _send(self, request: Document) -> str | None:
        title, errors, takes_others = self._backend.title, 0, False
        pauses_s = iter(_PAUSES_S)
        while True:
            try:
                response = self._post(request) if self._is_recognised or self._recognise() else None
                # Any other answer may come from whatever has taken the backend's place.
                if response is None or not (response.status_code == 201 or self._recognise()):
                    errors, takes_others = 0, False
                    self._report(f"{self._url} does not answer as {title} does. Check the URL and the key.")
                    self._pause(next(pauses_s, _PAUSES_S[-1]))
                    continue
                if _is_receipt(response):
                    self._last_accepted = request
                    return None
                answer = f"{response.status_code} {' '.join(response.text.split())[:300]}".strip()
                if response.status_code in _REFUSALS:
                    return f"{title} refused it: {answer}"
                errors = errors + 1 if response.status_code == 500 else 0
                if errors and takes_others:
                    return f"{title} failed on it {errors} times while otherwise healthy: {answer}"
                # The event gets one more try after this, since an outage may have ended just now.
                takes_others = errors >= _ERRORS_UNTIL_REFUSED - 1 and self._can_write()
                self._report(f"{self._url} answers {answer}")
            except httpx.HTTPError as error:
                errors, takes_others, self._is_recognised = 0, False, False
                self._report(f"{self._url} does not answer: {str(error) or type(error).__name__}")
            self._pause(next(pauses_s, _PAUSES_S[-1]))

    def _recognise(self) -> bool:
        """Ask the target to show that it is a working backend, or another journal."""
        self._is_recognised = (
            self._backend.answers_queries(self._http)
            or JournalClient(self._url.removesuffix("/api/v1")).is_journal()
        )
        return self._is_recognised

    def _post(self, request: Document) -> httpx.Response:
        body = msgspec.json.encode(request)
        return self._http.post("lineage", content=body, headers={"Content-Type": "application/json"})

    def _can_write(self) -> bool:
        """A database with a full disk still answers queries. An immediate duplicate changes nothing."""
        return self._last_accepted is None or _is_receipt(self._post(self._last_accepted))


def _is_receipt(response: httpx.Response) -> bool:
    """A gateway may let queries through, and answer a write with its sign-in page."""
    return response.status_code == 201 or (response.is_success and not response.content)
