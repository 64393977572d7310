"""Run the jobs that end by themselves, and tell when they have to run again."""

import math
import uuid
from collections.abc import Mapping

import msgspec

from lab.artifacts.pins import digest_of
from lab.components.kafka.store import topics as kafka
from lab.core.endpoints import Endpoints
from lab.core.waiting import NotYet, wait_for
from lab.definition.lab_file import CommandPipeline, FlinkPipeline, Pipeline, PySparkPipeline, is_streaming
from lab.journal.client import JournalClient
from lab.journal.own_events import run_closed
from lab.pipelines import command, spark, streams
from lab.pipelines.catching_up import committed_offsets, input_topics
from lab.pipelines.context import Context, Engine, Run
from lab.pipelines.failures import JobFailedError, own_error
from lab.pipelines.run_states import close_open_runs, reported_runs
from lab.pipelines.sources import definition_digest
from lab.runtimes.logs import log_size, read_tail


def inputs_digest(context: Context, pipeline: Pipeline, runs: Mapping[str, Run]) -> str:
    """Changes with the datasets that the batch `reads`, and with the work of those that it comes `after`."""
    versions: list[object] = [context.datasets[name].version() for name in pipeline.reads]
    for name in pipeline.after:
        before, run = context.lab.file.pipelines[name], runs.get(name)
        if not is_streaming(before):
            versions.append(run.id if run else None)
        elif topics := input_topics(context, name, before, run):
            store = kafka(context.datasets.clients)
            versions.append(sorted(store.bounds(topics)[1].items()))
            if run and run.engine in streams.ENGINES:
                # A batch that ran while the stream was stopped has not seen all of the topic.
                committed = committed_offsets(context, name, run)
                versions.append(sorted(each for each in committed.items() if each[1]))
    return digest_of(versions)


def why_due(context: Context, name: str, runs: Mapping[str, Run]) -> str | None:
    """Why the batch has to run, or None if its last run still holds."""
    pipeline, last = context.lab.file.pipelines[name], runs.get(name)
    if last is None:
        return "has not run"
    if last.state != "COMPLETED":
        return "failed" if last.state == "FAILED" else "did not finish"
    if last.definition != definition_digest(context.lab, pipeline):
        return "is stale: its code or settings have changed since it ran"
    if last.inputs != inputs_digest(context, pipeline, runs):
        return "is stale: its inputs have changed since it ran"
    return None


def run_batch(context: Context, name: str, runs: Mapping[str, Run]) -> None:
    """Its last run must have ended."""
    pipeline = context.lab.file.pipelines[name]
    engine: Engine = "flink" if isinstance(pipeline, FlinkPipeline) else "command"
    engine = "spark" if isinstance(pipeline, PySparkPipeline) else engine
    run_id = uuid.uuid4().hex if engine == "flink" else str(uuid.uuid4())
    run = Run(
        engine, run_id, definition_digest(context.lab, pipeline), inputs_digest(context, pipeline, runs)
    )
    context.progress.say(f"Running {name}")
    context.remember(name, run)
    try:
        _execute(context, name, pipeline, run)
    except JobFailedError as failure:
        context.remember(name, msgspec.structs.replace(run, state="FAILED", error=failure.error))
        report_failure(context, name, run, failure.error)
        raise
    close_open_runs(
        context.endpoints.journal,
        name,
        run,
        "COMPLETED",
        reason="The job ended without an error.",
        patience_s=2,
    )
    context.remember(name, msgspec.structs.replace(run, state="COMPLETED"))


def abandon(endpoints: Endpoints, name: str, run: Run) -> Run:
    """End a run that an interrupted command left open."""
    if run.engine in streams.ENGINES:
        return streams.stop(endpoints, name, run)
    close_open_runs(
        endpoints.journal, name, run, "ABORTED", reason="The command that ran the job was interrupted."
    )
    return msgspec.structs.replace(run, state="ABORTED")


def report_failure(context: Context, name: str, run: Run, error: str) -> None:
    reason = "The job's process ended with an error."
    close_open_runs(context.endpoints.journal, name, run, "FAILED", reason=reason, error=error)
    journal = JournalClient(context.endpoints.journal)
    # Spark's listener calls an application complete even when its Python has raised.
    for each in reported_runs(journal, name, run):
        if each.run_id == run.id and each.state == "COMPLETED":
            journal.post(run_closed(each.job, each.run_id, "FAILED", reason=reason, error=error))


def _execute(context: Context, name: str, pipeline: Pipeline, run: Run) -> None:
    if isinstance(pipeline, FlinkPipeline):
        streams.submit_to_flink(context, name, pipeline, run)
        return _await_flink(context, name, run)
    start = log_size(context.log(name))
    if isinstance(pipeline, PySparkPipeline):
        exit_code = spark.run(context, name, pipeline, run)
    else:
        assert isinstance(pipeline, CommandPipeline)
        exit_code = command.run(context, name, pipeline)
    if exit_code != 0:
        raise JobFailedError(
            name, own_error(read_tail(context.log(name), start)) or f"Exit code {exit_code}."
        )


def _await_flink(context: Context, name: str, run: Run) -> None:
    def ended() -> None:
        standing = streams.standing(context.endpoints, name, run)
        if standing.state == "RUNNING":
            raise NotYet
        if standing.state != "COMPLETED":
            raise JobFailedError(name, standing.error or f"It is {standing.state}.", log="flink-jobmanager")

    wait_for(f"{name} to end", ended, timeout_s=math.inf, interval_s=0.25)
