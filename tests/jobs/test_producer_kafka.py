"""The producer against a real broker of its own, which these tests may kill."""

import json
import socket
import subprocess
from contextlib import contextmanager

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.errors import KafkaError
from producer.generator import generate

from lab.artifacts.cache import JARS, Cache
from lab.artifacts.fetching import Fetcher
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.core.progress import Progress
from lab.core.waiting import NotYet, wait_for
from lab.definition.settings import read_settings
from tests.jobs.producing import COMMAND, environment

pytestmark = pytest.mark.stack

PARTITIONS = [TopicPartition("orders", each) for each in range(3)]
HEADER = "order_id,customer_email,item,price,supplier,bid_time\n"


def kafka_java():
    fetcher = Fetcher(Cache(read_settings().cache, pinned_recipes(), host_platform()), Progress())
    java, jars = fetcher.ensure("jdk") / "bin" / "java", fetcher.ensure("kafka") / JARS
    return [java, "-Xmx320m", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*"]


class Broker:
    def __init__(self, folder):
        with (
            socket.create_server(("127.0.0.1", 0)) as first,
            socket.create_server(("127.0.0.1", 0)) as second,
        ):
            self.address, controller = (f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second))
        self._java, self._settings = kafka_java(), folder / "server.properties"
        self._settings.write_text(
            f"process.roles=broker,controller\nnode.id=1\ncontroller.quorum.voters=1@{controller}\n"
            f"listeners=PLAINTEXT://{self.address},CONTROLLER://{controller}\n"
            f"controller.listener.names=CONTROLLER\nlog.dirs={folder / 'data'}\nlog.retention.ms=-1\n"
            "broker.session.timeout.ms=3000\nbroker.heartbeat.interval.ms=500\n"
        )
        storage = ["kafka.tools.StorageTool", "format", "-t", "bGluZWFnZS1sYWItdGVzdA", "-c", self._settings]
        subprocess.run([*self._java, *storage], check=True, capture_output=True)

    def start(self):
        self._process = subprocess.Popen(
            [*self._java, "kafka.Kafka", self._settings], stderr=subprocess.DEVNULL
        )
        wait_for("Kafka", self._create_topic, timeout_s=120, transient=(KafkaError,))
        wait_for("the topic", self.size, timeout_s=60, transient=(KafkaError,))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _create_topic(self):
        with KafkaAdminClient(bootstrap_servers=self.address) as admin:
            if "orders" not in admin.list_topics():
                admin.create_topics({"orders": {"num_partitions": 3, "replication_factor": 1}})

    def size(self):
        with KafkaConsumer(bootstrap_servers=self.address) as consumer:
            return sum(consumer.end_offsets(PARTITIONS).values())

    def records(self, prefix):
        """Timestamp, key and value of the records whose key begins with `prefix`, by partition."""
        with KafkaConsumer(bootstrap_servers=self.address, consumer_timeout_ms=30_000) as consumer:
            consumer.assign(PARTITIONS)
            consumer.seek_to_beginning()
            messages = [next(consumer) for _ in range(self.size())]
        wanted = [each for each in messages if each.key.startswith(prefix.encode())]
        return sorted((each.timestamp, each.key, each.value) for each in wanted), {
            m.partition for m in wanted
        }

    def produce(self, *arguments, **settings):
        env = environment(KAFKA_BOOTSTRAP_SERVERS=self.address, **settings)
        return subprocess.run([*COMMAND, *arguments], env=env, capture_output=True, text=True, timeout=120)

    @contextmanager
    def in_mid_batch(self, *arguments, **settings):
        before = self.size()

        def some_arrived():
            if self.size() == before:
                raise NotYet

        env = environment(KAFKA_BOOTSTRAP_SERVERS=self.address, **settings)
        with subprocess.Popen([*COMMAND, *arguments], env=env) as process:
            try:
                wait_for("the first records", some_arrived, timeout_s=60)
                yield process
            finally:
                process.kill()


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


def test_a_batch_reaches_every_partition_and_is_reported(broker, tmp_path):
    start, events = broker.size(), tmp_path / "events.jsonl"
    transport = json.dumps({"type": "file", "log_file_path": str(events), "append": True})
    result = broker.produce("--seed", "4", OPENLINEAGE_DISABLED="false", OPENLINEAGE__TRANSPORT=transport)
    assert (result.returncode, result.stderr) == (0, "Sent 1,000 records to orders.\n")
    assert broker.records(f"ord-{start}-") == (sorted(generate(1000, 4, start)), {0, 1, 2})
    last = json.loads(events.read_text().splitlines()[-1])
    (topic,) = last["outputs"]
    assert (last["eventType"], topic["namespace"]) == ("COMPLETE", f"kafka://{broker.address}")
    assert topic["outputFacets"]["outputStatistics"]["rowCount"] == 1000


def test_a_killed_batch_is_finished_exactly_even_after_another_batch(broker):
    start = broker.size()
    with broker.in_mid_batch("--orders", "5000", "--rate", "200", LAB_BATCH="killed"):
        pass
    assert 0 < broker.size() - start < 5000
    assert broker.produce("--orders", "7").returncode == 0
    for _ in range(2):
        assert broker.produce("--orders", "5000", LAB_BATCH="killed", LAB_BATCH_RESUMED="1").returncode == 0
    assert broker.records(f"ord-{start}-")[0] == sorted(generate(5000, 0, start))


def test_a_file_is_finished_once_and_its_ids_are_then_refused(broker, tmp_path):
    path = tmp_path / "own.csv"
    path.write_text(HEADER + "".join(f"own-{n},a@example.com,mug,1,Acme,2024-05-06\n" for n in range(2000)))
    with broker.in_mid_batch("--input", path, "--rate", "100", LAB_BATCH="file"):
        pass
    assert broker.produce("--input", path, LAB_BATCH="file", LAB_BATCH_RESUMED="1").returncode == 0
    path.write_text(path.read_text() + "own-new,a@example.com,mug,1,Acme,2024-05-06\n")
    again = broker.produce("--input", path)
    assert again.returncode == 2
    assert "already has 2,000 of the file's order ids, such as 'own-0'" in again.stderr
    sent = [record[:2] for record in broker.records("own-")[0]]
    assert sent == sorted((1714953600000, b"own-%d" % n) for n in range(2000))


@pytest.mark.extended
def test_a_batch_is_finished_exactly_after_the_broker_died(broker):
    start = broker.size()
    with broker.in_mid_batch("--orders", "20000", "--rate", "1000", LAB_BATCH="outage") as process:
        broker.kill()
        assert process.wait(timeout=90) == 3
    broker.start()
    assert broker.produce("--orders", "20000", LAB_BATCH="outage", LAB_BATCH_RESUMED="1").returncode == 0
    assert broker.records(f"ord-{start}-")[0] == sorted(generate(20000, 0, start))
