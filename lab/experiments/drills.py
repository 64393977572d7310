"""Break a running lab as one of its drills says, and put it right again."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from lab.core.engine import JobFailedError, as_text
from lab.core.errors import CheckError, InputError
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.documents import suggestion
from lab.definition.drills import Drill
from lab.definition.settings import Settings
from lab.experiments.drill_rules import check_drill
from lab.experiments.rebuilding import rebuild
from lab.experiments.statements import forget_statements, run_statements
from lab.lifecycle import producing
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.down import end_replay
from lab.lifecycle.home import Home
from lab.lifecycle.lineage import await_relay, lineage_in
from lab.lifecycle.pipelines import ending_clients, pipeline_steps, stop_jobs
from lab.lifecycle.servers import require_running
from lab.lifecycle.session import Session, open_session
from lab.lifecycle.shown_checks import outdate_checks
from lab.lifecycle.up import Outcome, up
from lab.lineage.model.graph import graph_json
from lab.lineage.model.sources import lineage_of


def declared_drills(settings: Settings) -> dict[str, Drill]:
    return choose_lab(StartOptions(), Home(settings.home).read()).file.drills


def graph_before(settings: Settings) -> Path:
    """Return the file that holds the graph from before the last drill, for `lab diff`."""
    return settings.home / "before-drill.json"


def start_drill(settings: Settings, name: str, progress: Progress) -> Drill:
    """Start a drill, or finish it if it was interrupted."""
    drill = _named(settings, name)
    with _session(settings, progress, name) as session:
        if session.home.state.drill is None:
            running = lineage_in(settings, session.home.state)
            graph = lineage_of(running.events(), store=running.store, graph=running.graph()).graph
            write_atomically(graph_before(settings), graph_json(graph))
            forget_statements(session)
        # Before anything is touched, so that whatever follows can be undone.
        session.home.update(drill=name)
        stop_jobs(session.home, drill.stop, progress)
        rebuild(session, drill, further_columns=True)
        run_statements(session, name, undo=False)
        _produce(session, drill)
        names = (
            session.lab.file.pipelines.keys()
            - {*drill.stop}
            - session.lab.waiting_for(drill.stop + drill.fails)
        )
        steps = pipeline_steps(session, names, converge=True)
        for failing in names.intersection(drill.fails):
            step = steps[f"run:{failing}"]
            steps[f"run:{failing}"] = Step(functools.partial(_fail, failing, step, progress), step.needs)
        _run(session, steps)
        await_relay(session.context.endpoints.journal)
    return drill


def undo_drill(settings: Settings, name: str | None, progress: Progress) -> Outcome:
    """Every step can be repeated, and the home forgets the drill only when `lab up` can do the rest."""
    active = Home(settings.home).read()
    if name and not (active and active.drill == name):
        _named(settings, name)
    with _session(settings, progress, name, drilled=False) as session:
        name = session.home.state.drill
        if name is None:
            progress.say("No drill is under way")
        drill = session.lab.file.drills.get(name or "", Drill())
        run_statements(session, name, undo=True)
        rebuild(session, drill, further_columns=False)
        # Their next runs must read none of the drill's records.
        _run(session, pipeline_steps(session, drill.restart, converge=True))
        stop_jobs(session.home, drill.restart, progress)
        if session.lab.file.producer in drill.replace:
            _produce(session, drill)
        session.home.update(drill=None)
    return up(settings, StartOptions(), (), progress)


def _named(settings: Settings, name: str) -> Drill:
    drills = declared_drills(settings)
    if name not in drills:
        remedy = suggestion(name, drills) if drills else "Declare one under `drills` in the lab file."
        raise InputError(f"The lab has no drill {name!r}.", remedy)
    return drills[name]


@contextmanager
def _session(
    settings: Settings, progress: Progress, name: str | None, *, drilled: bool = True
) -> Iterator[Session]:
    home = Home(settings.home)
    home.state  # noqa: B018 - fails, before a lock makes the folder, if there is no lab
    with home.locked(progress):
        active = home.state.drill
        if name and active not in (None, name):
            raise InputError(f"The drill {active} is under way.", "End it first, with `lab drill --undo`.")
        lab = choose_lab(StartOptions(), replace(home.state, drill=name if drilled else None))
        if (name := name or active) in lab.file.drills:
            check_drill(lab, name)
        with open_session(settings, progress, lab) as session:
            outdate_checks(session)
            require_running(session.runtime, session.stack.services)
            # The commands that diagnose would read the replay.
            end_replay(settings, progress)
            with ending_clients(session):
                yield session


def _produce(session: Session, drill: Drill) -> None:
    if drill.produce is not None:
        producing.produce(session, [as_text(word) for word in drill.produce])


def _fail(name: str, step: Step, progress: Progress) -> None:
    try:
        step.action()
    except JobFailedError:
        progress.say(f"{name} failed, as the drill intends")
    else:
        raise CheckError(f"{name} was meant to fail, and did not.", "`lab drill --undo` ends the drill.")


def _run(session: Session, steps: dict[str, Step]) -> None:
    run_steps(steps, lambda: require_running(session.runtime, session.stack.services))
