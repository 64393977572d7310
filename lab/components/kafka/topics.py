"""Kafka topics and consumer groups are managed through kafka-python."""

import logging
import time
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import GroupIdNotFoundError, KafkaError, NoError, TopicAlreadyExistsError

from lab.components.kafka.properties import kafka_python_options
from lab.components.kafka.store import Offsets
from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError
from lab.core.store import Record
from lab.core.waiting import NotYet, wait_for

_TIMEOUT_S = 30

# Its failures reach the user as our errors; without a handler Python would print each retry too.
logging.getLogger("kafka").addHandler(logging.NullHandler())


class Topics:
    def __init__(self, endpoints: Endpoints, timeout_s: float = _TIMEOUT_S) -> None:
        self._servers = endpoints.url("kafka") or ""
        self._options = {
            "bootstrap_servers": self._servers.split(","),
            "bootstrap_timeout_ms": int(timeout_s * 1000),
            "reconnect_backoff_max_ms": 1000,
            **kafka_python_options(endpoints.properties("kafka")),
        }

    @cached_property
    def _admin(self) -> Any:
        return KafkaAdminClient(**self._options)

    @contextmanager
    def _service_errors(self) -> Iterator[None]:
        try:
            yield
        except (KafkaError, OSError) as error:
            raise ServiceError(f"Kafka at {self._servers} failed: {error}", "See `lab status`.") from None

    def names(self) -> set[str]:
        with self._service_errors():
            return set(self._admin.list_topics())

    def create(self, topic: str, partitions: int) -> None:
        # Results follow from the whole topic, so nothing may expire, however old its timestamp.
        settings = {"num_partitions": partitions, "configs": {"retention.ms": "-1"}}
        with self._service_errors():
            wait_for(
                f"the deletion of the earlier topic {topic}",
                lambda: self._admin.create_topics({topic: settings}, wait_for_metadata=True),
                timeout_s=_TIMEOUT_S,
                transient=(TopicAlreadyExistsError,),
            )

    def delete(self, topic: str) -> None:
        def gone() -> None:
            if topic in self.names():
                raise NotYet("it is still listed")

        if topic in self.names():
            with self._service_errors():
                self._admin.delete_topics([topic])
            wait_for(f"the deletion of topic {topic}", gone, timeout_s=_TIMEOUT_S)

    def bounds(self, topics: Collection[str], *, uncommitted: bool = False) -> tuple[Offsets, Offsets]:
        """Return each partition's first offset, and the one after its last committed (or any) record."""
        if not topics:
            return {}, {}
        from kafka.protocol.consumer import IsolationLevel

        isolation = IsolationLevel.READ_UNCOMMITTED if uncommitted else IsolationLevel.READ_COMMITTED

        def ask() -> tuple[Offsets, Offsets]:
            partitions = [
                TopicPartition(topic["name"], partition["partition_index"])
                for topic in self._admin.describe_topics(list(topics))
                for partition in topic["partitions"]
            ]
            first, end = (
                self._admin.list_partition_offsets(dict.fromkeys(partitions, spec), isolation)
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
            return _plain(first), _plain(end)

        with self._service_errors():
            # A broker that has just started has yet to become its partitions' leader.
            return wait_for("Kafka's offsets", ask, timeout_s=_TIMEOUT_S, transient=(KafkaError,))

    def committed(self, group: str) -> Offsets:
        def ask() -> Offsets:
            try:
                return _plain(self._admin.list_group_offsets(group)[group])
            except GroupIdNotFoundError:
                return {}

        with self._service_errors():
            offsets = wait_for(
                f"the offsets of group {group}", ask, timeout_s=_TIMEOUT_S, transient=(KafkaError,)
            )
        return {partition: offset for partition, offset in offsets.items() if offset >= 0}

    def commit(self, group: str, offsets: Offsets) -> None:
        """Set the offsets of a group that has no members."""
        wanted = {
            TopicPartition(*each): OffsetAndMetadata(offset, "", -1) for each, offset in offsets.items()
        }

        def ask() -> None:
            for error in self._admin.alter_group_offsets(group, wanted).values():
                if error is not NoError:
                    raise error()

        with self._service_errors():
            wait_for(f"the offsets of group {group}", ask, timeout_s=_TIMEOUT_S, transient=(KafkaError,))

    def delete_group(self, group: str) -> None:
        with self._service_errors():
            # A broker on which no group has been used has yet to elect their coordinator.
            wait_for(
                f"the deletion of group {group}",
                lambda: self._admin.delete_groups([group]),
                timeout_s=_TIMEOUT_S,
                transient=(KafkaError,),
            )

    def append(self, topic: str, records: Iterable[Record]) -> None:
        """Send each record with its own partition, timestamp and key."""
        with self._service_errors(), closing(KafkaProducer(**self._options, linger_ms=20)) as producer:
            sent = [
                producer.send(
                    topic,
                    value=each.value,
                    key=each.key,
                    partition=each.partition,
                    timestamp_ms=each.timestamp,
                )
                for each in records
            ]
            for each in sent:
                each.get(_TIMEOUT_S)

    def between(self, first: Offsets, end: Offsets) -> Generator[Record, None, None]:
        """Yield committed records, in order within each partition."""
        with closing(self.consume(first, end)) as records:
            yield from (
                Record(each.partition, each.offset, each.timestamp, each.key, each.value) for each in records
            )

    def consume(self, first: Offsets, end: Offsets) -> Generator[Any, None, None]:
        """Yield the same records as the client has them, with their headers."""
        unread = {TopicPartition(*each): end[each] for each in first if first[each] < end[each]}
        if not unread:
            return
        with self._service_errors():
            consumer = KafkaConsumer(
                **self._options,
                enable_auto_commit=False,
                isolation_level="read_committed",
                fetch_max_wait_ms=50,
                max_poll_records=2000,
                check_crcs=False,
            )
            # It would rest 100 ms between its first request for metadata and the one that names the topic.
            # kafka-python does not pass its `retry_backoff_ms` on to that place.
            with suppress(AttributeError):
                consumer._cluster.config["retry_backoff_ms"] = 5
            try:
                consumer.assign(list(unread))
                for partition in unread:
                    consumer.seek(partition, first[partition])
                yield from self._drain(consumer, unread)
            finally:
                consumer.close()

    def _drain(self, consumer: Any, unread: dict[Any, int]) -> Iterator[Any]:
        last_progress = time.monotonic()
        while unread:
            for partition, records in consumer.poll(timeout_ms=10).items():
                end = unread.get(partition, 0)
                yield from (each for each in records if each.offset < end)
                last_progress = time.monotonic()
            # By position, since a partition's last offsets may be transaction markers, which no poll returns.
            for partition in [each for each, end in unread.items() if consumer.position(each) >= end]:
                consumer.pause(partition)
                del unread[partition]
            if unread and time.monotonic() - last_progress > _TIMEOUT_S:
                raise ServiceError(
                    f"Kafka at {self._servers} has stopped sending records.", "See `lab status`."
                )

    def close(self) -> None:
        if "_admin" in self.__dict__:
            self._admin.close()


def _plain(answer: Mapping[Any, Any]) -> Offsets:
    return {(partition.topic, partition.partition): value.offset for partition, value in answer.items()}
