import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from lab.cli.main import main
from tests.lineage.making import lines

SHARED_EVENTS = Path(__file__).resolve().parents[3] / "shared" / "events"


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run `lab` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["lab", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exited:
            main()
        return Ran(exited.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def save(tmp_path):
    """Write events, text or bytes to a file, and return its path."""

    def write(content, name="events.jsonl"):
        content = lines(content) if isinstance(content, list) else content
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def shared_events():
    if not SHARED_EVENTS.is_dir():
        pytest.skip("the events written by other projects are not in ../shared/events")
    return SHARED_EVENTS
