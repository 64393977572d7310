"""Drop a drill's tables, and set their pipelines back to the start of their input."""

from msgspec.structs import replace

from lab.components.kafka.store import topics
from lab.core.store import Rebuildable
from lab.definition.drills import Drill
from lab.lifecycle.pipelines import stop_jobs
from lab.lifecycle.session import Session
from lab.pipelines import flink


def rebuild(session: Session, drill: Drill, *, further_columns: bool) -> None:
    """Leave the tables empty and the replaced pipelines due. Rows merely deleted would stay in snapshots."""
    if not drill.rebuild:
        return
    home, datasets, progress = session.home, session.context.datasets, session.context.progress
    stop_jobs(home, drill.replace, progress)
    for name in drill.replace.keys() & home.state.runs.keys():
        run = home.state.runs[name]
        home.remember_run(name, replace(run, definition=""))
        if run.engine == "flink":
            session.runtime.delete_files("checkpoints", name)
            # Its committed offsets would say that it had caught up already.
            if session.context.endpoints.kafka:
                topics(datasets.clients).delete_group(flink.consumer_group(name))
    for name, further in drill.rebuild.items():
        store = datasets[name]
        assert isinstance(store, Rebuildable)
        progress.say(f"Dropping {store.identity.partition(':')[2]}, to fill it again from its sources")
        store.recreate(further if further_columns else {})
