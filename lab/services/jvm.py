"""How the lab starts a JVM: directly, since the vendors' scripts break on paths with spaces."""

import os
from collections.abc import Sequence
from pathlib import Path

from lab.artifacts.cache import JARS
from lab.artifacts.trust import TRUST_STORE_PASSWORD
from lab.services.declaration import ClassPath, Site

_TRUST_STORE = "trust.jks"
# Not for users: the benchmark's baseline sets it to `defaults`, and the recorder of class lists to a folder.
TUNING_VARIABLE = "LAB_INTERNAL_JVM_TUNING"


def jars_of(name: str, *artifacts: str) -> ClassPath:
    return ClassPath(name, tuple((artifact, JARS) for artifact in artifacts))


def java(
    site: Site,
    class_path: ClassPath,
    *,
    heap_mib: int,
    busy: bool = False,
    options: Sequence[str] = (),
    more_jars: Sequence[str] = (),
) -> tuple[str, ...]:
    """The command up to the main class. A `busy` JVM is one that every record passes through."""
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
        *(trust if site.trust_store else []),
        *options,
        # An archive holds as long as its own class path comes first.
        *("-cp", ":".join([class_path.on(site), *(f"{site.jars(name)}/*" for name in more_jars)])),
    )


def _tuning(site: Site, class_path: ClassPath, *, optimise: bool) -> list[str]:
    special = os.environ.get(TUNING_VARIABLE)
    if special == "defaults":
        return []
    archive = site.archive(class_path)
    sharing = [f"-XX:SharedArchiveFile={archive}"] if archive else []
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


def archive_command(site: Site, class_path: ClassPath, *, class_list: str, archive: str) -> tuple[str, ...]:
    """Writes the listed classes, parsed and verified, into a file that later JVMs only have to map."""
    return (
        *(f"{site.artifact('jdk')}/bin/java", "-Xshare:dump", "-XX:+UseSerialGC", "-Xmx2g", "-Xlog:disable"),
        *(
            f"-XX:SharedClassListFile={class_list}",
            f"-XX:SharedArchiveFile={archive}",
            "-cp",
            class_path.on(site),
        ),
    )


def trust_files(site: Site) -> dict[str, str | bytes]:
    return {_TRUST_STORE: site.trust_store} if site.trust_store else {}


def opened(*packages: str) -> list[str]:
    return [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages]


def log4j_settings(site: Site, name: str) -> str:
    return f"-Dlog4j.configurationFile={Path(site.config, name).as_uri()}"


def simple_logging(**levels: str) -> list[str]:
    """Options for slf4j-simple. Each keyword is a level, and its value the loggers, space-separated."""
    prefix = "-Dorg.slf4j.simpleLogger"
    return [
        f"{prefix}.showDateTime=true",
        f"{prefix}.dateTimeFormat=HH:mm:ss.SSS",
        f"{prefix}.defaultLogLevel=warn",
        *(f"{prefix}.log.{name}={level}" for level, names in levels.items() for name in names.split()),
    ]
