"""Read events and saved graphs from files, folders and streams, and recognise them by their content."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from lab.core.errors import InputError
from lab.definition.text import MIB, decode_chunks, unreadable
from lab.lineage.model.aliases import merge_graphs
from lab.lineage.model.events import Event
from lab.lineage.model.graph import GRAPH_VERSION, Graph
from lab.lineage.readers.scanning import MAX_EVENT_BYTES, BrokenJsonError, Scanner, why_no_event

MAX_GRAPH_BYTES = 256 * MIB
RECORDING_FORMAT = "lineage-lab recording"
RECORDING_VERSION = 1

_CHUNK_BYTES = MIB
_SNIFFED_CHARACTERS = 64 * 1024
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_LOG_NAME = re.compile(r"\.(log|txt|out|err)([.-][\d.-]+)?$|^std(out|err)$")
_ARRAY_START = re.compile(r"\[\s*[{\]]")
_OBJECT_START = re.compile(r'\{\s{0,200}"')
_GRAPH_START = re.compile(r'\{\s*"(?:version"\s*:\s*\d+\s*,\s*"jobs|column_edges)"')
_EVENT_KEY = re.compile(r'"(?:eventTime|eventType|runId)\\?"|"(?:job|dataset)"\s*:\s*\{\s*"name')
_MESSAGE_KEYS = ("message", "msg", "log", "textPayload", "event")


def read_path(path: Path) -> Iterator[Event | Graph]:
    """Yield everything in a file, or the events in a folder and the folders under it."""
    if not path.is_dir():
        yield from _read_file(path, in_folder=False)
        return
    for file in files_under(path):
        yield from _read_file(file, in_folder=True)


def files_under(top: Path | str) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__MACOSX")))
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, files)


def holds_events(file: Path) -> bool:
    """Tell whether reading the file's folder takes anything from it."""
    return any(True for _ in _read_file(file, in_folder=True))


def _read_file(path: Path, *, in_folder: bool) -> Iterator[Event | Graph]:
    try:
        with path.open("rb") as stream:
            yield from read_stream(stream, str(path), in_folder=in_folder)
    except OSError as error:
        raise unreadable(path, error) from None


def read_stream(stream: BinaryIO, label: str, *, in_folder: bool = False) -> Iterator[Event | Graph]:
    name = Path(label).name.lower().removesuffix(".gz")
    is_log, is_json = bool(_LOG_NAME.search(name)), name.endswith(_JSON_SUFFIXES)
    scanner = Scanner(decode_chunks(_chunks(stream, label), label), label)
    try:
        first, head = scanner.peek(), scanner.ahead(_SNIFFED_CHARACTERS)
    except InputError:
        if in_folder and not (is_log or is_json):
            return
        raise
    looks_like_json = first == "{" or bool(_ARRAY_START.match(head))
    if in_folder and not is_log and not ((looks_like_json or is_json) and _EVENT_KEY.search(head)):
        return
    if _GRAPH_START.match(head):
        if not in_folder:
            yield from _documents(scanner, MAX_GRAPH_BYTES)
    elif is_json or _ARRAY_START.match(head) or (looks_like_json and not is_log):
        yield from _documents(scanner, MAX_EVENT_BYTES, among_others=in_folder)
    else:
        yield from _logged_events(scanner)


def _chunks(stream: BinaryIO, label: str) -> Iterator[bytes]:
    head = stream.read(_CHUNK_BYTES)
    if not head.startswith(b"\x1f\x8b"):
        yield from chain([head], iter(partial(stream.read, _CHUNK_BYTES), b""))
        return
    try:
        with gzip.open(io.BufferedReader(_Rewound(head, stream))) as unzipped:
            yield from iter(partial(unzipped.read, _CHUNK_BYTES), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{label}: the gzip file is damaged or cut off: {error}.", "Copy it again."
        ) from None


