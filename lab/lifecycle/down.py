"""`lab down` and `lab reset`."""

import contextlib

from lab.definition.settings import Settings
from lab.errors import ServiceError
from lab.lifecycle import producing
from lab.lifecycle.datasets import creation_steps, delete_datasets
from lab.lifecycle.home import Home, replay_settings
from lab.lifecycle.lineage import await_relay
from lab.lifecycle.pipelines import stop_jobs, stop_jobs_if_possible
from lab.lifecycle.servers import Supervisor, require_running, stop_servers
from lab.lifecycle.session import open_session, runtime_of
from lab.pipelines import connect, streams
from lab.pipelines.command import commands_of
from lab.progress import Progress
from lab.runtimes.runtime import Runtime
from lab.steps import run_steps

_LINEAGE_SERVERS = ("journal", "marquez", "postgres")
_RELAY_PATIENCE_S = 2


def down(settings: Settings, progress: Progress, *, purge: bool) -> bool:
    """Return whether there was a lab. Needs no lab file."""
    home = Home(settings.home)
    had_replay = end_replay(settings, progress)
    if home.read() is None:
        return had_replay
    with home.locked(progress):
        state = home.state
        runtime = runtime_of(settings, state)
        _end_clients(home, runtime)
        instances = runtime.instances()
        alive = {name for name, instance in instances.items() if instance.alive}
        # A stopped server's port may be someone else's by now, so only live ones are spoken to.
        if "journal" in alive:
            reachable = [
                name
                for name, run in state.runs.items()
                if streams.SERVERS.get(run.engine, "journal") in alive
            ]
            stop_jobs_if_possible(home, reachable, progress)
            with contextlib.suppress(ServiceError):
                await_relay(
                    state.own_endpoints.journal, 0 if purge and not state.marquez_url else _RELAY_PATIENCE_S
                )
        stop_servers(runtime, instances)
        if purge:
            runtime.purge()
            home.delete()
    return True


def end_replay(settings: Settings, progress: Progress) -> bool:
    """Return whether there was one."""
    replay = replay_settings(settings)
    return Home(replay.home).read() is not None and down(replay, progress, purge=True)


def reset(settings: Settings, progress: Progress) -> None:
    """Empty the data and the lineage. Only the servers that hold lineage are restarted."""
    home = Home(settings.home)
    home.state  # noqa: B018 - fails, before a lock makes the folder, if there is no lab
    with home.locked(progress), open_session(settings, progress) as session:
        runtime, state = session.runtime, home.state
        require_running(runtime, session.stack.services)
        end_replay(settings, progress)
        _end_clients(home, runtime)
        stop_jobs(home, state.runs, progress)
        for name, run in state.runs.items():
            if run.engine == "connect":
                connect.delete(state.own_endpoints, name)
        with home.locked(progress, producing.LOCK_FILE):
            runtime.delete_checkpoints()
            home.update(runs={}, drill=None)
            producing.forget_batches(home)
            delete_datasets(session)
        if state.marquez_url:
            progress.warn("The outside Marquez keeps its lineage: the lab deletes only what is its own.")
        lineage_servers = [name for name in _LINEAGE_SERVERS if name in session.stack.services]
        stop_servers(runtime, lineage_servers)
        for name in lineage_servers:
            runtime.wipe(name)
        supervisor = Supervisor(session)
        run_steps(supervisor.steps(lineage_servers) | creation_steps(session), supervisor.watch)


def _end_clients(home: Home, runtime: Runtime) -> None:
    runtime.stop_clients()
    commands = commands_of(home.path)
    commands.stop(commands.records(), grace_s=2)
