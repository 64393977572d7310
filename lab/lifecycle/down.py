"""`lab down` stops a lab's jobs and servers, and can delete its home."""

import contextlib

from lab.components.command.engine import commands_of
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle.home import PROOF_LOCK_FILE, Home, replay_settings, scratch_settings
from lab.lifecycle.lineage import await_relay
from lab.lifecycle.pipelines import stop_jobs_if_possible
from lab.lifecycle.servers import stop_servers
from lab.lifecycle.session import runtime_of
from lab.runtimes.runtime import Runtime

_RELAY_PATIENCE_S = 2


def down(settings: Settings, progress: Progress, *, purge: bool) -> bool:
    """Stop the lab, and return whether there was one. This needs no lab file."""
    home = Home(settings.home)
    had_replay = end_replay(settings, progress)
    _end_scratch(settings, progress, wait=purge)
    if home.read() is None:
        return had_replay
    with home.locked(progress):
        state = home.state
        runtime = runtime_of(settings, state)
        end_clients(home, runtime)
        instances = runtime.instances()
        stop_jobs_if_possible(home, state.runs, runtime, progress)
        if "journal" in instances and instances["journal"].alive:
            with contextlib.suppress(ServiceError):
                await_relay(
                    state.own_endpoints.journal, 0 if purge and not state.backend_url else _RELAY_PATIENCE_S
                )
        stop_servers(runtime, instances)
        if purge:
            runtime.purge()
            home.delete()
    return True


def end_replay(settings: Settings, progress: Progress) -> bool:
    """End the replay, and return whether there was one."""
    return _end(replay_settings(settings), progress)


def _end_scratch(settings: Settings, progress: Progress, *, wait: bool) -> None:
    """End the lab of a `lab prove` that was killed. One that is under way ends its own."""
    home, scratch = Home(settings.home), scratch_settings(settings)
    if Home(scratch.home).read() and (wait or not home.is_locked(PROOF_LOCK_FILE)):
        with home.locked(progress, PROOF_LOCK_FILE):
            _end(scratch, progress)


def _end(inner: Settings, progress: Progress) -> bool:
    return Home(inner.home).read() is not None and down(inner, progress, purge=True)


def end_clients(home: Home, runtime: Runtime) -> None:
    runtime.stop_clients()
    commands = commands_of(home.path)
    commands.stop(commands.records(), grace_s=2)
