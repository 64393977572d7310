import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.core.errors import InputError
from lab.experiments import recording as recordings
from lab.experiments.recording import SHIPPED, Recording, read_recording, write_recording
from lab.experiments.schedule import LONGEST_GAP_S, schedule, shift_to_now
from lab.journal.documents import time_of
from lab.lineage.readers.reading import read_lineage
from lab.preparing.scaffold import TEMPLATE_FOLDERS

NOW = datetime(2031, 5, 6, 12, tzinfo=UTC)
quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def event(at_s=0.0, kind="START", name="job", **more):
    time = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=at_s)
    job = {"namespace": "lab", "name": name}
    return {"eventTime": time.isoformat(), "eventType": kind, "run": {"runId": name}, "job": job, **more}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("recordings") / "talk.json"


@pytest.mark.parametrize("file", [SHIPPED, TEMPLATE_FOLDERS["cdc"] / "recording.json"], ids=["demo", "cdc"])
def test_a_shipped_recording_has_its_labs_contract_and_nothing_of_its_machine(file):
    recording = read_recording(file)
    assert recording.contract_text == file.with_name("lineage.yaml").read_text(), "Renew it: make recording"
    leaks = (
        r"""127\.0\.0\.1|localhost|userName|driverHost|file:|[\s"'=]/(home|Users|root|tmp|var|work|opt)\b"""
    )
    assert not re.search(leaks, file.read_text())


@quickly
@given(st.lists(st.text(), min_size=1, max_size=3), st.none() | st.text())
def test_any_names_and_contract_come_back_as_written(path, names, contract):
    recording = Recording([event(name=name) for name in names], "shop", contract)
    write_recording(path, recording)
    assert read_recording(path) == recording


@quickly
@given(st.integers(1, len(SHIPPED.read_bytes().rstrip()) - 1))
def test_a_recording_cut_anywhere_is_refused_as_truncated(path, length):
    path.write_bytes(SHIPPED.read_bytes()[:length])
    with pytest.raises(InputError, match="is truncated"):
        read_recording(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recording_that_an_editor_saved_again_is_the_same(path, encoding):
    text = json.dumps(json.loads(SHIPPED.read_bytes()), indent=2, sort_keys=True)
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert read_recording(path) == read_recording(SHIPPED)


def document(**changes):
    return json.dumps(
        {"format": "lineage-lab recording", "version": 1, "namespace": "lab", "events": [event()]} | changes
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("version: 1\n", "is not a recording"),
        (json.dumps(event()), "is not a recording"),
        (f"{json.dumps(event())}\n{json.dumps(event())}\n", "is not a recording"),
        (document(version=2, events={"changed": "entirely"}), "version 2, newer than"),
        (document(version="one"), "unknown version 'one'"),
        (document(events=[]), "damaged recording"),
        (document(namespace="a, b"), "damaged recording"),
        (document(events=[event(), {"job": 3}]), "event 2: "),
        (document(events=[event() | {"job": {}}]), "event 1: .*its job has no name"),
        # From Python 3.14 the parser gets further, and the limit of nesting refuses it.
        (
            document().replace('"START"', "[" * 100_000 + "]" * 100_000),
            "damaged recording|nested deeper than",
        ),
        (document(contract="version: 1\njobs: {}\n"), "The recording's contract.*lists no jobs"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_recording_is_refused_with_its_cause(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        read_recording(path).contract()


def test_a_newer_recording_is_refused_as_a_source_too(path):
    path.write_text(document(version=2))
    with pytest.raises(InputError, match="recording of version 2"):
        read_lineage([str(path)])


def test_a_recording_beyond_the_limit_is_neither_read_nor_written(path, monkeypatch):
    recording = read_recording(SHIPPED)
    monkeypatch.setattr(recordings, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read_recording(SHIPPED)
    with pytest.raises(InputError, match="limit"):
        write_recording(path, recording)


def test_pauses_are_never_negative_or_long_and_repeats_are_no_news():
    reads = [{"namespace": "kafka://kafka:9092", "name": "orders"}]
    events = [
        event(10),
        event(12, "RUNNING", inputs=reads),
        event(11, "RUNNING", inputs=reads),
        event(13, "RUNNING"),
        event(90_000, "COMPLETE"),
    ]
    assert [(step.pause_s, step.summary and step.summary.split()) for step in schedule(events)] == [
        (0, ["START", "job"]),
        (2, ["RUNNING", "job"]),
        (0, None),
        (1, None),
        (LONGEST_GAP_S, ["COMPLETE", "job"]),
    ]


@quickly
@given(st.lists(st.integers(0, 200), min_size=1, max_size=8), st.sampled_from([0.5, 1, 5, float("inf")]))
def test_moved_times_keep_their_distances_and_are_never_ahead_of_the_replay(times_s, speed):
    events = [event(at_s) for at_s in times_s]
    moved = shift_to_now(events, speed, NOW)
    assert len({time_of(new) - time_of(old) for new, old in zip(moved, events, strict=True)}) == 1
    assert max(map(time_of, moved)) >= NOW
    played_s = 0
    for step in schedule(moved):
        played_s += step.pause_s / speed
        assert time_of(step.event) <= NOW + timedelta(seconds=played_s + 0.001)


def test_times_that_cannot_be_moved_are_refused():
    with pytest.raises(InputError, match="thousands of years"):
        shift_to_now([event(), event() | {"eventTime": "9998-01-01T00:00:00Z"}], 1, NOW)


def test_the_cdc_labs_recording_meets_its_contract():
    folder = TEMPLATE_FOLDERS["cdc"]
    words = ["verify", "--from", folder / "recording.json", "--contract", folder / "lineage.yaml"]
    said = subprocess.run([sys.executable, "-m", "lab", *words], capture_output=True, text=True, check=True)
    assert "ok    lineage.private.customers.email" in said.stdout
