"""End the jobs and servers that the lab file no longer has."""

from lab.lifecycle.servers import stop_servers
from lab.lifecycle.session import Session
from lab.pipelines import batches, connect
from lab.pipelines.context import SERVERS
from lab.pipelines.run_states import close_open_runs


def retire_servers(session: Session) -> None:
    stop_servers(session.runtime, session.runtime.instances().keys() - session.stack.services.keys())


def removed_pipelines(session: Session) -> set[str]:
    return session.home.state.runs.keys() - session.lab.file.pipelines.keys()


def retire_pipelines(session: Session) -> None:
    """With the servers up: Connect resumes a connector that it was never told to forget."""
    home, endpoints = session.home, session.context.endpoints
    for name in removed_pipelines(session):
        run = home.state.runs[name]
        if SERVERS.get(run.engine, "journal") in session.stack.services:
            batches.abandon(endpoints, name, run)
            if run.engine == "connect":
                connect.delete(endpoints, name)
        else:
            close_open_runs(endpoints.journal, name, run, "ABORTED", reason="The job left the lab file.")
        home.update(runs={other: each for other, each in home.state.runs.items() if other != name})
        session.context.progress.say(f"Stopped {name}, which the lab file no longer has")
