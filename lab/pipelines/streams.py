"""Start, watch and stop the jobs that run inside a server."""

import uuid
from typing import Protocol

import msgspec

from lab.core.endpoints import Endpoints
from lab.definition.lab_file import ConnectPipeline, FlinkPipeline
from lab.journal.client import JournalClient
from lab.pipelines import connect, flink
from lab.pipelines.context import SERVERS, Context, Engine, Run, Standing
from lab.pipelines.failures import JobFailedError, own_error
from lab.pipelines.run_states import close_open_runs
from lab.pipelines.sources import definition_digest
from lab.runtimes.logs import log_size, read_tail

# How long a Flink listener gets to report a job's end by itself.
_LISTENER_PATIENCE_S = 1.5


class _Engine(Protocol):
    def standing(self, endpoints: Endpoints, name: str, run: Run) -> Standing: ...

    def stop(self, endpoints: Endpoints, name: str, run: Run) -> None: ...

    def consumer_group(self, name: str) -> str: ...


ENGINES: dict[Engine, _Engine] = {"connect": connect, "flink": flink}


def standing(endpoints: Endpoints, name: str, run: Run) -> Standing:
    return ENGINES[run.engine].standing(endpoints, name, run)


def stop(endpoints: Endpoints, name: str, run: Run) -> Run:
    """Stop the job if it runs, see that lineage says how it ended, and return the run as it now stands."""
    before = standing(endpoints, name, run)
    state, error, reason = before.state, before.error, "The engine says that the job has ended."
    if state == "RUNNING" or (state == "FAILED" and run.engine == "connect"):
        ENGINES[run.engine].stop(endpoints, name, run)
    if state == "RUNNING":
        state, error, reason = "ABORTED", None, "The lab stopped the job."
    elif run.state == "FAILED" or (state == "UNKNOWN" and run.state != "RUNNING"):
        state = run.state
    elif state == "UNKNOWN":
        state, error = "FAILED", f"{SERVERS[run.engine]} no longer knows the job: it died with that server."
    patience_s = _LISTENER_PATIENCE_S if run.engine == "flink" and before.state == "RUNNING" else 0
    error = error if state == "FAILED" else None
    close_open_runs(endpoints.journal, name, run, state, reason=reason, error=error, patience_s=patience_s)
    return msgspec.structs.replace(run, state=state)


def ensure_running(
    context: Context, name: str, pipeline: ConnectPipeline | FlinkPipeline, last: Run | None
) -> None:
    """Leave a job alone that runs as the lab file now says; else start a new run where the last left off."""
    endpoints = context.endpoints
    engine: Engine = "connect" if isinstance(pipeline, ConnectPipeline) else "flink"
    definition = definition_digest(context.lab, pipeline, endpoints.environment())
    host = context.runtime.instances()[SERVERS[engine]].incarnation
    if last and last.state == "COMPLETED" and last.definition == definition:
        return
    if last and last.engine in ENGINES:
        if last.state == "RUNNING" and last.host != host:
            error = f"{SERVERS[last.engine]} died, and the job with it."
            close_open_runs(
                endpoints.journal, name, last, "FAILED", reason="The lab found the job gone.", error=error
            )
        # A worker that has just started may call a stopped connector running, so the home's word comes first.
        elif (
            last.state == "RUNNING" and last.definition == definition and _is_on_course(endpoints, name, last)
        ):
            return
        stop(endpoints, name, last)
    context.progress.say(f"Starting {name}")
    run = Run(engine, str(uuid.uuid4()) if engine == "connect" else uuid.uuid4().hex, definition, host=host)
    context.remember(name, msgspec.structs.replace(run, reported=engine == "connect"))
    if isinstance(pipeline, ConnectPipeline):
        try:
            connect.start(context, name, pipeline, run)
        except JobFailedError as failure:
            close_open_runs(
                endpoints.journal,
                name,
                run,
                "FAILED",
                reason="Connect could not start it.",
                error=failure.error,
            )
            raise
    else:
        submit_to_flink(context, name, pipeline, run)
        # Fails if the journal has died meanwhile. Only a later command starts it again.
        JournalClient(endpoints.journal).status()
        context.remember(name, run)


def give_up(context: Context, name: str, run: Run, error: str) -> None:
    """End a job that has failed, or that its engine would restart for ever."""
    endpoints = context.endpoints
    if standing(endpoints, name, run).state == "RUNNING":
        # Before the cancellation, which a listener reports as an abort.
        reason = "The lab stopped the job, which failed at every restart."
        close_open_runs(endpoints.journal, name, run, "FAILED", reason=reason, error=error)
        run = msgspec.structs.replace(stop(endpoints, name, run), state="FAILED")
    else:
        run = stop(endpoints, name, run)
    context.remember(name, run)


def _is_on_course(endpoints: Endpoints, name: str, run: Run) -> bool:
    # A job whose sources are bounded completes, and would write everything again if it were rerun.
    state = standing(endpoints, name, run).state
    return state == "COMPLETED" or (state == "RUNNING" and run.reported)


def submit_to_flink(context: Context, name: str, pipeline: FlinkPipeline, run: Run) -> None:
    start = log_size(context.log(name))
    exit_code = flink.submit(context, name, pipeline, run)
    if exit_code != 0 or standing(context.endpoints, name, run).state == "UNKNOWN":
        error = own_error(read_tail(context.log(name), start))
        raise JobFailedError(
            name, error if exit_code else f"{error}\nIt ended without submitting a job.".strip()
        )
