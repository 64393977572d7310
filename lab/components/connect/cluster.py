"""Connectors can run on an outside cluster, whose workers have other settings and other connectors."""

from collections.abc import Iterator, Mapping

from lab.components.clusters import is_on_this_machine
from lab.components.connect.pipeline import ConnectPipeline
from lab.components.connect.server import client_variables
from lab.core.component import OUTSIDE_TIMEOUT_S
from lab.core.endpoints import Endpoints
from lab.core.engine import Mistake, as_text
from lab.core.errors import InputError, ServiceError
from lab.core.http import request
from lab.definition.clusters import ClusterEntry
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab

_BYTES = "org.apache.kafka.connect.converters.ByteArrayConverter"
# The lab's own worker gives these to every connector.
_WORKER_DEFAULTS = {
    "key.converter": _BYTES,
    "value.converter": _BYTES,
    "consumer.override.isolation.level": "read_committed",
}


class OutsideConnect(ClusterEntry, frozen=True):
    """An existing Kafka Connect cluster."""


def connector_name(endpoints: Endpoints, pipeline: str) -> str:
    """On a shared cluster the name starts with the lab's id, so it is never someone else's."""
    owner = endpoints.properties("connect").get("owner")
    return f"{owner}-{pipeline}" if owner else pipeline


def reach_mistakes(lab: Lab, entry: ClusterEntry) -> Iterator[Mistake]:
    if not lab.names_outside("kafka"):
        yield (), "the lab cannot follow connectors without their Kafka", "Give it as services.kafka."
    journal = lab.file.journal
    if not is_on_this_machine(entry.url) and (not journal or is_on_this_machine(journal.address)):
        remedy = "Give `journal: {listen: HOST:PORT}` an address of this machine that the workers reach."
        yield (), "this cluster cannot report lineage to a journal on loopback", remedy


def check_cluster(lab: Lab, endpoints: Endpoints) -> None:
    url, access = endpoints.url("connect"), endpoints.access("connect")
    listing = f"{url}/connector-plugins?connectorsOnly=false"
    plugins = request("Connect", "GET", listing, timeout_s=OUTSIDE_TIMEOUT_S, access=access)
    if not isinstance(plugins, list) or not all(isinstance(each, dict) for each in plugins):
        raise ServiceError(f"{url} is not Connect's REST API.")
    classes = {str(each.get("class")) for each in plugins}
    for name, pipeline in lab.file.pipelines.items():
        for wanted in _classes_of(pipeline) if isinstance(pipeline, ConnectPipeline) else ():
            # A short name may be an alias, and a reference is for the worker to fill in.
            if "." in wanted and "$" not in wanted and wanted not in classes:
                raise InputError(
                    f"The cluster at {url} has no plugin with {wanted}, which {name} needs.",
                    "Install it on every worker, as docs/clusters.md says. No job was submitted.",
                )


def for_cluster(lab: Lab, endpoints: Endpoints, settings: Mapping[str, str]) -> dict[str, str]:
    """Fill in the lab's addresses. Secrets stay references, or Connect would store them in a topic."""
    if not endpoints.access("connect"):
        return dict(settings)
    public = endpoints.public_environment()
    # With no properties of the user's, Kafka's are the lab's own defaults.
    if not endpoints.by_component["kafka"].secrets:
        properties = endpoints.properties("kafka")
        public |= {name: properties[key] for key, name in client_variables("KAFKA", properties).items()}
    if lab.file.journal:
        public["OPENLINEAGE_URL"] = lab.file.journal.address
    return {
        key: ENVIRONMENT_REFERENCE.sub(lambda reference: public.get(reference[1], reference[0]), value)
        for key, value in {**_WORKER_DEFAULTS, **settings}.items()
    }


def _classes_of(pipeline: ConnectPipeline) -> list[str]:
    config = {key: as_text(value) for key, value in pipeline.config.items()}
    keys = ["connector.class", "key.converter", "value.converter"]
    for kind in ("transforms", "predicates"):
        keys += [f"{kind}.{alias}.type" for alias in config.get(kind, "").replace(",", " ").split()]
    return [config[key].strip() for key in keys if key in config]
