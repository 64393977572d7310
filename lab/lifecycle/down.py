"""`lab down` stops a lab's jobs and servers, and can delete its home."""

import contextlib
from dataclasses import replace
from pathlib import Path

from lab.core.errors import LabError, ServiceError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle import register, strays
from lab.lifecycle.backend_ui import stop_ui
from lab.lifecycle.health import hung_servers
from lab.lifecycle.home import PROOF_LOCK_FILE, DamagedError, Home, replay_settings, scratch_settings
from lab.lifecycle.leftovers import release_leftovers
from lab.lifecycle.lineage import await_relay
from lab.lifecycle.moving import follow_move, shares_data
from lab.lifecycle.origin import is_copy
from lab.lifecycle.outside import unload_outside_jobs
from lab.lifecycle.pipelines import stop_jobs_if_possible
from lab.lifecycle.servers import end_clients, stop_servers
from lab.lifecycle.session import runtime_of
from lab.lifecycle.warming import stop_warming_up

_RELAY_PATIENCE_S = 2


def down(settings: Settings, progress: Progress, *, purge: bool) -> bool:
    """Stop the lab, and return whether there was one. This needs no lab file, nor even the home."""
    home = Home(settings.home)
    had_replay = end_replay(settings, progress)
    _end_scratch(settings, progress, wait=purge)
    home.restore(progress)
    try:
        state = home.read()
    except DamagedError:
        if not home.has_marks():
            raise
        state = None
    if state is None:
        return _down_without_state(settings, progress, purge=purge) or had_replay
    with home.locked(progress):
        copied = is_copy(home, state)
        if copied and shares_data(home, state):
            if purge:
                home.delete()
            return True
        follow_move(settings, home, progress)
        _stop(settings, home, progress, purge=purge)
        entry = register.Entry(str(home.path), state.id, state.runtime)
        if purge:
            # What a copy's jobs hold elsewhere is the original's.
            if not copied:
                release_leftovers(settings, home.state, progress)
            runtime_of(settings, state).purge()
            home.delete()
            register.remove(entry)
        else:
            register.add(entry)
    return True


def _stop(settings: Settings, home: Home, progress: Progress, *, purge: bool) -> None:
    state = home.state
    runtime = runtime_of(settings, state)
    stop_warming_up(home)
    end_clients(home, runtime)
    stop_ui(home)
    # Each request to one of them would wait for its timeout.
    if hung := hung_servers(state, runtime.instances()):
        progress.say(f"Stopping {', '.join(hung)} first, for want of an answer")
        stop_servers(runtime, hung)
    instances = runtime.instances()
    stop_jobs_if_possible(home, state.runs, runtime, progress)
    if purge:
        unload_outside_jobs(home.state, progress)
    if "journal" in instances and instances["journal"].alive:
        with contextlib.suppress(ServiceError):
            await_relay(
                state.own_endpoints.journal, 0 if purge and not state.backend_url else _RELAY_PATIENCE_S
            )
    stop_servers(runtime, instances)
    strays.stop_unrecorded_servers(home, progress)


def _down_without_state(settings: Settings, progress: Progress, *, purge: bool) -> bool:
    home = Home(settings.home)
    lost = strays.find_lost_labs(home, ask_engine=True)
    is_home = home.has_marks()
    if not lost and not is_home:
        return False
    with home.locked(progress) if is_home else contextlib.nullcontext():
        if home.is_readable():
            # A first `lab up` has stored it meanwhile.
            return False
        records = strays.runtime_without_home(settings, register.Entry(str(home.path), "", "native"))
        if is_home:
            end_clients(home, records)
            stop_servers(records, records.instances())
        strays.stop_lost_labs(settings, lost, progress, purge=purge)
        if purge and (is_home or strays.is_remnant(home.path)):
            records.purge()
            home.delete()
        # The entry is what lets `lab up` clear a remnant away.
        if purge or not home.path.exists():
            strays.forget_native_labs(lost)
    return True


def down_all(settings: Settings, progress: Progress, *, purge: bool) -> int:
    """Stop every lab of the register, and return their number. One that fails does not spare the others."""
    homes, failed = dict.fromkeys(Path(entry.home) for entry in register.entries()), []
    for home in homes:
        progress.say(f"Stopping the lab in {home}")
        own = replace(settings, home=home)
        try:
            down(own, progress, purge=purge)
            # Earlier labs in the same place may have left containers.
            state = Home(home).read() if Home(home).is_readable() else None
            earlier = [each for each in register.entries(home) if not state or each.id != state.id]
            strays.stop_containers(own, earlier, purge=purge)
        except (LabError, OSError) as error:
            progress.warn(str(error))
            failed.append(str(home))
    if failed:
        raise ServiceError(f"Could not stop the lab in {', '.join(failed)}.", "See the warnings above.")
    return len(homes)


def end_replay(settings: Settings, progress: Progress) -> bool:
    """End the replay, and return whether there was one."""
    return _end(replay_settings(settings), progress)


def _end_scratch(settings: Settings, progress: Progress, *, wait: bool) -> None:
    """End the lab of a `lab prove` that was killed. One that is under way ends its own."""
    home, scratch = Home(settings.home), scratch_settings(settings)
    if not home.path.is_dir():
        _end(scratch, progress)
    elif _was_started(scratch) and (wait or not home.is_locked(PROOF_LOCK_FILE)):
        with home.locked(progress, PROOF_LOCK_FILE):
            _end(scratch, progress)


def _was_started(inner: Settings) -> bool:
    return Home(inner.home).has_marks() or bool(register.entries(inner.home))


def _end(inner: Settings, progress: Progress) -> bool:
    return _was_started(inner) and down(inner, progress, purge=True)