class _Rewound(io.RawIOBase):
    """This is a stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def _documents(scanner: Scanner, limit_bytes: int, *, among_others: bool = False) -> Iterator[Event | Graph]:
    """Read one JSON document, several in a row, or arrays of them."""
    for value in scanner.values(limit_bytes, envelopes=True):
        if not isinstance(value, dict):
            raise scanner.value_error("not an OpenLineage event: it is not a JSON object.", "Remove it.")
        if value.get("job") is None and value.get("dataset") is None:
            if "version" in value and not value.keys().isdisjoint(("jobs", "edges")):
                yield _saved_graph(value, scanner)
                continue
            if value.get("format") == RECORDING_FORMAT and value.get("version") != RECORDING_VERSION:
                cause = f"a recording of version {value.get('version')!r:.40}, which cannot be read."
                raise scanner.value_error(cause, "Upgrade lineage-lab.")
            if isinstance(value.get("events"), list):
                yield from (_checked(event, scanner) for event in value["events"])
                continue
            if "eventTime" not in value and any(isinstance(value.get(key), str) for key in _MESSAGE_KEYS):
                yield from _events_in_message(value, scanner)
                continue
        if among_others and not _is_event(value):
            continue
        yield _checked(value, scanner)


def _logged_events(scanner: Scanner) -> Iterator[Event]:
    """Find the events among an engine's other output, which may hold JSON of its own, whole or not."""
    while scanner.seek(_OBJECT_START, overlap=256):
        try:
            value = scanner.value()
        except BrokenJsonError as broken:
            if _EVENT_KEY.search(scanner.ahead(broken.offset)):
                raise
            scanner.advance(broken.offset)
            continue
        if _is_event(value):
            yield _checked(value, scanner)
        else:
            yield from _events_in_message(value, scanner)


def _is_event(value: dict[str, Any]) -> bool:
    subject = value.get("job") or value.get("dataset")
    if "eventTime" in value:
        return subject is not None or "run" in value
    return (
        isinstance(subject, dict)
        and "namespace" in subject
        and not value.keys().isdisjoint(("run", "inputs", "outputs"))
    )


def _events_in_message(record: dict[str, Any], scanner: Scanner) -> Iterator[Event]:
    """A log written as JSON holds each event as text, inside its message."""
    for message in (record.get(key) for key in _MESSAGE_KEYS):
        if isinstance(message, str) and _EVENT_KEY.search(message):
            try:
                yield from _logged_events(Scanner(iter([message]), "the message"))
            except InputError as error:
                raise scanner.value_error(error.cause.partition(": ")[2], error.remedy) from None


def _checked(event: Event, scanner: Scanner) -> Event:
    if problem := why_no_event(event):
        raise scanner.value_error(f"not an OpenLineage event: {problem}.", "Mend or remove it.")
    return event


def _saved_graph(document: dict[str, Any], scanner: Scanner) -> Graph:
    version = document["version"]
    if version != GRAPH_VERSION:
        newer = isinstance(version, int) and version > GRAPH_VERSION
        cause = (
            f"version {version!r} is {'newer than' if newer else 'not one that'} this lineage-lab can read."
        )
        raise scanner.value_error(cause, "Upgrade lineage-lab, or save the graph again.")
    remedy = "Save it again with `lab graph --format json`."
    try:
        graph = merge_graphs([msgspec.convert(document, Graph)])
    except msgspec.ValidationError as error:
        raise scanner.value_error(f"not a valid saved graph: {error}.", remedy) from None
    jobs = {edge.job for edge in graph.edges} | {edge.job for edge in graph.column_edges}
    datasets = {edge.dataset for edge in graph.edges}
    datasets.update(end.dataset for edge in graph.column_edges for end in (edge.source, edge.target))
    if strays := (jobs - {job.id for job in graph.jobs}) | (datasets - {each.id for each in graph.datasets}):
        raise scanner.value_error(
            f"not a valid saved graph: an edge names {min(strays)}, which is not listed.", remedy
        )
    return graph
