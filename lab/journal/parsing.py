"""Read the events in a request's body, with the reader of event files, so that both take the same events."""

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import islice

from lab.core.errors import InputError
from lab.definition.text import MIB, decode_chunks
from lab.journal.documents import SIDES, Document, objects_at, text_at
from lab.lineage.readers.scanning import MAX_EVENT_BYTES, Scanner, why_no_event

MAX_BATCH_EVENTS = 10_000
_LABEL = "The body"


class MalformedEvent(ValueError):
    """The body is no event that can be stored."""


class OversizedBody(MalformedEvent):
    def __init__(self, limit: str = f"{MAX_EVENT_BYTES // MIB} MiB, also after gunzip") -> None:
        super().__init__(f"A request may have at most {limit}.")


def gunzip(body: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(body)) as unzipped:
            content = unzipped.read(MAX_EVENT_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise MalformedEvent(f"The body is not gzip, as its Content-Encoding says: {error}") from None
    if len(content) > MAX_EVENT_BYTES:
        raise OversizedBody
    return content


def parse_event(body: bytes) -> Document:
    values = list(islice(_values(body, array=False), 2))
    if len(values) != 1:
        raise MalformedEvent("The body is not one event. Several go to /api/v1/lineage/batch, in an array.")
    if problem := _problem(values[0]):
        raise MalformedEvent(f"The body is not an OpenLineage event: {problem}.")
    return values[0]


def parse_batch(body: bytes) -> tuple[list[Document], dict[int, str]]:
    """Return the events in an array, and by index why each of its other entries is none."""
    values = list(islice(_values(body, array=True), MAX_BATCH_EVENTS + 1))
    if len(values) > MAX_BATCH_EVENTS:
        raise OversizedBody(f"{MAX_BATCH_EVENTS:,} events")
    problems = {index: problem for index, value in enumerate(values) if (problem := _problem(value))}
    return [value for index, value in enumerate(values) if index not in problems], problems


def _problem(value: Document) -> str | None:
    """An event with an empty name is stored and held back. That fails `lab verify`, as no refusal can."""
    problem = why_no_event(value)
    if problem and isinstance(value, dict):
        datasets = [dataset for side in SIDES for dataset in objects_at(value, side)]
        subject = value.get("dataset") if value.get("job") is None else value["job"]
        names = [text_at(node, "name") for node in (subject, *datasets)]
        return None if "" in names and None not in names else problem
    return problem


def _values(body: bytes, *, array: bool) -> Iterator[Document]:
    scanner = Scanner(decode_chunks([body], _LABEL), _LABEL)
    try:
        if (scanner.peek() == "[") == array:
            yield from scanner.values()
        elif array:
            raise MalformedEvent("The body is not an array of events. One alone goes to /api/v1/lineage.")
    except InputError as error:
        raise MalformedEvent(error.cause) from None
