"""A lab uses its own Kafka broker, or an outside cluster."""

import json
from collections.abc import Mapping

from msgspec import field

from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.kafka.properties import kafka_python_options
from lab.components.kafka.server import CLASS_PATH, KAFKA, bootstrap_address
from lab.components.kafka.store import TopicStore
from lab.core.component import OUTSIDE_TIMEOUT_S, Component, Plan
from lab.core.endpoints import Endpoint, Endpoints
from lab.core.engine import Scalar, Text
from lab.definition.lab_file import Outside, as_texts

# The most that a broker allows by default; the lab's own allows a week.
_OUTSIDE_DEFAULTS = {"transaction.timeout.ms": "900000"}


class OutsideKafka(Outside, frozen=True):
    """An existing Kafka cluster. `properties` are Java client properties."""

    url: Text
    properties: dict[str, Scalar] = field(default_factory=dict)


class Kafka(Component):
    name = "kafka"
    stores = (TopicStore,)
    calls = ("schema_registry",)
    servers = (KAFKA,)
    warm_ups = (CLASS_PATH,)
    withheld_variables = ("KAFKA_", *JVM_VARIABLES)
    outside_key = "kafka"
    outside_model = OutsideKafka

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        return _endpoint(bootstrap_address(host, port, from_container=from_container), {})

    def outside_endpoint(self, outside: OutsideKafka) -> Endpoint:
        secrets = ("KAFKA_PROPERTIES", "KAFKA_PYTHON_OPTIONS") if outside.properties else ()
        properties = _OUTSIDE_DEFAULTS | as_texts(outside.properties)
        return _endpoint(outside.url.removeprefix("kafka://"), properties, secrets)

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        from lab.components.kafka.topics import Topics

        topics = Topics(endpoints, OUTSIDE_TIMEOUT_S)
        topics.names()
        topics.close()


def _endpoint(bootstrap: str, properties: Mapping[str, str], secrets: tuple[str, ...] = ()) -> Endpoint:
    variables = {
        "KAFKA_BOOTSTRAP_SERVERS": bootstrap,
        "KAFKA_PROPERTIES": json.dumps(properties),
        "KAFKA_PYTHON_OPTIONS": json.dumps(kafka_python_options(properties)),
    }
    return Endpoint(bootstrap, properties, variables, secrets)


COMPONENT = Kafka()
