"""Ask each outside server one real question, so that a wrong address or password is named at once."""

import functools
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from lab.core.errors import ServiceError
from lab.core.steps import Step, run_steps
from lab.definition.endpoints import WAREHOUSE_BUCKET, Endpoints
from lab.definition.lab import Lab
from lab.definition.lab_file import OutsideServices

_TIMEOUT_S = 8


def check_outside_servers(
    lab: Lab, outside: OutsideServices, endpoints: Endpoints, api_key: str | None
) -> None:
    def kafka() -> None:
        from lab.stores.topics import Topics

        topics = Topics(endpoints, _TIMEOUT_S)
        topics.names()
        topics.close()

    def s3() -> None:
        from lab.stores.objects import Objects

        assert endpoints.s3
        buckets = [each.bucket for each in lab.file.datasets.values() if each.bucket]
        for bucket in buckets or [WAREHOUSE_BUCKET]:
            Objects(endpoints.s3).has_bucket(bucket)

    def catalog() -> None:
        from lab.stores.tables import Tables

        Tables(endpoints).exists("lab.probe")

    def spark() -> None:
        master = urlsplit((endpoints.spark_master or "").split(",")[0])
        try:
            socket.create_connection((master.hostname or "", master.port or 7077), _TIMEOUT_S).close()
        except OSError as error:
            raise ServiceError(f"The Spark master at {endpoints.spark_master} failed: {error}") from None

    def marquez() -> None:
        from lab.lineage.readers.marquez import read_events

        next(read_events(endpoints.marquez or "", api_key=api_key), None)

    questions = {"kafka": kafka, "s3": s3, "catalog": catalog, "spark": spark, "marquez": marquez}
    run_steps(
        {
            name: Step(functools.partial(_ask, name, ask))
            for name, ask in questions.items()
            if getattr(outside, name)
        }
    )


def _ask(name: str, question: Callable[[], None]) -> None:
    try:
        question()
    except ServiceError as error:
        setting = f"services.{name} in the lab file" + (", or LAB_MARQUEZ_URL" if name == "marquez" else "")
        raise ServiceError(
            f"The outside server `{name}` is unreachable or refuses the credentials. {error.cause}",
            f"Check {setting}. No job was submitted.",
        ) from None


def on_this_machine(outside: OutsideServices) -> list[str]:
    """The outside servers on loopback, which no container can reach."""
    servers = {name: getattr(outside, name) for name in outside.__struct_fields__}
    hosts = {
        name: urlsplit(f"//{each.url.rpartition('//')[2].split(',')[0]}").hostname or ""
        for name, each in servers.items()
        if each
    }
    return [name for name, host in hosts.items() if host in ("localhost", "::1") or host.startswith("127.")]
