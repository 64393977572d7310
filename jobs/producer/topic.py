"""Sends a batch so that each record arrives once, however often the producer is killed and run again.

The topic is the only memory: a header on each record names its batch, the topic's size when that
batch began, and the record's place in it.
"""

import contextlib
import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError
from orders import Malformed, parse

from producer.records import BadInput, Record

HEADER = "lab-batch-v1"
TIMEOUT_S = 30
# kafka-python buffers without limit, so only waiting for it keeps memory flat.
FLUSH_EVERY = 10_000


def _settings(servers: str, **ours: object) -> dict[str, Any]:
    return {
        "bootstrap_servers": servers.split(","),
        "bootstrap_timeout_ms": 10_000,
        "allow_auto_create_topics": False,
        "metrics_enabled": False,
        **ours,
        **json.loads(os.environ.get("KAFKA_PYTHON_OPTIONS") or "{}"),
    }


def _scan(consumer: Any, ends: dict[Any, int]) -> Iterator[Any]:
    consumer.assign(list(ends))
    consumer.seek_to_beginning()
    deadline = time.monotonic() + TIMEOUT_S
    while any((consumer.position(part, TIMEOUT_S * 1000) or 0) < end for part, end in ends.items()):
        for messages in consumer.poll(timeout_ms=200, max_records=10_000).values():
            yield from messages
            deadline = time.monotonic() + TIMEOUT_S
        if time.monotonic() > deadline:
            raise KafkaError(f"the topic could not be read for {TIMEOUT_S} s")


def _order_id(value: bytes | None) -> bytes | None:
    try:
        return parse(value).order_id.encode()
    except Malformed:
        return None


class Batch:
    """Sends one batch. `own_orders` are a user's, keyed by order id: ids that the topic has are refused."""

    def __init__(self, topic: str, own_orders: Sequence[Record] | None = None) -> None:
        self.servers, self._topic = os.environ.get("KAFKA_BOOTSTRAP_SERVERS", ""), topic
        if not self.servers:
            raise BadInput("KAFKA_BOOTSTRAP_SERVERS is not set. Run `lab produce`, or add --dry-run.")
        self._token = os.environ.get("LAB_BATCH", uuid.uuid4().hex).encode()
        self._arrived = bytearray()  # By place in the batch. A failed send can leave gaps anywhere.
        with KafkaConsumer(**_settings(self.servers, fetch_max_wait_ms=50)) as consumer:
            self._partitions = sorted(consumer.partitions_for_topic(topic))
            if not self._partitions:
                raise KafkaError(f"there is no topic {topic}; `lab up` creates it")
            ends = consumer.end_offsets([TopicPartition(topic, each) for each in self._partitions])
            self.start: int = sum(ends.values())
            if own_orders or os.environ.get("LAB_BATCH_RESUMED") == "1":
                self._survey(_scan(consumer, ends), own_orders or ())

    def _survey(self, messages: Iterable[Any], own_orders: Sequence[Record]) -> None:
        places = {record.key: place for place, record in enumerate(own_orders)}
        taken: set[bytes] = set()
        for message in messages:
            token, *numbers = (dict(message.headers).get(HEADER) or b"").rsplit(b" ", 2)
            if numbers and token == self._token:
                self.start, place = map(int, numbers)
                # By id for a file, which may have been edited since the batch was interrupted.
                if not places:
                    self._mark_arrived(place)
                elif message.key in places:
                    self._mark_arrived(places[message.key])
            elif places and (order_id := _order_id(message.value)) and order_id in places:
                taken.add(order_id)
        if taken:
            examples = ", ".join(repr(each.decode()) for each in sorted(taken)[:3])
            raise BadInput(
                f"the topic already has {len(taken):,} of the file's order ids, such as {examples}. "
                "Nothing was sent.\nTake those orders out of the file, or empty the lab with `lab reset`."
            )

    def _mark_arrived(self, place: int) -> None:
        self._arrived.extend(bytes(max(0, place + 1 - len(self._arrived))))
        self._arrived[place] = True

    def send(self, records: Iterable[Record], rate: float | None = None) -> int:
        """Send the records that the topic lacks, and return their number once Kafka has them all."""
        producer = KafkaProducer(
            **_settings(self.servers, batch_size=256 * 1024, linger_ms=50, max_block_ms=TIMEOUT_S * 1000)
        )
        failures: list[Exception] = []

        def confirm() -> None:
            producer.flush(TIMEOUT_S)
            if failures:
                raise KafkaError(f"a record was refused: {failures[0]}")

        count, began = 0, time.monotonic()
        flush_every = int(min(FLUSH_EVERY, max(1, 5 * rate))) if rate else FLUSH_EVERY
        try:
            for place, record in enumerate(records):
                if place < len(self._arrived) and self._arrived[place]:
                    continue
                if rate and (early_s := began + count / rate - time.monotonic()) > 0:
                    time.sleep(early_s)
                producer.send(
                    self._topic,
                    key=record.key,
                    value=record.value,
                    timestamp_ms=record.timestamp_ms,
                    # In turn: keys are unique anyway, and even a small batch then reaches every partition.
                    partition=self._partitions[(self.start + place) % len(self._partitions)],
                    headers=[(HEADER, b"%b %d %d" % (self._token, self.start, place))],
                ).add_errback(failures.append)
                count += 1
                if count % flush_every == 0:
                    confirm()
            confirm()
        finally:
            _abandon(producer)
        return count


def _abandon(producer: Any) -> None:
    """Close without waiting: what is unconfirmed by now is left to the next run."""
    with contextlib.suppress(KafkaError):
        producer.close(timeout=0)
