"""Kafka runs as one node in KRaft mode, which is both broker and controller."""

from lab.components.jvm.class_path import jars_of
from lab.components.jvm.launching import java, simple_logging
from lab.components.kafka.probe import KafkaProbe
from lab.core.server import Launch, Service, Site
from lab.runtimes.templates import render

# Fixed, since a broker refuses a data folder that was formatted under another id.
_CLUSTER_ID = "bGluZWFnZS1sYWIta2FmaQ"
_CONTAINER_LISTENER_PORT = 9092
CLASS_PATH = jars_of("kafka", "kafka")


def _launch(site: Site) -> Launch:
    port = site.port("kafka")
    listeners = {"HOST": (f"{site.bind}:{port}", f"127.0.0.1:{site.published_port('kafka')}")}
    if site.in_container:
        # Clients follow the advertised address, and the host and the containers need different ones.
        inner = _CONTAINER_LISTENER_PORT
        listeners["CONTAINERS"] = (f"{site.bind}:{inner}", f"{site.host('kafka')}:{inner}")
    properties = render(
        "config/kafka.properties",
        listeners=listeners,
        controller=f"127.0.0.1:{site.port('kafka-controller')}",
    )
    logging = simple_logging(info="kafka.server.KafkaRaftServer kafka.server.BrokerServer")
    jvm = java(site, CLASS_PATH, heap_mib=320, busy=True, options=logging)
    config = f"{site.config}/kafka.properties"
    return Launch(
        command=(*jvm, "kafka.Kafka", config),
        setup=(*jvm, "kafka.tools.StorageTool", "format", "--cluster-id", _CLUSTER_ID, "--config", config),
        files={"kafka.properties": properties},
    )


def bootstrap_address(host: str, port: int, *, from_container: bool) -> str:
    return f"{host}:{_CONTAINER_LISTENER_PORT if from_container else port}"


KAFKA = Service(
    name="kafka",
    launch=_launch,
    probe=KafkaProbe("kafka"),
    artifacts=("jdk", "kafka"),
    memory_limit_mib=768,
    memory_usual_mib=250,
    ports={"kafka": 19092, "kafka-controller": 9093},
    inner_ports=("kafka-controller",),
    scheme="kafka",
    has_api=True,
    takes_produced_data=True,
    stops_last=True,
    name_in_lineage="kafka:9092",
)
