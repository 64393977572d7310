"""Find a drill's mistakes before it touches the lab."""

from collections.abc import Collection, Iterable

from lab.core.store import Rebuildable
from lab.definition.documents import mistake, suggestion
from lab.definition.lab import Lab
from lab.experiments.statements import own_database


def check_drill(lab: Lab, name: str) -> None:
    drill, keys = lab.file.drills[name], ["drills", name]

    def require(key: str, names: Iterable[str], known: Collection[str], kind: str) -> None:
        for each in names:
            if each not in known:
                remedy = suggestion(each, known) if known else "Take it out."
                raise mistake(lab.path, [*keys, key], f"there is no {kind} named {each!r}", remedy)

    streaming = [each for each, pipeline in lab.file.pipelines.items() if pipeline.is_streaming]
    batches = [each for each in lab.file.pipelines if each not in (*streaming, lab.file.producer)]
    tables = {
        each: store
        for each, spec in lab.file.datasets.items()
        if issubclass(store := lab.store_of(each), Rebuildable) and store.rebuildable(spec)
    }
    for each, file in drill.replace.items():
        if lab.file.pipelines[each].with_file(lab.folder, file) is None:
            cause, remedy = f"{each} names no file that {file} could replace", "Name its script in its `run`."
            raise mistake(lab.path, [*keys, "replace", each], cause, remedy)
    require("stop", drill.stop, streaming, "streaming pipeline")
    require("restart", drill.restart, streaming, "streaming pipeline")
    require("fails", drill.fails, batches, "batch pipeline")
    require("rebuild", drill.rebuild, tables, "table with `columns`")
    for table, columns in drill.rebuild.items():
        for inner, cause, remedy in tables[table].column_mistakes(columns):
            raise mistake(lab.path, [*keys, "rebuild", table, *inner], cause, remedy)
    outside = [
        store for each in lab.components if lab.names_outside(each.outside_key) for store in each.stores
    ]
    if any(tables[table] in outside for table in drill.rebuild):
        cause = "a drill drops no table in an outside catalog"
        raise mistake(lab.path, [*keys, "rebuild"], cause, "Run it on the lab's own catalog.")
    if drill.rebuild and not drill.replace:
        cause = "no pipeline would fill these tables again"
        raise mistake(lab.path, [*keys, "rebuild"], cause, "Name those that write them under `replace`.")
    if bool(drill.sql) != bool(drill.undo):
        cause = "`sql` and `undo` go together"
        raise mistake(lab.path, [*keys, "sql" if drill.sql else "undo"], cause, "Give both, or neither.")
    if drill.sql and not own_database(lab):
        cause = "a drill runs statements only in the lab's own source database"
        raise mistake(lab.path, [*keys, "sql"], cause, "Declare a `sql_table`, and no services.database.")
    if drill.produce is not None and lab.file.producer is None:
        raise mistake(lab.path, [*keys, "produce"], "the lab names no `producer`", "Name one.")
