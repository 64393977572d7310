"""This engine runs `pyflink`, `flink-jar` and `flink-sql` pipelines."""

import functools
import json
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

from lab.components.failures import require_success
from lab.components.flink import server as flink
from lab.components.flink.api import FlinkJob
from lab.components.flink.backlog import Checkpoints, TopicBacklog, UnknownTopicsBacklog
from lab.components.flink.checkpoints import checkpoint_folder, require_visible_checkpoints
from lab.components.flink.cluster import aimed_at_cluster
from lab.components.flink.pipeline import FlinkJarPipeline, FlinkPipeline, FlinkSqlPipeline, PyFlinkPipeline
from lab.components.flink.sql import read_sql_file
from lab.components.jvm.warm import run_jvm_client
from lab.components.kafka.consumers import ConsumerEngine
from lab.core.endpoints import Endpoints
from lab.core.engine import Backlog, Context, JobFailedError, JobStatus, RunRef, as_text
from lab.core.python_imports import local_imports
from lab.core.server import Client, Launch, Site
from lab.core.waiting import NotYet, wait_for
from lab.definition.lab import Lab
from lab.runtimes.job_settings import with_job_settings
from lab.runtimes.stack import jars_artifact, requirements_artifact

if TYPE_CHECKING:
    from lab.journal.status import RunSummary


class FlinkEngine(ConsumerEngine[FlinkPipeline]):
    name = "flink"
    models = (PyFlinkPipeline, FlinkJarPipeline, FlinkSqlPipeline)
    server = flink.JOBMANAGER.name
    packages = "flink"
    emitter_patience_s = 1.5

    def new_run_id(self) -> str:
        return uuid.uuid4().hex

    def preflight(self, lab: Lab, name: str, pipeline: FlinkPipeline) -> None:
        if isinstance(pipeline, FlinkSqlPipeline):
            read_sql_file(lab, pipeline)

    def start(self, context: Context, run: RunRef, pipeline: FlinkPipeline) -> None:
        said = require_success(context, run.name, lambda: _submit(context, run, pipeline))
        if self.status(context.endpoints, run).state == "UNKNOWN":
            raise JobFailedError(run.name, f"{said}\nIt ended without submitting a job.".strip())

    def status(self, endpoints: Endpoints, run: RunRef) -> JobStatus:
        return FlinkJob(endpoints, run.id).status()

    def awaits_input(self, endpoints: Endpoints, run: RunRef) -> bool:
        return FlinkJob(endpoints, run.id).idles_on_a_topic()

    def stop(self, endpoints: Endpoints, run: RunRef) -> None:
        job = FlinkJob(endpoints, run.id)

        def ended() -> None:
            if job.status().state == "RUNNING":
                raise NotYet("it is still cancelling")

        if job.status().state == "RUNNING":
            job.cancel()
            wait_for(f"Flink to cancel {run.name}", ended, timeout_s=60, interval_s=0.05)

    def forget(self, context: Context, run: RunRef) -> None:
        checkpoint_folder(context, run.name).delete()
        super().forget(context, run)

    def has_reported(self, run: RunRef, namespace: str, reported: "RunSummary") -> bool:
        return run.id == reported.flink_job_id

    def backlog(self, context: Context, run: RunRef, pipeline: FlinkPipeline) -> Backlog:
        require_visible_checkpoints(context, run)
        find_topics = functools.partial(self.inputs, context, run, pipeline)
        if names := find_topics():
            return TopicBacklog(context, run, names)
        return UnknownTopicsBacklog(context, run, find_topics)

    def output_backlog(self, context: Context, run: RunRef) -> Backlog:
        # Sources and sinks both commit at a checkpoint's end; by the next one the sinks are done.
        return Checkpoints(FlinkJob(context.endpoints, run.id), 1)


def _submit(context: Context, run: RunRef, pipeline: FlinkPipeline) -> int:
    """Return the client's exit code, once the cluster has the job."""
    lab, name = context.lab, run.name
    file = lab.folder / pipeline.file
    sql = read_sql_file(lab, pipeline) if isinstance(pipeline, FlinkSqlPipeline) else None
    jars = [*([jars_artifact(name)] if pipeline.jars else []), *flink.format_artifacts(lab)]
    cache = context.runtime.cache
    jar_names = [(each, path.name) for each in jars for path in sorted(cache.path(each).rglob("*.jar"))]
    checkpoints = checkpoint_folder(context, name)
    newest = checkpoints.newest() if pipeline.streaming else None
    shared = getattr(lab.outside_services().get("flink"), "properties", {})

    def launch(site: Site) -> Launch:
        # With the id chosen here, a job is found again even if this command dies while submitting it.
        settings = {"pipeline.name": name, "$internal.pipeline.job-id": run.id}
        if pipeline.streaming:
            settings |= {
                # Checkpoints are most of an idle lab's work, and the lab asks for those that it waits for.
                # A repeated run mostly waits for checkpoints, and ends before frequent ones could pile up.
                "execution.checkpointing.interval": "200ms" if context.repeats else "5s",
                "execution.checkpointing.dir": checkpoints.uri(site),
                "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
            }
        else:
            settings["restart-strategy.type"] = "none"
        settings |= sql.settings() if sql else {}
        settings |= {key: as_text(value) for key, value in (shared | pipeline.config).items()}
        arguments = [
            "run",
            "--detached",
            *(f"-D{key}={value or json.dumps([])}" for key, value in settings.items()),
        ]
        arguments += ["--fromSavepoint", newest] if newest else []
        for artifact, jar in jar_names:
            arguments += ["--classpath", Path(site.jars(artifact), jar).as_uri()]
        if sql:
            arguments += sql.arguments(site, name)
        elif isinstance(pipeline, PyFlinkPipeline):
            required = [site.artifact(requirements_artifact(name))] if pipeline.requirements else []
            modules = ",".join([*map(str, local_imports(lab.folder, file)), *required])
            arguments += [*(["--pyFiles", modules] if modules else []), "--python", str(file)]
            # Flink parses a Python job's arguments twice, and each time would take `-p` for its own.
            arguments += ["--", "--"]
        else:
            assert isinstance(pipeline, FlinkJarPipeline)
            arguments += [*(["--class", pipeline.main_class] if pipeline.main_class else []), str(file)]
        arguments += map(as_text, pipeline.args)
        client = flink.launch_client(site, arguments, folder=lab.folder, host_paths=(lab.folder, file.parent))
        return aimed_at_cluster(site, sql.given_to(client) if sql else client)

    client = Client(name, launch, (*flink.ARTIFACTS, *jars), secrets=tuple(sql.variables) if sql else ())
    # A user's class may keep data in a static field. And a client is too large to keep for a stream's sake.
    warm = context.repeats and not pipeline.jars and not isinstance(pipeline, FlinkJarPipeline)
    client = with_job_settings(lab, client)
    return run_jvm_client(context, client, flink.CLIENT_CLASS, warm=warm)


ENGINE = FlinkEngine()
