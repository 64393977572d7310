"""Spark has no server here: each batch is a driver of its own, in local mode or on an outside master."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.artifacts.cache import JARS
from lab.components.jvm.class_path import ClassPath
from lab.components.jvm.launching import java, log4j_settings, opened, trust_files
from lab.core.lineage_clients import CLIENT_FILE, client_settings
from lab.core.server import Launch, Site
from lab.runtimes.templates import java_property, render

ARTIFACTS = ("jdk", "python", "spark", "spark-connectors", "openlineage-spark")
MAIN_CLASS = "org.apache.spark.deploy.SparkSubmit"
JDBC_DRIVER = "postgres-jdbc"
MEMORY_USUAL_MIB = 500
CLASS_PATH = ClassPath(
    "spark", (("spark", "pyspark/jars"), ("spark-connectors", JARS), ("openlineage-spark", JARS))
)
_MODULE_ACCESS = [
    *opened("java.lang", "java.lang.invoke", "java.lang.reflect", "java.io", "java.net", "java.nio"),
    *opened("java.util", "java.util.concurrent", "java.util.concurrent.atomic", "java.security"),
    *opened("sun.nio.ch", "sun.nio.cs", "sun.security.action", "sun.util.calendar"),
]


def launch_driver(
    site: Site,
    program: Sequence[str],
    *,
    settings: Mapping[str, str],
    jars: Sequence[str],
    folder: Path,
    heap_mib: int,
) -> Launch:
    """`jars` are artifacts. The properties file may hold secrets; a client's files go when it ends."""
    home = f"{site.artifact('spark')}/pyspark"
    python = f"{site.artifact('python')}/bin/python"
    endpoints = site.endpoints
    extra_jars = [site.jars(name) for name in ("spark-connectors", "openlineage-spark", *jars)]
    properties = render(
        "config/spark.properties",
        master=endpoints.url("spark"),
        journal=endpoints.journal,
        namespace=endpoints.namespace,
        s3={"url": endpoints.url("s3"), **endpoints.properties("s3")} if endpoints.url("s3") else None,
        catalog=endpoints.url("iceberg"),
        catalog_properties=endpoints.properties("iceberg"),
        temporary=f"{site.data}/tmp",
        shipped_jars=",".join(f"{each}/*.jar" for each in extra_jars),
    )
    properties += "".join(f"{java_property(key)}={java_property(value)}\n" for key, value in settings.items())
    options = [*_MODULE_ACCESS, log4j_settings(site, "log4j2.properties")]
    return Launch(
        command=(
            *java(site, CLASS_PATH, heap_mib=heap_mib, busy=True, options=options, more_jars=jars),
            *(MAIN_CLASS, "--properties-file", f"{site.config}/spark.properties"),
            *program,
        ),
        environment={
            **endpoints.environment(),
            "OPENLINEAGE_CONFIG": f"{site.config}/{CLIENT_FILE}",
            "PYTHONNOUSERSITE": "1",
            "SPARK_HOME": home,
            "PYSPARK_DRIVER_PYTHON": python,
            "PYTHONPATH": f"{site.artifact('spark')}:{site.emitters_code}",
            # An outside cluster's executors have a Python of their own, and must reach the driver.
            **({} if endpoints.url("spark") else {"PYSPARK_PYTHON": python, "SPARK_LOCAL_IP": "127.0.0.1"}),
        },
        files={
            "spark.properties": properties,
            CLIENT_FILE: client_settings(endpoints.journal, [folder / CLIENT_FILE]),
            "log4j2.properties": render("config/spark-log4j.properties"),
            **trust_files(site),
        },
        host_paths=(folder,),
        folder=folder,
    )
