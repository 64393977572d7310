"""Real servers that no lab has started: a Spark standalone cluster, and a Kafka behind SASL and TLS."""

import os
import socket
import subprocess
from contextlib import contextmanager

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.components import COMPONENTS
from lab.core.progress import Progress
from lab.core.waiting import wait_for
from lab.definition.settings import read_settings
from lab.runtimes.environment import inherited_environment
from lab.runtimes.ports import assign_ports
from lab.runtimes.processes import Processes

PASSWORD = "s3cret-of-the-broker"
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx400m"]


def _cache(*names):
    cache = Cache(read_settings().cache, pinned_recipes(), host_platform())
    fetch(cache, ["jdk", *names], Progress())
    return cache


@contextmanager
def _running(folder, commands, port, environment=None):
    processes = Processes(folder / "run")
    try:
        for name, command in commands.items():
            variables = inherited_environment(COMPONENTS) | (environment or {})
            processes.spawn(
                name,
                list(map(str, command)),
                environment=variables,
                folder=folder,
                log=folder / f"{name}.log",
            )
        wait_for(
            "it to listen",
            lambda: socket.create_connection(("127.0.0.1", port)).close(),
            timeout_s=180,
            transient=(OSError,),
        )
        yield
    finally:
        processes.stop(commands, grace_s=0)


@contextmanager
def spark_cluster(folder):
    """Yields the master's URL."""
    cache = _cache("spark")
    folder.mkdir()
    home = cache.path("spark") / "pyspark"
    ports = assign_ports(["master", "master-ui", "worker-ui"], {}, ())
    java = [cache.path("jdk") / "bin/java", *QUICK, "-cp", f"{home}/jars/*"]
    url = f"spark://127.0.0.1:{ports['master']}"
    commands = {
        "master": [
            *java,
            "org.apache.spark.deploy.master.Master",
            "-h",
            "127.0.0.1",
            "-p",
            ports["master"],
            "--webui-port",
            ports["master-ui"],
        ],
        "worker": [
            *java,
            "org.apache.spark.deploy.worker.Worker",
            "-h",
            "127.0.0.1",
            "--webui-port",
            ports["worker-ui"],
            "-c",
            2,
            "-d",
            folder / "work",
            url,
        ],
    }
    environment = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.12"}
    with _running(folder, commands, ports["master"], environment):
        yield url


@contextmanager
def guarded_kafka(folder):
    """Yields the address, and the PEM file of the certificate to trust."""
    cache = _cache("kafka")
    folder.mkdir()
    ports = assign_ports(["clients", "brokers", "controller"], {}, ())
    keytool = [cache.path("jdk") / "bin/keytool", "-keystore", "broker.p12", "-storepass", "unguarded"]
    name = ["-dname", "CN=broker", "-ext", "san=ip:127.0.0.1"]
    subprocess.run(
        [*keytool, "-genkeypair", "-keyalg", "RSA", *name], cwd=folder, check=True, capture_output=True
    )
    subprocess.run(
        [*keytool, "-exportcert", "-rfc", "-file", "ca.pem"], cwd=folder, check=True, capture_output=True
    )
    login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_lab="{PASSWORD}";'
    listeners = {name.upper(): f"127.0.0.1:{port}" for name, port in ports.items()}
    settings = {
        "listener.security.protocol.map": "CLIENTS:SASL_SSL,BROKERS:PLAINTEXT,CONTROLLER:PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.clients.plain.sasl.jaas.config": login,
        "ssl.keystore.location": "broker.p12",
        "ssl.keystore.password": "unguarded",
    }
    with _running(folder, {"kafka": kafka_command(folder, listeners, settings)}, ports["clients"]):
        yield listeners["CLIENTS"], folder / "ca.pem"


def kafka_command(folder, listeners, own_settings):
    """Format a broker's storage in `folder`, and return the command that starts it there."""
    cache = _cache("kafka")
    settings = own_settings | {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{listeners['CONTROLLER']}",
        "controller.listener.names": "CONTROLLER",
        "inter.broker.listener.name": "BROKERS",
        "listeners": ",".join(f"{name}://{address}" for name, address in listeners.items()),
        "log.dirs": "log",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
    }
    (folder / "kafka.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = [cache.path("jdk") / "bin/java", *QUICK, "-cp", f"{cache.path('kafka')}/jars/*"]
    formatting = [
        "kafka.tools.StorageTool",
        "format",
        "-t",
        "b3V0c2lkZS1rYWZrYS0wMQ",
        "-c",
        "kafka.properties",
    ]
    subprocess.run([*java, *formatting], cwd=folder, check=True, capture_output=True, env=os.environ)
    return [*java, "kafka.Kafka", "kafka.properties"]
