"""The records of a home that release 464024f wrote."""

import json
import os

import pytest

from lab.lifecycle.run_records import read_ledger
from lab.runs.code import definition_digest

LAB = """\
version: 1
pipelines:
  command: {engine: command, run: [python, -u, job.py, q.sql, 3, true]}
  module: {engine: command, run: [python, -m, job], after: [command]}
  sink: {engine: connect, config: {connector.class: Sink}, jars: [a.jar]}
  python: {engine: pyflink, file: job.py, args: [q.sql], streaming: true}
  java: {engine: flink-jar, file: a.jar, main_class: Main}
  batch: {engine: pyspark, file: job.py, config: {spark.driver.memory: 2g}}
"""
# As that release computed them.
DIGESTS = {
    "command": "80944498d31e9eb9",
    "module": "4f767536821b5554",
    "sink": "0955cb6e3de197ef",
    "python": "90f6ff22ca42a783",
    "java": "6b413a4c103aee38",
    "batch": "fb32535102cb7ea3",
}
RELEASED_KEYS = ("engine", "id", "definition", "inputs", "host", "state", "reported", "checkpointed", "error")


def test_definitions_have_the_released_digests(fake):
    for name, text in {
        "lab.yaml": LAB,
        "job.py": "import helper",
        "helper.py": "x = 1",
        "a.jar": "jar",
    }.items():
        (fake.folder / name).write_text(f"{text}\n")
    lab = fake.session.lab
    assert {name: definition_digest(lab, each) for name, each in lab.file.pipelines.items()} == DIGESTS


@pytest.mark.parametrize("edited", [False, True])
def test_only_a_file_that_is_newer_than_the_home_makes_its_pipelines_run(fake, edited):
    query, output, path = fake.folder / "q.sql", fake.folder / "out.csv", fake.home.path / "state.json"
    query.touch()
    stream = {"engine": "server", "streaming": True, "args": ["q.sql", "out.csv"]}
    fake.declare(copy=stream, total={"engine": "process", "args": ["q.sql"]})
    fake.up()
    state = json.loads(path.read_text())
    state["runs"] = {name: {key: run[key] for key in RELEASED_KEYS} for name, run in state["runs"].items()}
    path.write_text(json.dumps(state))
    output.touch()
    os.utime(path, (2000, 2000))
    os.utime(query, (3000, 3000) if edited else (1000, 1000))
    # `lab up` writes the state before it looks at any run.
    fake.home.update(ports={})
    assert sorted(fake.up()) == (["start copy", "start total", "stop copy"] if edited else [])
    assert fake.up() == []


@pytest.mark.parametrize("pending", [None, {"token": "two", "arguments": ["7"], "input_digest": None}])
def test_the_producer_sends_only_the_batch_that_was_pending(fake, pending):
    script = 'echo "$LAB_BATCH $LAB_BATCH_RESUMED $0" >> sent'
    fake.declare("make", make={"engine": "command", "run": ["sh", "-c", script]})
    (fake.folder / "sent").touch()
    ledger = {"version": 1, "last_finished": "one", "pending": pending}
    (fake.home.path / "producer.json").write_text(json.dumps(ledger))
    fake.up()
    fake.up()
    assert (fake.folder / "sent").read_text() == ("two 1 7\n" if pending else "")
    assert read_ledger(fake.home).last_finished == ("two" if pending else "one")
