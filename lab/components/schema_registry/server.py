"""Apicurio Registry keeps its schemas in an H2 file, so that they last as long as the records do."""

from lab.components.jvm.class_path import jars_of
from lab.components.jvm.launching import java
from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site

CONFLUENT_API = "/apis/ccompat/v6"
APICURIO_API = "/apis/registry/v2"
CLASS_PATH = jars_of("schema-registry", "schema-registry")

_TRANSACTIONS = "com.arjuna.ats.internal.arjuna"
_SETTINGS = {
    # A kill would lose what H2 delays writing, and the system's own lock ends with the process.
    "quarkus.datasource.jdbc.url": "jdbc:h2:file:./registry;WRITE_DELAY=0;FILE_LOCK=FS",
    "quarkus.datasource.jdbc.initial-size": "1",
    "quarkus.datasource.jdbc.min-size": "1",
    # Any page in the user's browser could otherwise read and delete schemas.
    "quarkus.http.cors": "false",
    "quarkus.http.io-threads": "1",
    "quarkus.log.console.format": "%d{HH:mm:ss.SSS} %p %c{1} %m%n",
    "quarkus.log.level": "WARN",
    'quarkus.log.category."io.apicurio".level': "WARN",
    'quarkus.log.category."io.quarkus".level': "INFO",
    'quarkus.log.category."io.sentry".level': "ERROR",
    # These default to variables with common names, such as AUTH_ENABLED, which the user's shell may hold.
    "registry.auth.enabled": "false",
    "registry.events.ksink": "",
    "registry.events.kafka.config.bootstrap.servers": "",
    # It hands each failed request to Sentry's client, even with Sentry turned off.
    "sentry.dsn": "noop://localhost",
    # Its transaction manager would open a port only to have a number that no other process has.
    "CoreEnvironmentBean.processImplementationClassName": f"{_TRANSACTIONS}.utils.UuidProcessId",
}


def _launch(site: Site) -> Launch:
    address = {"quarkus.http.host": site.bind, "quarkus.http.port": str(site.port("schema-registry"))}
    options = [f"-D{key}={value}" for key, value in (address | _SETTINGS).items()]
    jvm = java(site, CLASS_PATH, heap_mib=192, options=options)
    return Launch(command=(*jvm, "io.quarkus.runner.GeneratedMain"))


REGISTRY = Service(
    name="schema-registry",
    launch=_launch,
    probe=HttpProbe("schema-registry", f"{CONFLUENT_API}/subjects"),
    artifacts=("jdk", "schema-registry"),
    memory_limit_mib=512,
    memory_usual_mib=180,
    ports={"schema-registry": 8080},
    takes_produced_data=True,
    stops_last=True,
    pages={"schema-registry": "schema-registry"},
)
