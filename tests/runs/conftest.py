import pytest

from lab.core import waiting
from lab.lifecycle import pipelines, run_records, status
from tests.runs.fakes import FakeLab


@pytest.fixture
def fake(tmp_path, monkeypatch):
    lab = FakeLab(tmp_path)
    monkeypatch.setattr(run_records, "JournalClient", lambda url: lab.journal)
    for module in (pipelines, run_records, status):
        monkeypatch.setattr(module, "COMPONENTS", lab.components)
    sleep = waiting.time.sleep
    monkeypatch.setattr(waiting.time, "sleep", lambda seconds: sleep(seconds / 100))
    return lab
