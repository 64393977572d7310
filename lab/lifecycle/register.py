"""The register lists a user's labs outside their homes, so that one is found when its home is gone."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from lab.artifacts.pins import digest_of
from lab.core.files import write_atomically
from lab.runtimes.runtime import RuntimeName


class Entry(msgspec.Struct, frozen=True):
    home: str
    id: str
    runtime: RuntimeName
    version: int = 1


def _folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "lineage-lab" / "labs"


def _file(entry: Entry) -> Path:
    return _folder() / f"{digest_of(entry.home, entry.id)}.json"


def entries(home: Path | None = None) -> list[Entry]:
    """Return the labs that were started in this home, or in any."""
    found = []
    for path in _folder().glob("*.json"):
        with suppress(OSError, msgspec.DecodeError):
            found.append(msgspec.json.decode(path.read_bytes(), type=Entry))
    return sorted((each for each in found if home in (None, Path(each.home))), key=lambda each: each.home)


def add(entry: Entry) -> None:
    """A lab also runs for a user who can write nowhere but in its home. It is then not listed."""
    with suppress(OSError):
        if not _file(entry).exists():
            write_atomically(_file(entry), msgspec.json.encode(entry))


def remove(entry: Entry) -> None:
    with suppress(OSError):
        _file(entry).unlink()
