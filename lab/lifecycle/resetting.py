"""`lab reset` empties the data and the lineage. Only the servers that hold lineage are restarted."""

from collections.abc import Collection

from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.settings import Settings
from lab.lifecycle.datasets import create_datasets, delete_datasets
from lab.lifecycle.down import end_replay
from lab.lifecycle.pipelines import running_session
from lab.lifecycle.retiring import forget_batches, forget_pipelines
from lab.lifecycle.run_records import PRODUCER_LOCK_FILE
from lab.lifecycle.seeds import read_seeds
from lab.lifecycle.servers import Supervisor, end_clients, require_running, stop_servers
from lab.lifecycle.session import Session


def reset(settings: Settings, progress: Progress) -> None:
    with running_session(settings, progress) as session:
        require_running(session.runtime, session.stack.services)
        read_seeds(session.lab, session.home, progress)
        end_replay(settings, progress)
        # Half a reset would let jobs without checkpoints write everything again, so `lab up` finishes it.
        session.home.update(resetting=True)
        finish_reset(session)


def finish_reset(session: Session) -> None:
    """Delete the data and the lineage, and create the datasets again. Every server must be running."""
    home, runtime = session.home, session.runtime
    end_clients(home, runtime)
    delete_data(session)
    if home.state.backend_url:
        session.context.progress.warn(
            "The outside Marquez keeps its lineage: the lab deletes only what is its own."
        )
    lineage_servers = [name for name, server in session.stack.services.items() if server.holds_lineage]
    stop_servers(runtime, lineage_servers)
    for name in lineage_servers:
        runtime.wipe(name)
    supervisor = Supervisor(session)
    creation = {"create": Step(lambda: create_datasets(session))}
    run_steps(supervisor.steps(lineage_servers) | creation, supervisor.watch)
    home.update(resetting=False)


def delete_data(session: Session, kept: Collection[str] = ()) -> None:
    """Stop the jobs, and delete their state and every dataset that is not kept. No client may be at work."""
    home, runtime = session.home, session.runtime
    forget_pipelines(session, home.state.runs)
    with home.locked(session.context.progress, PRODUCER_LOCK_FILE):
        # They may still hold the state of pipelines that have left the lab file.
        for volume in session.stack.volumes:
            runtime.delete_files(volume)
        home.update(retired=(), drill=None)
        forget_batches(session)
        delete_datasets(session, kept)
