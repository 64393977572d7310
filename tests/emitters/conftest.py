import json
import os

import pytest

from tests.emitters.spec import validate


@pytest.fixture
def sent_events(tmp_path, monkeypatch):
    """Points OpenLineage's client, in child processes too, at a file. Call it for the validated events."""
    for name in [name for name in os.environ if name.startswith("OPENLINEAGE")]:
        monkeypatch.delenv(name)
    path = tmp_path / "events.jsonl"
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__TYPE", "file")
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__LOG_FILE_PATH", str(path))
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__APPEND", "true")
    return lambda: (
        [validate(json.loads(line)) for line in path.read_text().splitlines()] if path.exists() else []
    )
