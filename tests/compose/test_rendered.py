"""A rendered project, started by plain compose through testcontainers: the sink against Kafka and MinIO."""

import json
import shlex
from urllib.parse import urlsplit

import httpx
import pytest
from kafka import KafkaProducer
from testcontainers.compose import DockerCompose

from lab.components.s3.component import COMPONENT as S3
from lab.components.s3.objects import Objects
from lab.core.endpoints import Endpoints
from lab.core.waiting import NotYet, wait_for
from lab.testing import Lab

pytestmark = pytest.mark.compose

SINK = {
    "connector.class": "io.lineagelab.connect.s3.S3SinkConnector",
    "topics": "events",
    "tasks.max": "2",
    "s3.bucket": "landing",
    "s3.prefix": "events",
    "s3.endpoint": "${env:AWS_ENDPOINT_URL}",
    "s3.region": "${env:AWS_REGION}",
    "s3.access.key.id": "${env:AWS_ACCESS_KEY_ID}",
    "s3.secret.access.key": "${env:AWS_SECRET_ACCESS_KEY}",
    "flush.records": "7",
    "flush.interval.ms": "200",
}
LAB = {
    "version": 1,
    "datasets": {"events": {"topic": "events"}, "archive": {"bucket": "landing"}},
    "pipelines": {"archive": {"engine": "connect", "config": SINK}},
}


def test_the_sink_archives_each_record_once_even_when_its_offsets_are_lost(docker, tmp_path):
    (tmp_path / "lab.yaml").write_text(json.dumps(LAB))
    project = tmp_path / "project"
    Lab(tmp_path / "home").cli("render", project, "--file", tmp_path / "lab.yaml", "--lineage", "journal")
    variables = dict(
        shlex.split(line)[1].split("=", 1) for line in (project / "env.sh").read_text().splitlines()
    )

    with DockerCompose(project, wait=True) as compose:
        address = urlsplit(variables["AWS_ENDPOINT_URL"])
        store = S3.own_endpoint(address.hostname, address.port, from_container=False)
        objects = Objects(Endpoints("lab", {"s3": store}))
        objects.ensure_bucket("landing")
        producer = KafkaProducer(bootstrap_servers=variables["KAFKA_BOOTSTRAP_SERVERS"])
        url = f"http://127.0.0.1:{compose.get_service_port('connect', 8083)}/connectors/archive"

        def send_and_await(numbers):
            for number in numbers:
                producer.send("events", json.dumps({"n": number}).encode())
            producer.flush()

            def archived():
                keys = [key for key, _ in objects.listing("landing", "events")]
                found = sorted(
                    json.loads(line)["n"] for key in keys for line in objects.lines("landing", key)
                )
                if numbers[-1] not in found:
                    raise NotYet(f"{len(found)} records")
                return found

            return wait_for("the archive", archived, timeout_s=90)

        def ask(method, path, **body):
            def attempt():
                if not (
                    answer := httpx.request(method, url + path, trust_env=False, timeout=60, **body)
                ).is_success:
                    raise NotYet(answer.text)

            wait_for(f"Connect to take {path}", attempt, timeout_s=90)

        ask("PUT", "/config", json=SINK)
        assert send_and_await(range(50)) == list(range(50))
        ask("PUT", "/stop")
        ask("DELETE", "/offsets")
        ask("PUT", "/config", json=SINK | {"flush.records": "11"})
        ask("PUT", "/resume")
        assert send_and_await(range(50, 80)) == list(range(80))
        producer.close()
