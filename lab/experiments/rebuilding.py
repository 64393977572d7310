"""Drop a drill's tables, and set their pipelines back to the start of their input."""

from urllib.parse import urlsplit

from msgspec.structs import replace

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
                datasets.topics.delete_group(flink.consumer_group(name))
    for name, further in drill.rebuild.items():
        spec = datasets.specs[name]
        assert spec.table
        progress.say(f"Dropping {spec.table}, to fill it again from its sources")
        datasets.delete(name)
        datasets.tables.create(spec.table, spec.columns | (further if further_columns else {}))
        _delete_orphans(session, spec.table)


def _delete_orphans(session: Session, table: str) -> None:
    """A job that was stopped before a commit leaves data files that no table lists, and no purge finds."""
    datasets = session.context.datasets
    location = urlsplit(datasets.tables.catalog.load_table(table).location())
    datasets.objects.empty(location.netloc, f"{location.path.strip('/')}/data")
