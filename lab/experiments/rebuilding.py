"""Drop a drill's tables, and set their pipelines back to the start of their input."""

from lab.core.store import Rebuildable
from lab.definition.drills import Drill
from lab.lifecycle.retiring import forget_pipelines
from lab.lifecycle.session import Session


def rebuild(session: Session, drill: Drill, *, further_columns: bool) -> None:
    """Leave the tables empty and the replaced pipelines due. Rows merely deleted would stay in snapshots."""
    if not drill.rebuild:
        return
    datasets, progress = session.context.datasets, session.context.progress
    forget_pipelines(session, drill.replace)
    for name, further in drill.rebuild.items():
        store = datasets[name]
        assert isinstance(store, Rebuildable)
        progress.say(f"Dropping {store.identity.partition(':')[2]}, to fill it again from its sources")
        store.recreate(further if further_columns else {})
