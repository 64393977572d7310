"""Decide whether a request's body is an event. Facets are not judged here: real emitters bend them."""

import codecs
import zlib
from typing import Any

import msgspec

from lab.journal.documents import Document, time_of

MAX_EVENT_BYTES = 32 * 2**20
MAX_NESTING = 200


class MalformedEvent(ValueError):
    """The body is no event that can be stored."""


class OversizedEvent(MalformedEvent):
    def __init__(self) -> None:
        super().__init__(f"An event may have at most {MAX_EVENT_BYTES // 2**20} MiB, also after gunzip.")


class _Node(msgspec.Struct):
    namespace: str
    name: str


class _Run(msgspec.Struct, rename="camel"):
    run_id: str


class _Outline(msgspec.Struct, rename="camel"):
    event_time: str
    event_type: str | None = None
    run: _Run | None = None
    job: _Node | None = None
    inputs: list[_Node] | None = None
    outputs: list[_Node] | None = None
    dataset: _Node | None = None


def gunzip(body: bytes) -> bytes:
    inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    try:
        content = inflater.decompress(body, MAX_EVENT_BYTES + 1)
    except zlib.error as error:
        raise MalformedEvent(f"The body is not gzip, as its Content-Encoding says: {error}") from None
    if len(content) > MAX_EVENT_BYTES:
        raise OversizedEvent
    if not inflater.eof or inflater.unused_data:
        raise MalformedEvent("The body is not one whole gzip stream.")
    return content


def _too_deep(document: object) -> bool:
    level: list[Any] = [document]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def parse_event(body: bytes) -> Document:
    too_deep = MalformedEvent(f"An event may have at most {MAX_NESTING} levels of nesting.")
    try:
        event: Document = msgspec.json.decode(body.removeprefix(codecs.BOM_UTF8))
        outline = msgspec.convert(event, _Outline)
    except RecursionError:
        raise too_deep from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise MalformedEvent(f"The body is not one OpenLineage event in UTF-8 JSON: {error}") from None
    if body.count(b"{") + body.count(b"[") > MAX_NESTING and _too_deep(event):
        raise too_deep
    if outline.job is None and (outline.dataset is None or outline.run is not None):
        raise MalformedEvent("The event names no `job`, and is no dataset event.")
    try:
        time_of(event)
    except ValueError:
        raise MalformedEvent(f"`eventTime` is not ISO 8601: {outline.event_time[:80]!r}") from None
    return event
