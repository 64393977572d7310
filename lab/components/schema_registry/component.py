"""A lab with Avro topics uses its own schema registry, or an outside one."""

import re

from lab.components.jvm.launching import JVM_VARIABLES
from lab.components.kafka.store import TopicSpec
from lab.components.schema_registry.client import USER_INFO, Registry
from lab.components.schema_registry.server import APICURIO_API, CLASS_PATH, CONFLUENT_API, REGISTRY
from lab.core.component import OUTSIDE_TIMEOUT_S, Component, Plan
from lab.core.endpoints import Endpoint, Endpoints
from lab.core.engine import Text
from lab.definition.documents import mistake
from lab.definition.lab import Lab
from lab.definition.lab_file import HttpUrl, Outside


class OutsideRegistry(Outside, frozen=True):
    """An existing schema registry. `url` is that of its Confluent API."""

    url: HttpUrl
    username: Text | None = None
    password: Text | None = None


class SchemaRegistry(Component):
    name = "schema_registry"
    only_where_used = True
    servers = (REGISTRY,)
    warm_ups = (CLASS_PATH,)
    withheld_variables = JVM_VARIABLES
    artifact_sizes_mib = (("schema-registry", 220),)
    outside_key = "schema-registry"
    outside_model = OutsideRegistry

    def is_used_by(self, lab: Lab) -> bool:
        topics = (each for each in lab.file.datasets.values() if isinstance(each, TopicSpec))
        return lab.names_outside(self.outside_key) or any(each.format == "avro" for each in topics)

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        return _endpoint(f"http://{host}:{port}{CONFLUENT_API}")

    def outside_endpoint(self, outside: OutsideRegistry) -> Endpoint:
        user_info = f"{outside.username}:{outside.password}" if outside.username else None
        return _endpoint(outside.url.rstrip("/"), user_info)

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        registry = Registry(endpoints, OUTSIDE_TIMEOUT_S)
        registry.subjects()
        registry.close()

    def check_lab(self, lab: Lab) -> None:
        outside, keys = lab.written_outside(self.outside_key), ["services", self.outside_key]
        if isinstance(outside, OutsideRegistry):
            if bool(outside.username) != bool(outside.password):
                raise mistake(
                    lab.path, keys, "it has only half of a login", "Give `username` and `password`."
                )
            if re.match(r"https?://[^/]*@", outside.url):
                remedy = "Give them as `username` and `password`, which reach no log."
                raise mistake(lab.path, [*keys, "url"], "the URL holds credentials", remedy)


def _endpoint(url: str, user_info: str | None = None) -> Endpoint:
    variables = {"SCHEMA_REGISTRY_URL": url}
    # Apicurio's converter speaks only its own API, which lies beside Confluent's.
    if apicurio := re.fullmatch(r"(.*)/apis/ccompat/v\d+", url):
        variables["APICURIO_REGISTRY_URL"] = apicurio[1] + APICURIO_API
    if not user_info:
        return Endpoint(url, {}, variables)
    secret = "SCHEMA_REGISTRY_USER_INFO"
    return Endpoint(url, {USER_INFO: user_info}, variables | {secret: user_info}, (secret,))


COMPONENT = SchemaRegistry()
