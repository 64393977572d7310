"""Another machine, as a network namespace, with clusters that are set up as docs/clusters.md says."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import yaml

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.platforms import host_platform
from lab.components import COMPONENTS
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.runtimes.processes import Processes
from lab.runtimes.stack import all_recipes
from tests.outside.certificates import STORE_PASSWORD, make_certificates
from tests.outside.servers import QUICK, kafka_command

# From the range that is set aside for tests of networks. The namespace has no other route.
NEAR, FAR = "198.18.77.1", "198.18.77.2"
S3_KEY, S3_SECRET = "their-key", "s3cret-of-the-store"
TOKEN = "s3cret-of-the-journal"
KAFKA, S3, CATALOG = f"{FAR}:9092", f"http://{FAR}:9000", f"http://{FAR}:8181"
FLINK, CONNECT_WORKERS = f"https://{FAR}:8081", [f"https://{FAR}:8083", f"https://{FAR}:8084"]
_AWS = {"AWS_ACCESS_KEY_ID": S3_KEY, "AWS_SECRET_ACCESS_KEY": S3_SECRET, "AWS_REGION": "us-east-1"}
_LOGS_ITS_ENVIRONMENT = "org.apache.beam.runners.fnexecution.control.DefaultJobBundleFactory"
_ENDLESS_JOB = """
from pyflink.table import EnvironmentSettings, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.execute_sql("CREATE TABLE ticks (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1')")
t_env.execute_sql("CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole')")
t_env.execute_sql("INSERT INTO nowhere SELECT n FROM ticks")
"""


@contextmanager
def other_machine(folder):
    name = f"lab{os.getpid()}"
    site = Site(folder, name)
    subprocess.run(["ip", "netns", "add", name], check=True)
    try:
        for command in (
            f"link add {name} type veth peer name eth0 netns {name}",
            f"address add {NEAR}/30 dev {name}",
            f"link set {name} up",
            f"-n {name} address add {FAR}/30 dev eth0",
            f"-n {name} link set eth0 up",
            f"-n {name} link set lo up",
        ):
            subprocess.run(["ip", *command.split()], check=True)
        yield site
    finally:
        site.stop()
        subprocess.run(["ip", "link", "delete", name], check=False)
        subprocess.run(["ip", "netns", "delete", name], check=True)


class Site:
    def __init__(self, folder, namespace):
        folder.mkdir()
        self.folder, self._namespace, self._processes = folder, namespace, Processes(folder / "run")
        self._cache = Cache(read_settings().cache, all_recipes(COMPONENTS), host_platform())
        self.tls = make_certificates(folder / "tls", FAR)
        self.python = self._artifact("python") / "bin/python"
        keytool = [self._artifact("jdk") / "bin/keytool", "-importcert", "-noprompt", "-file", "ca.pem"]
        keytool += ["-keystore", "trust.p12", "-storepass", STORE_PASSWORD]
        subprocess.run(keytool, cwd=self.tls, check=True, capture_output=True)

    def stop(self):
        self._processes.stop(self._processes.records(), grace_s=0)

    def start_kafka(self):
        listeners = {"CLIENTS": KAFKA, "BROKERS": "127.0.0.1:9091", "CONTROLLER": "127.0.0.1:9093"}
        protocols = {"listener.security.protocol.map": ",".join(f"{name}:PLAINTEXT" for name in listeners)}
        self._spawn("kafka", kafka_command(self.folder, listeners, protocols | {"log.retention.ms": -1}))

    def start_stores(self):
        minio = [self._artifact("minio") / "bin/minio", "server", "objects", "--certs-dir", "certs"]
        root = {"MINIO_ROOT_USER": S3_KEY, "MINIO_ROOT_PASSWORD": S3_SECRET}
        quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
        self._spawn("minio", [*minio, "--address", f"{FAR}:9000"], root | quiet)
        catalog = [*self._java("catalog-launcher", "catalog"), "RestCatalog", FAR, 8181, "s3://warehouse"]
        self._spawn("catalog", catalog, _AWS | {"AWS_ENDPOINT_URL": S3})

    def start_connect(self, urls=CONNECT_WORKERS):
        """The workers want a client's certificate, and have other converters than the lab's own."""
        settings = {
            "bootstrap.servers": KAFKA,
            "group.id": "theirs",
            **{f"{kind}.storage.topic": f"their-{kind}" for kind in ("config", "offset", "status")},
            **{f"{kind}.storage.replication.factor": 1 for kind in ("config", "offset", "status")},
            **{f"{kind}.storage.partitions": 1 for kind in ("offset", "status")},
            **{
                f"{kind}.converter": "org.apache.kafka.connect.json.JsonConverter"
                for kind in ("key", "value")
            },
            "plugin.path": ",".join(str(self._artifact(name)) for name in ("lineage-smt", "s3-sink")),
            "plugin.discovery": "service_load",
            "config.providers": "env",
            "config.providers.env.class": "org.apache.kafka.common.config.provider.EnvVarConfigProvider",
            "offset.flush.interval.ms": 2000,
            "ssl.client.auth": "required",
            "rest.advertised.listener": "https",
            "ssl.keystore.location": self.tls / "server.p12",
            "ssl.truststore.location": self.tls / "trust.p12",
            **{f"ssl.{each}.password": STORE_PASSWORD for each in ("keystore", "truststore")},
        }
        for number, url in enumerate(urls):
            file = self.folder / f"connect-{number}.properties"
            file.write_text("".join(f"{k}={v}\n" for k, v in (settings | {"listeners": url}).items()))
            main = ["org.apache.kafka.connect.cli.ConnectDistributed", file]
            self._spawn(
                f"connect-{number}", [*self._java("connect"), *main], _AWS | {"LAB_JOURNAL_TOKEN": TOKEN}
            )

    def start_flink(self, taskmanagers=2):
        """Flink's own scripts start it, with stock settings. Its REST API wants a client's certificate."""
        home, own = self._artifact("flink") / "pyflink", self.folder / "flink"
        for name in ("lib", "log", "plugins", "checkpoints"):
            (own / name).mkdir(parents=True, exist_ok=True)
        connectors = self._artifact("flink-connectors").glob("jars/*.jar")
        for jar in (*home.glob("lib/*.jar"), *home.glob("opt/flink-python-*.jar"), *connectors):
            (own / "lib" / jar.name).symlink_to(jar)
        shutil.copytree(home / "conf", own / "conf")
        with (own / "conf/log4j-console.properties").open("a") as logging:
            logging.write(f"logger.bundles.name = {_LOGS_ITS_ENVIRONMENT}\nlogger.bundles.level = ERROR\n")
        stock = yaml.safe_load((home / "conf/config.yaml").read_text())
        settings = {
            "env.java.opts.all": f"{stock['env']['java']['opts']['all']} -XX:TieredStopAtLevel=1",
            **dict.fromkeys(("jobmanager.rpc.address", "taskmanager.bind-host"), FAR),
            **dict.fromkeys(("taskmanager.host", "rest.address", "rest.bind-address"), FAR),
            # It reaches its own blob server through loopback.
            "jobmanager.bind-host": "0.0.0.0",
            "jobmanager.memory.process.size": "1g",
            "taskmanager.memory.process.size": "1728m",
            "taskmanager.numberOfTaskSlots": 3,
            "io.tmp.dirs": str(own),
            "web.tmpdir": str(own),
            "security.ssl.rest.enabled": True,
            "security.ssl.rest.authentication-enabled": True,
            "security.ssl.rest.keystore": str(self.tls / "server.p12"),
            "security.ssl.rest.truststore": str(self.tls / "trust.p12"),
            **{
                f"security.ssl.rest.{each}-password": STORE_PASSWORD
                for each in ("keystore", "truststore", "key")
            },
        }
        (own / "conf/config.yaml").write_text(yaml.safe_dump(settings))
        self._flink = _AWS | {
            "JAVA_HOME": str(self._artifact("jdk")),
            "PYTHONPATH": str(self._artifact("flink")),
            "FLINK_HOME": str(home),
            "FLINK_PID_DIR": str(own),
            **{f"FLINK_{name.upper()}_DIR": str(own / name) for name in ("conf", "lib", "log", "plugins")},
        }
        self._spawn("jobmanager", [home / "bin/jobmanager.sh", "start-foreground"], self._flink)
        for number in range(taskmanagers):
            self._spawn(
                f"taskmanager-{number}", [home / "bin/taskmanager.sh", "start-foreground"], self._flink
            )

    def submit_own_job(self, name):
        """Someone else starts a job that never ends."""
        (self.folder / "job.py").write_text(_ENDLESS_JOB)
        client = [f"{self._flink['FLINK_HOME']}/bin/flink", "run", "--detached", f"-Dpipeline.name={name}"]
        client += ["--pyClientExecutable", self.python, "--python", "job.py"]
        self._spawn("their-client", client, self._flink)

    def _artifact(self, name):
        fetch(self._cache, [name], Progress())
        return self._cache.path(name)

    def _java(self, *artifacts):
        class_path = ":".join(f"{self._artifact(name)}/jars/*" for name in artifacts)
        return [self._artifact("jdk") / "bin/java", *QUICK, "-cp", class_path]

    def _spawn(self, name, command, variables=None):
        self._processes.spawn(
            name,
            ["nsenter", f"--net=/run/netns/{self._namespace}", *map(str, command)],
            environment={
                "PATH": os.environ["PATH"],
                "HOME": str(self.folder),
                "AWS_EC2_METADATA_DISABLED": "true",
                **(variables or {}),
            },
            folder=self.folder,
            log=self.folder / f"{name}.log",
        )
