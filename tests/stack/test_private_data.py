"""`data.private.*` on real servers."""

import re

import pytest

from lab.resources import JOBS
from lab.testing import Lab
from tests.stack.queries import failures

pytestmark = pytest.mark.stack

LAB = """
version: 1
contract: lineage.yaml
datasets:
  people: {topic: people}
  audit: {topic: audit}
  exports: {bucket: files, prefix: exports}
pipelines:
  signup: {engine: command, run: [python, signup.py]}
"""
CONTRACT = """
version: 1
datasets:
  people: {namespace: "kafka://*", name: people}
jobs:
  signup: {outputs: [people]}
private:
  people.email: {allowed_in: []}
"""
JOB = """
import gzip, json, os
import boto3
from kafka import KafkaProducer
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import kafka_topic

servers = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
with reported_run("signup") as run:
    run.writes(kafka_topic(servers, "people", {"email": "string"}))
    kafka = KafkaProducer(bootstrap_servers=servers)
    ann = json.dumps({"email": "zo\\u00eb@private.test"}).encode()
    for value in (ann, None, b"\\xff", b'{"email": "cut@private.test", "na'):
        kafka.send("people", key=b"1", value=value)
    kafka.send("audit", key=b"cut@private.test")
    kafka.send("audit", value=b"{}", headers=[("by", "zo\\u00eb@private.test".encode())])
    kafka.send("audit", value=json.dumps({"request": ann.decode()}).encode())
    kafka.close()
    boto3.client("s3").put_object(Bucket="files", Key="exports/a.json.gz", Body=gzip.compress(ann))
"""


def test_the_demos_emails_are_found_in_its_dead_letters_and_nowhere_else(lab, tmp_path):
    strict = re.sub(r"allowed_in: \[.*?\]", "allowed_in: [archive]", (JOBS / "lineage.yaml").read_text())
    (tmp_path / "strict.yaml").write_text(strict)
    detail = failures(lab.verify(tmp_path / "strict.yaml"))["data.private.orders.customer_email"]
    places = re.findall(r" are in (\S+): ", detail)
    assert places and all(place.startswith("rejected.payload") for place in places)
    assert "@" not in detail


@pytest.mark.extended
def test_leaks_that_no_event_reports_are_found_in_keys_headers_and_files(tmp_path):
    for name, text in {"lab.yaml": LAB, "lineage.yaml": CONTRACT, "signup.py": JOB}.items():
        (tmp_path / name).write_text(text)
    with Lab(tmp_path / "home") as lab:
        flags = ["--file", tmp_path / "lab.yaml", "--runtime", "native", "--lineage", "journal"]
        ran = lab.cli("up", *flags, exit_code=1)
        [failure] = [check for check in lab.verify().checks if check.status == "failed"]
        logs = [path.read_text() for path in (lab.home / "logs").iterdir()]
        assert "private.test" not in "".join([ran.stdout, ran.stderr, str(lab.events()), *logs])
    assert failure.name == "data.private.people.email"
    assert [line.partition(" are in ")[2] for line in failure.detail.splitlines()[:-1]] == [
        "audit (headers): 1 row",
        "audit (key): 1 row",
        "audit.request.email: 1 row",
        "exports.email: 1 row",
    ]
