"""The lab starts each JVM directly, since the vendors' scripts break on paths with spaces."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from lab.artifacts.trust import TRUST_STORE_PASSWORD, java_trust_store
from lab.components.jvm.class_path import ClassPath
from lab.core.server import Site, SpeedOption

_TRUST_STORE = "trust.jks"
# Not for users: the benchmark's baseline sets it to `defaults`, and the recorder of class lists to a folder.
TUNING_VARIABLE = "LAB_INTERNAL_JVM_TUNING"
# These would give a JVM the options or the classes of the user's own installation.
JVM_VARIABLES = ("JAVA_", "_JAVA_", "JDK_JAVA_", "CLASSPATH", "HADOOP_")

_trust_store = functools.cache(java_trust_store)


def java(
    site: Site,
    class_path: ClassPath,
    *,
    heap_mib: int,
    busy: bool = False,
    options: Sequence[str] = (),
    more_jars: Sequence[str] = (),
) -> tuple[str, ...]:
    """Return the command up to the main class. A `busy` JVM is one that every record passes through."""
    trust = [
        f"-Djavax.net.ssl.trustStore={site.config}/{_TRUST_STORE}",
        f"-Djavax.net.ssl.trustStorePassword={TRUST_STORE_PASSWORD}",
    ]
    return (
        f"{site.artifact('jdk')}/bin/java",
        *_tuning(site, class_path, optimise=busy and site.long_run),
        f"-Xmx{heap_mib}m",
        "-XX:+ExitOnOutOfMemoryError",
        "-Djava.awt.headless=true",
        "-Dfile.encoding=UTF-8",
        "-Duser.timezone=UTC",
        # Engines make folders of fixed names in /tmp, which belong to whichever user came first.
        *([] if site.in_container else [f"-Djava.io.tmpdir={site.data}/tmp"]),
        *(trust if _uses_outside_servers(site) else []),
        *options,
        # An archive holds as long as its own class path comes first.
        *("-cp", ":".join([class_path.on(site), *(f"{site.jars(name)}/*" for name in more_jars)])),
    )


def _tuning(site: Site, class_path: ClassPath, *, optimise: bool) -> list[str]:
    special = os.environ.get(TUNING_VARIABLE)
    if special == "defaults":
        return []
    archive = class_path.archive_on(site)
    sharing = [SpeedOption(f"-XX:SharedArchiveFile={archive}")] if archive else []
    return [
        # Most of a short run is JVM start-up, which the optimising compiler only slows down.
        *([] if optimise else ["-XX:TieredStopAtLevel=1"]),
        *([f"-XX:DumpLoadedClassList={special}/{class_path.name}.%p"] if special else sharing),
        # At a random address, each JVM would rewrite an archive's pages and so have a copy of its own.
        *("-XX:+UnlockDiagnosticVMOptions", "-XX:ArchiveRelocationMode=0"),
        "-XX:+UseSerialGC",
        "-Xms64m",
        "-XX:-UsePerfData",
    ]


def _uses_outside_servers(site: Site) -> bool:
    """Say whether jobs are told of an outside server, whose certificate the pinned JDK may not know."""
    return any(site.endpoints.by_component[name].variables for name in site.outside)


def trust_files(site: Site) -> dict[str, str | bytes]:
    return {_TRUST_STORE: _trust_store()} if _uses_outside_servers(site) else {}


def opened(*packages: str) -> list[str]:
    return [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages]


def log4j_settings(site: Site, name: str) -> str:
    return f"-Dlog4j.configurationFile={Path(site.config, name).as_uri()}"


def simple_logging(**levels: str) -> list[str]:
    """Return options for slf4j-simple. Each keyword is a level, and its value a list of loggers."""
    prefix = "-Dorg.slf4j.simpleLogger"
    return [
        f"{prefix}.showDateTime=true",
        f"{prefix}.dateTimeFormat=HH:mm:ss.SSS",
        f"{prefix}.defaultLogLevel=warn",
        *(f"{prefix}.log.{name}={level}" for level, names in levels.items() for name in names.split()),
    ]
