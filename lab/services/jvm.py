"""How the lab starts a JVM: directly, since the vendors' scripts break on paths with spaces."""

from collections.abc import Sequence

from lab.artifacts.trust import TRUST_STORE_PASSWORD
from lab.services.declaration import Site

_TRUST_STORE = "trust.jks"


def java(site: Site, *, heap_mib: int, busy: bool = False, options: Sequence[str] = ()) -> tuple[str, ...]:
    """The command up to the class path. A `busy` JVM is one that every record passes through."""
    # Most of a short run is JVM start-up, which the optimising compiler only slows down.
    compiler = [] if busy and site.long_run else ["-XX:TieredStopAtLevel=1"]
    trust = [
        f"-Djavax.net.ssl.trustStore={site.config}/{_TRUST_STORE}",
        f"-Djavax.net.ssl.trustStorePassword={TRUST_STORE_PASSWORD}",
    ]
    return (
        f"{site.artifact('jdk')}/bin/java",
        *compiler,
        "-XX:+UseSerialGC",
        "-Xms32m",
        f"-Xmx{heap_mib}m",
        "-XX:+ExitOnOutOfMemoryError",
        "-XX:-UsePerfData",
        "-Djava.awt.headless=true",
        "-Dfile.encoding=UTF-8",
        "-Duser.timezone=UTC",
        *(trust if site.trust_store else []),
        *options,
    )


def trust_files(site: Site) -> dict[str, str | bytes]:
    return {_TRUST_STORE: site.trust_store} if site.trust_store else {}


def class_path(site: Site, *artifacts: str) -> tuple[str, str]:
    return "-cp", ":".join(f"{site.jars(name)}/*" for name in artifacts)


def opened(*packages: str) -> list[str]:
    return [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in packages]


def simple_logging(**levels: str) -> list[str]:
    """Options for slf4j-simple. Each keyword is a level, and its value the loggers, space-separated."""
    prefix = "-Dorg.slf4j.simpleLogger"
    return [
        f"{prefix}.showDateTime=true",
        f"{prefix}.dateTimeFormat=HH:mm:ss.SSS",
        f"{prefix}.defaultLogLevel=warn",
        *(f"{prefix}.log.{name}={level}" for level, names in levels.items() for name in names.split()),
    ]
