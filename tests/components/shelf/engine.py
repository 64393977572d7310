"""The `shout` engine, which copies lists of words into another, in upper case."""

from datetime import UTC, datetime

from lab.core.engine import Context, Engine, JobFailedError, Pipeline, RunRef
from lab.core.http import request


class ShoutPipeline(Pipeline, frozen=True, kw_only=True, tag="shout"):
    into: str


class ShoutEngine(Engine[ShoutPipeline]):
    name = "shout"
    models = (ShoutPipeline,)

    def start(self, context: Context, run: RunRef, pipeline: ShoutPipeline) -> None:
        sources, target = [context.datasets[name] for name in pipeline.reads], context.datasets[pipeline.into]
        words = [row["word"].upper() for source in sources for row in source.read()]
        if not words:
            raise JobFailedError(run.name, "There is nothing to shout.")
        target.ask("PUT", words)

        # A real engine has an OpenLineage integration that sends this.
        shelf = context.endpoints.url("shelf").replace("http:", "shelf:")
        event = {
            "eventType": "COMPLETE",
            "eventTime": datetime.now(UTC).isoformat(),
            "run": {"runId": run.id},
            "job": {"namespace": context.endpoints.namespace, "name": run.name},
            "inputs": [{"namespace": shelf, "name": source.spec.words} for source in sources],
            "outputs": [{"namespace": shelf, "name": target.spec.words}],
            "producer": "urn:shelf",
            "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        }
        request("The journal", "POST", f"{context.endpoints.journal}/api/v1/lineage", event)
