"""Flink runs as a session cluster, to which a client submits each job."""

import functools
from collections.abc import Sequence
from pathlib import Path

from lab.artifacts.cache import JARS
from lab.components.flink.probe import TaskManagerProbe
from lab.components.jvm.class_path import ClassPath
from lab.components.jvm.launching import java, log4j_settings, opened, trust_files
from lab.components.kafka.properties import kafka_key_files
from lab.core.lineage_clients import CLIENT_FILE, client_settings
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site
from lab.definition.lab import Lab
from lab.runtimes.templates import render

ARTIFACTS = ("jdk", "python", "flink", "flink-connectors", "openlineage-flink")
# Thread mode loads a native library, which one JVM can do only once. So flink-python, from opt/, is on
# the class path, where all jobs share it, and not in each job's own class loader.
CLASS_PATH = ClassPath(
    "flink",
    (
        ("flink-connectors", JARS),
        ("openlineage-flink", JARS),
        ("flink", "pyflink/lib"),
        ("flink", "pyflink/opt"),
    ),
)
CLIENT_CLASS = "org.apache.flink.client.cli.CliFrontend"
CHECKPOINTS = "checkpoints"
_EMPTY_JAR = b"PK\x05\x06" + bytes(18)
# All that lasts is in checkpoints, and stopped together the servers wait 5 s for each other.
_STOP_SIGNAL = "SIGKILL"
_FRAMEWORK_HEAP_MIB = 128
# Each server has two timers, which would wake it every 10 ms.
_SLOW_TIMERS = "-Dpekko.scheduler.tick-duration=100ms"
_MODULE_ACCESS = [
    *opened("java.lang", "java.lang.reflect", "java.net", "java.io", "java.nio", "java.text", "java.time"),
    *opened("java.util", "java.util.concurrent", "java.util.concurrent.atomic", "java.util.concurrent.locks"),
    *opened("sun.nio.ch"),
    "--add-exports=java.base/sun.net.util=ALL-UNNAMED",
]


def format_artifacts(lab: Lab) -> tuple[str, ...]:
    """Name the jars that only some labs' jobs get. They are not the cluster's, whose class path is fixed."""
    return ("flink-avro",) if any(each.name == "schema_registry" for each in lab.components) else ()


def _heap_mib(site: Site) -> int:
    return 1280 if site.long_run else 640


def _flink(
    site: Site,
    main: Sequence[str],
    *,
    heap_mib: int,
    busy: bool = False,
    folder: Path | None = None,
    host_paths: tuple[Path, ...] = (),
) -> Launch:
    home = f"{site.artifact('flink')}/pyflink"
    python = f"{site.artifact('python')}/bin/python"
    config = render(
        "config/flink.yaml",
        bind=site.bind,
        jobmanager=site.host("flink-jobmanager"),
        rest_port=site.port("flink"),
        rpc_port=site.port("flink-rpc"),
        blob_port=site.port("flink-blob"),
        task_heap_mib=_heap_mib(site) - _FRAMEWORK_HEAP_MIB,
        framework_heap_mib=_FRAMEWORK_HEAP_MIB,
        temporary=f"{site.data}/tmp",
        python=python,
        workers=site.workers,
        journal=site.endpoints.journal,
        namespace=site.endpoints.namespace,
        # The listener asks Flink without TLS or credentials, and takes a token only from a file. So with
        # either of these it runs in the client alone, and the lab reports a job's end.
        tracks_jobs=not site.endpoints.token and not site.endpoints.access("flink"),
    )
    own_settings, token = ([folder / CLIENT_FILE], site.endpoints.token) if folder else ([], None)
    options = [*_MODULE_ACCESS, _SLOW_TIMERS, log4j_settings(site, "log4j.properties")]
    return Launch(
        command=(
            *java(site, CLASS_PATH, heap_mib=heap_mib, busy=busy, options=options),
            *main,
        ),
        environment={
            **site.endpoints.environment(),
            "OPENLINEAGE_CONFIG": f"{site.config}/{CLIENT_FILE}",
            "FLINK_HOME": home,
            "FLINK_CONF_DIR": site.config,
            "FLINK_LIB_DIR": f"{home}/lib",
            "FLINK_OPT_DIR": site.config,
            "FLINK_PLUGINS_DIR": f"{site.config}/no-plugins",
            "PYTHONPATH": f"{site.artifact('flink')}:{site.emitters_code}:{site.config}",
            "PYTHONNOUSERSITE": "1",
            "PYTHONHOME": site.artifact("python"),
        },
        files={
            "config.yaml": config,
            CLIENT_FILE: client_settings(site.endpoints.journal, own_settings, token),
            "sitecustomize.py": render("config/flink-sitecustomize.py"),
            "log4j.properties": render("config/flink-log4j.properties"),
            # The client uploads the jar of this name in FLINK_OPT_DIR with every job: 40 MB that the
            # cluster has on its class path already.
            "flink-python-none.jar": _EMPTY_JAR,
            **trust_files(site),
        },
        host_paths=(*host_paths, *kafka_key_files(site.endpoints)),
        folder=folder,
    )


def _launch_jobmanager(site: Site) -> Launch:
    main = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
    return _flink(site, [main, "--configDir", site.config], heap_mib=384)


def _launch_taskmanager(name: str, site: Site) -> Launch:
    main = ["org.apache.flink.runtime.taskexecutor.TaskManagerRunner", "--configDir", site.config]
    identity = [f"-Dtaskmanager.resource-id={name}", f"-Dtaskmanager.host={site.host(name)}"]
    return _flink(site, [*main, *identity], heap_mib=_heap_mib(site), busy=True)


def launch_client(
    site: Site, arguments: Sequence[str], *, folder: Path, host_paths: tuple[Path, ...]
) -> Launch:
    main = [CLIENT_CLASS, *arguments]
    return _flink(site, main, heap_mib=512, folder=folder, host_paths=host_paths)


JOBMANAGER = Service(
    name="flink-jobmanager",
    launch=_launch_jobmanager,
    probe=HttpProbe("flink", "/overview"),
    artifacts=ARTIFACTS,
    memory_limit_mib=896,
    memory_usual_mib=300,
    stop_signal=_STOP_SIGNAL,
    ports={"flink": 8081, "flink-rpc": 6123, "flink-blob": 6124},
    inner_ports=("flink-rpc", "flink-blob"),
    volumes=(CHECKPOINTS,),
    pages={"flink": "flink"},
)


def taskmanager(number: int) -> Service:
    name = "flink-taskmanager" if number == 1 else f"flink-taskmanager-{number}"
    return Service(
        name=name,
        launch=functools.partial(_launch_taskmanager, name),
        probe=TaskManagerProbe(name),
        artifacts=ARTIFACTS,
        memory_limit_mib=2304,
        memory_usual_mib=550,
        # It would hold on to the dead one's jobs until their heartbeat timed out.
        master=JOBMANAGER.name,
        stop_signal=_STOP_SIGNAL,
        volumes=(CHECKPOINTS,),
    )
