"""A data check that has failed is tried again on what the streams have written since."""

from dataclasses import replace
from types import SimpleNamespace

from lab.core.checks import Check
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle import verify
from lab.lifecycle.session import open_session


def test_rows_that_show_only_at_a_checkpoint_are_asked_for_before_the_next_attempt(small_lab, monkeypatch):
    small_lab.up()
    file = small_lab.home.parent / "lab.yaml"
    file.write_text("version: 1\npipelines: {job: {engine: command, run: [python, -V]}}\n")
    flushed = []
    streams = SimpleNamespace(flush=flushed.append)
    monkeypatch.setattr(verify, "_check_pipeline", lambda session, name: Check(name, "passed", ""))
    monkeypatch.setattr(verify, "_own_checks", lambda session, name, is_current: [])
    monkeypatch.setattr(verify, "pipelines_of", lambda session, read_only: SimpleNamespace(streams=streams))
    attempts = []

    def check(data):
        attempts.append(list(flushed))
        assert flushed, "rows are missing"

    with open_session(replace(read_settings(), home=small_lab.home), Progress()) as session:
        findings = verify.verify(session, None, {"data.rows": check}, patience_s=30)
    assert (attempts, findings.data["data.rows"].status) == ([[], ["job"]], "passed")
