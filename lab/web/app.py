"""Define the journal's routes. Only those under /api/v1 and /health are public."""

import asyncio
import logging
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
from lab.journal.documents import Document
from lab.journal.parsing import MalformedEvent, OversizedBody, gunzip, parse_batch, parse_event
from lab.journal.relay import Relay
from lab.journal.replay import Replay, Summary, portable_events
from lab.journal.status import JournalStatus
from lab.journal.store import Store, StoreError
from lab.journal.writer import Writer
from lab.lineage.readers.scanning import MAX_EVENT_BYTES
from lab.web.guard import SameSiteOnly
from lab.web.page import page_routes

_PARSED_INLINE_BYTES = 2**18
_CHUNK_BYTES = 2**18

# The events to store, and the answer to give once they are stored.
_Taken = tuple[list[bytes], Response]

_log = logging.getLogger(__name__)


class Journal:
    """Serves a store, with its writer and its relay, over HTTP."""

    def __init__(self, store: Store, relay: Relay | None) -> None:
        self.store = store
        self._relay = relay
        self._summary = Summary(store, BACKEND)
        self._writer = Writer(store, relay.wake if relay else lambda: None)

    def status(self) -> JournalStatus:
        if self._relay is None:
            return self._summary.status(relayed=None, relay_error=None)
        return self._summary.status(relayed=self.store.relayed_sequence, relay_error=self._relay.error)

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        if self._relay:
            self._relay.start()
        yield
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
        except ClientDisconnect:
            return Response(status_code=400)
        return answer

    def get_status(self, request: Request) -> Response:
        return Response(msgspec.json.encode(self.status()), media_type="application/json")

    def get_runs(self, request: Request) -> Response:
        return Response(msgspec.json.encode(self._summary.runs()), media_type="application/json")

    def get_received(self, request: Request) -> Response:
        return _json_lines(received.event() for received in self.store.read())

    def get_portable(self, request: Request) -> Response:
        return _json_lines(portable_events(self.store))

    def get_repaired(self, request: Request) -> Response:
        return _json_lines(
            outcome.event for outcome in Replay(self.store, BACKEND).advance() if outcome.event
        )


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
            *page_routes(journal.store, contract, proof),
        ],
        middleware=[Middleware(SameSiteOnly, allowed_hosts=allowed_hosts)],
        lifespan=journal.lifespan,
    )
