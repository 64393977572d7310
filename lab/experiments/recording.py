"""A recording is one JSON file that holds a lab's contract, and its events with one on each line."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec

from lab.core.errors import InputError
from lab.core.files import write_atomically
from lab.definition.nodes import yaml_text
from lab.definition.text import MIB, read_text
from lab.journal.documents import Document, object_at
from lab.journal.parsing import MalformedEvent, parse_event
from lab.lineage.contracts.contract import Contract, load_contract
from lab.lineage.readers.event_files import RECORDING_FORMAT, RECORDING_VERSION
from lab.resources import JOBS

MAX_BYTES = 256 * MIB
SHIPPED = JOBS / "recording.json"

_RECORD_AGAIN = "Copy the file again, or make a new one with `lab record`."
_HOST_DETAILS = ("userName", "driverHost", "uiWebUrl")
_HEAD_CHARACTERS = 1024


@dataclass(frozen=True)
class Recording:
    """A recording's events are as they arrived, except that the lab's addresses have stable names."""

    events: list[Document]
    namespace: str = "lab"
    contract_text: str | None = None

    def contract(self) -> Contract | None:
        if self.contract_text is None:
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "contract")
            path.write_text(self.contract_text, encoding="utf-8")
            try:
                return load_contract(path)
            except InputError as error:
                cause = error.cause.replace(str(path), "The recording's contract")
                raise InputError(cause, error.remedy) from None


class _Head(msgspec.Struct):
    format: Any = None
    version: Any = None


class _File(msgspec.Struct):
    namespace: Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_.-]{1,128}$")]
    events: Annotated[list[msgspec.Raw], msgspec.Meta(min_length=1)]
    contract: str | None = None


def read_recording(path: Path) -> Recording:
    """Check the whole file, so that nothing is played of one that is damaged."""
    text = read_text(path, limit_bytes=MAX_BYTES)
    try:
        _require_known(path, msgspec.json.decode(text, type=_Head))
        file = msgspec.json.decode(text, type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise _unreadable(path, text, error) from None
    events = []
    for number, raw in enumerate(file.events, start=1):
        try:
            events.append(parse_event(bytes(raw)))
        except MalformedEvent as error:
            raise InputError(f"{path}, event {number}: {error}", _RECORD_AGAIN) from None
    return Recording(events, file.namespace, file.contract)


def _require_known(path: Path, head: _Head) -> None:
    if head.format != RECORDING_FORMAT:
        raise _no_recording(path)
    if head.version != RECORDING_VERSION:
        if isinstance(head.version, int) and head.version > RECORDING_VERSION:
            raise InputError(
                f"{path} is a recording of version {head.version}, newer than this lineage-lab can play.",
                "Upgrade lineage-lab.",
            )
        raise InputError(f"{path} has the unknown version {head.version!r:.40}.", _RECORD_AGAIN)


def _no_recording(path: Path) -> InputError:
    return InputError(
        f"{path} is not a recording.", "`lab record` writes one. Plain OpenLineage events go to --from."
    )


def _unreadable(path: Path, text: str, error: Exception) -> InputError:
    if not text.strip():
        return InputError(f"{path} is empty.", _RECORD_AGAIN)
    if "truncated" in str(error):
        return InputError(f"{path} is truncated: it ends in the middle of its JSON.", _RECORD_AGAIN)
    if RECORDING_FORMAT not in text:
        return _no_recording(path)
    return InputError(f"{path} is a damaged recording: {error}.", _RECORD_AGAIN)


def write_recording(path: Path, recording: Recording) -> None:
    head = {
        "format": RECORDING_FORMAT,
        "version": RECORDING_VERSION,
        "namespace": recording.namespace,
        "contract": recording.contract_text,
    }
    events = b",\n".join(map(msgspec.json.encode, recording.events))
    content = msgspec.json.encode(head).removesuffix(b"}") + b',\n"events":[\n' + events + b"\n]}\n"
    if len(content) > MAX_BYTES:
        raise InputError(
            f"The journal holds more than a recording's limit of {MAX_BYTES // MIB} MiB.",
            "Record a shorter run, after `lab reset`.",
        )
    write_atomically(path, content)


def record(path: Path) -> Recording:
    """Save the running lab's journal."""
    from lab.lifecycle.lineage import running_lineage

    _require_replaceable(path)
    running = running_lineage()
    events = [_without_host_details(event) for event in running.journal.portable_events()]
    if not events:
        raise InputError("The journal holds no events yet.", "Run the pipelines first, with `lab up`.")
    contract_text = yaml_text(running.contract) if running.contract else None
    recording = Recording(events, running.namespace, contract_text)
    recording.contract()
    write_recording(path, recording)
    return recording


def _require_replaceable(path: Path) -> None:
    if path.is_file():
        with path.open(encoding="utf-8", errors="replace") as stream:
            head = stream.read(_HEAD_CHARACTERS)
        if not head or RECORDING_FORMAT in head:
            return
    if path.exists():
        raise InputError(f"{path} exists, and is not a recording.", "Name another file, or delete that one.")


def _without_host_details(event: Document) -> Document:
    details = object_at(event, "run", "facets", "spark_applicationDetails")
    for key in _HOST_DETAILS:
        details.pop(key, None)
    return event
