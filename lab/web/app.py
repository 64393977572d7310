"""Define the journal's routes. Only those under /api/v1 and /health are public."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from lab.components import BACKEND
from lab.core.errors import ServiceError
from lab.journal.compaction import Compactor
from lab.journal.documents import Document
from lab.journal.parsing import MalformedEvent, OversizedBody, gunzip, parse_batch, parse_event
from lab.journal.relay import Relay
from lab.journal.replay import Replay, Summary, portable, whole_history
from lab.journal.status import JournalStatus
from lab.journal.store import Store, StoreError, WorkingSet
from lab.journal.writer import Writer
from lab.lineage.readers.scanning import MAX_EVENT_BYTES
from lab.web.guard import SameSiteOnly
from lab.web.page import page_routes

_PARSED_INLINE_BYTES = 2**18
_CHUNK_BYTES = 2**18
_STALLED_S = 60

# The events to store, and the answer to give once they are stored.
_Taken = tuple[list[bytes], Response]

_log = logging.getLogger(__name__)


class Journal:
    """Serves a store, with its writer and its relay, over HTTP."""

    def __init__(self, store: Store, relay: Relay | None) -> None:
        self.store = store
        self._relay = relay
        self.compactor = Compactor(store, BACKEND)
        self._summary = Summary(store, BACKEND)
        self._writer = Writer(store, relay.wake if relay else lambda: None)

    def status(self) -> JournalStatus:
        self.compactor.await_backlog()
        if self._relay is None:
            return self._summary.status(relayed=None, relay_error=None)
        return self._summary.status(relayed=self.store.relayed_sequence, relay_error=self._relay.error)

    def relay_error(self) -> str | None:
        return self._relay.error if self._relay else None

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        if self._relay:
            self._relay.start()
        self.compactor.start()
        yield
        self.compactor.stop()
        if self._relay:
            self._relay.stop()
        self.store.close()

    async def post_event(self, request: Request) -> Response:
        return await self._take(request, _one_event)

    async def post_batch(self, request: Request) -> Response:
        return await self._take(request, _batch)

    async def _take(self, request: Request, read: Callable[[bytes], _Taken]) -> Response:
        encoding = request.headers.get("content-encoding", "identity").strip().lower()
        if encoding not in ("identity", "gzip"):
            return PlainTextResponse("The only Content-Encoding that is understood is gzip.", 415)
        try:
            body = await _body(request)
            if encoding == "gzip":
                body = await asyncio.to_thread(gunzip, body)
            is_large = len(body) > _PARSED_INLINE_BYTES
            events, answer = await asyncio.to_thread(read, body) if is_large else read(body)
            await self._writer.store(events)
        except MalformedEvent as error:
            _log.warning("Refused a request: %s", error)
            return PlainTextResponse(str(error), 413 if isinstance(error, OversizedBody) else 400)
        except StoreError as error:
            _log.error("%s", error.cause)
            # Unlike 507, this is a status that the official clients retry.
            return PlainTextResponse(f"The request is not stored. {error}", 503)
        except TimeoutError:
            return PlainTextResponse("The rest of the request did not arrive.", 408, {"connection": "close"})
        except ClientDisconnect:
            return Response(status_code=400)
        return answer

    def get_status(self, request: Request) -> Response:
        return Response(msgspec.json.encode(self.status()), media_type="application/json")

    def get_runs(self, request: Request) -> Response:
        self.compactor.await_backlog()
        return Response(msgspec.json.encode(self._summary.runs()), media_type="application/json")

    def get_received(self, request: Request) -> Response:
        return _json_lines(received.event() for received in self.store.read())

    def get_portable(self, request: Request) -> Response:
        return _json_lines(map(portable, self.store.read()))

    def get_repaired(self, request: Request) -> Response:
        outcomes = Replay(self.store, BACKEND, WorkingSet()).advance()
        return _json_lines(outcome.event for _, outcome in outcomes if outcome.event)

    def get_all(self, request: Request) -> Response:
        return _json_lines(whole_history(self.store, BACKEND))

    def resend_refused(self, request: Request) -> Response:
        return self._resend(self.store.requeue_refused)

    def resend_all(self, request: Request) -> Response:
        return self._resend(self.store.rewind)

    def _resend(self, queue: Callable[[], int]) -> Response:
        if self._relay is None:
            raise ServiceError("It forwards nowhere.", "Start it with --forward URL.")
        count = queue()
        self._relay.wake()
        return JSONResponse(count)

    async def prune(self, request: Request) -> Response:
        try:
            age_s = msgspec.json.decode(await request.body(), type=float)
        except msgspec.DecodeError:
            return PlainTextResponse("The body must be an age in seconds.", 400)
        return JSONResponse(await asyncio.to_thread(self.compactor.prune, time.time() - age_s))


def _one_event(body: bytes) -> _Taken:
    event = parse_event(body)
    # Plain UTF-8 JSON is kept byte for byte, since the page shows events as they were received.
    try:
        msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeError):
        body = msgspec.json.encode(event)
    return [body], Response(status_code=201)


def _batch(body: bytes) -> _Taken:
    """The answer is that of `postEventBatch` in OpenLineage's OpenAPI specification."""
    events, problems = parse_batch(body)
    if problems:
        _log.warning("Refused %d entries of a batch: %s", len(problems), problems[min(problems)])
    answer = {
        "status": "partial_success" if problems else "success",
        "summary": {
            "received": len(events) + len(problems),
            "successful": len(events),
            "failed": len(problems),
            "retriable": 0,
            "non_retriable": len(problems),
        },
        "failed_events": [
            {"index": index, "reason": f"Not an OpenLineage event: {problem}.", "retriable": False}
            for index, problem in problems.items()
        ],
    }
    return list(map(msgspec.json.encode, events)), JSONResponse(answer)


async def _body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > MAX_EVENT_BYTES:
        raise OversizedBody
    body = bytearray()
    async with asyncio.timeout(_STALLED_S):
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_EVENT_BYTES:
                raise OversizedBody
    return bytes(body)


def _json_lines(events: Iterable[Document]) -> Response:
    def chunks() -> Iterator[bytes]:
        chunk = bytearray()
        for event in events:
            chunk += msgspec.json.encode(event) + b"\n"
            if len(chunk) > _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)

    return StreamingResponse(chunks(), media_type="application/jsonl")


async def _health(request: Request) -> Response:
    return PlainTextResponse("ok")


async def _refused(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 409)


def create_app(
    journal: Journal,
    allowed_hosts: Iterable[str] = (),
    contract: Path | None = None,
    proof: Path | None = None,
) -> Starlette:
    return Starlette(
        routes=[
            Route("/api/v1/lineage", journal.post_event, methods=["POST"]),
            Route("/api/v1/lineage/batch", journal.post_batch, methods=["POST"]),
            Route("/health", _health),
            Route("/internal/status", journal.get_status),
            Route("/internal/runs", journal.get_runs),
            Route("/internal/events/received", journal.get_received),
            Route("/internal/events/portable", journal.get_portable),
            Route("/internal/events/repaired", journal.get_repaired),
            Route("/internal/events/all", journal.get_all),
            Route("/internal/resend/refused", journal.resend_refused, methods=["POST"]),
            Route("/internal/resend/all", journal.resend_all, methods=["POST"]),
            Route("/internal/prune", journal.prune, methods=["POST"]),
            *page_routes(journal.store, journal.compactor, journal.relay_error, contract, proof),
        ],
        middleware=[Middleware(SameSiteOnly, allowed_hosts=allowed_hosts)],
        exception_handlers={ServiceError: _refused},
        lifespan=journal.lifespan,
    )
