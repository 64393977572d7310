"""The lab fills in the settings that connect a connector to its servers. The lab file's own always win."""

from lab.components.connect import debezium, iceberg_sink
from lab.components.connect.cluster import connector_name
from lab.components.connect.pipeline import ConnectPipeline
from lab.core.engine import Context, RunRef
from lab.core.errors import InputError

# With these, Apicurio's converter writes what every client of Confluent's API can read.
_AVRO = {
    "url": "${env:APICURIO_REGISTRY_URL}",
    "auto-register": "true",
    "as-confluent": "true",
    "headers.enabled": "false",
    "use-id": "contentId",
    "dereference-schema": "true",
}


def settings_of(context: Context, run: RunRef, pipeline: ConnectPipeline) -> dict[str, str]:
    """Secrets and the servers' addresses appear only as ${env:NAME}, which the worker fills in."""
    endpoints, connector = context.endpoints, connector_name(context.endpoints, run.name)
    if pipeline.lab_converters and "APICURIO_REGISTRY_URL" not in endpoints.environment():
        raise InputError(
            f"{run.name} uses Apicurio's converter, and the lab's schema registry is not Apicurio.",
            "Bring that registry's own converter in `jars`, or give the converter's apicurio.registry.url.",
        )
    defaults = {"tasks.max": str(context.workers)}
    for converter in pipeline.lab_converters:
        defaults |= {f"{converter}.apicurio.registry.{key}": value for key, value in _AVRO.items()}
    if pipeline.captures_changes:
        defaults |= debezium.defaults(endpoints, connector)
    if pipeline.writes_lab_catalog:
        defaults |= iceberg_sink.defaults(endpoints, connector)
    return defaults | pipeline.texts
