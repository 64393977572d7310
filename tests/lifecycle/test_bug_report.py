import json
from pathlib import Path

from lab.definition.settings import read_settings
from tests.artifacts.machine import machine, server

__all__ = ["machine", "server"]

LAB = """version: 1
pipelines:
  job: {engine: pyspark, file: job.py, config: {store.password: "hush in-file", other: "${PLAIN_NAME}"}}
"""
LOG = """Connecting with hush in-file
The job got hush-named and hush-variable
GET https://me:hush-url@mirror.invalid/a?signature=hush-query
sasl.jaas.config = Module required username="me" password="hush-jaas";
{"secret_key": "hush-json"}
Authorization: Basic hush-header
java.lang.OutOfMemoryError: Java heap space
"""


def write_log():
    (logs := read_settings().home / "logs").mkdir(parents=True)
    (logs / "job.log").write_text(LOG)


def test_the_report_has_the_machine_the_checks_and_the_logs_but_no_secret(machine, monkeypatch):
    monkeypatch.setenv("PLAIN_NAME", "hush-named")
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "hush-variable")
    Path("lab.yaml").write_text(LAB)
    write_log()
    text = machine.lab("doctor", "--report").text
    assert "hush" not in text
    for part in (
        "on Python 3.",
        "OPENLINEAGE_API_KEY",
        "no `docker` command",
        "disk.home",
        "Java heap space",
    ):
        assert part in text


def test_a_lab_file_that_cannot_be_read_still_gives_a_report_but_no_logs(machine):
    Path("lab.yaml").write_text(LAB.replace("pyspark", "unknown"))
    write_log()
    result = machine.lab("doctor", "--report", "--json")
    report = json.loads(result.text)["report"]
    assert (result.code, "on Python 3." in report, "The logs are left out" in report) == (3, True, True)
    assert "hush" not in report
