"""A testimony is what all of a job's SQL says of the columns of its outputs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from lab.lineage.model.gaps import columns_to_explain
from lab.lineage.model.graph import Job, Name
from lab.lineage.model.index import Index
from lab.lineage.model.records import MOST_QUERIES
from lab.lineage.witness.evidence import Evidence, Script, Work
from lab.lineage.witness.tables import Tables
from lab.lineage.witness.values import LOST, Doubt, NotFollowedError, Value, mixed
from lab.lineage.witness.writes import Reading, Write


@dataclass
class Output:
    """`columns` holds the members of a struct, and not the struct.

    `is_whole` says that no other column is written, and `has_unnamed` that some other is for certain.
    """

    columns: dict[str, Value] = field(default_factory=dict)
    rows: Value = field(default_factory=Value)
    is_whole: bool = True
    has_unnamed: bool = False


class Testimony:
    def __init__(self, job: Job, works: set[Work], index: Index, tables: Tables) -> None:
        self._index, self._tables = index, tables
        self.outputs: dict[Name, Output] = defaultdict(Output)
        self.reads: set[Name] = set()
        self.problems: set[str] = set()
        # The outputs that get columns which their schemas lack.
        self.partial: set[Name] = set()
        written: dict[Script, set[Name]] = {}
        for script in sorted({script for work in works for script in work.scripts}):
            try:
                reading = Reading(script, job.id, index, tables)
            except NotFollowedError as error:
                self.problems.add(str(error))
                continue
            written[script] = {write.target for write in reading.writes}
            self.reads |= reading.reads
            for write in reading.writes:
                self._add(write, reading.doubt)
        for work in works:
            covered = {target for script in work.scripts for target in written.get(script, ())}
            is_read = len(work.scripts) <= MOST_QUERIES and all(each in written for each in work.scripts)
            # One run's SQL says nothing of what another run put into the same table.
            for target in self.outputs.keys() & (work.outputs - covered if is_read else work.outputs):
                output = self.outputs[target]
                output.columns = {name: each.doubted(Doubt.MEANING) for name, each in output.columns.items()}
                output.is_whole = False

    def _add(self, write: Write, doubt: Doubt) -> None:
        output, table, new = self.outputs[write.target], self._tables.relation(write.target), write.relation
        doubt = max(doubt, new.rows.doubt)
        output.rows = mixed([output.rows, new.rows])
        output.is_whole = output.is_whole and not (doubt or new.unlisted or "" in new.names)
        others = {name.casefold(): name for name, _ in new.columns if name and not table.named(name)}
        if others and not table.unlisted and not write.defines:
            # The table is not what the statement takes it for, so its schema may be out of date.
            doubt = max(doubt, Doubt.MEANING)
        if any(each and self._index.types(each.dataset) for each in new.unlisted):
            output.has_unnamed = True
        if others or output.has_unnamed:
            self.partial.add(write.target)
        for name in columns_to_explain(self._index.columns(write.target), ()) if table.unlisted else ():
            first = name.partition(".")[0]
            is_member = first != name and (table.named(first) or new.named(first))
            if not (table.named(name) or is_member or name == "*"):
                others[name.casefold()] = name
        for name, place in (*table.columns, *((name, Value()) for name in others.values())):
            values = new.named(name)
            if (
                len(table.named(name)) > 1
                or (new.unlisted and not values)
                or (write.defines and len(values) > 1)
            ):
                values = [*values, LOST]
            elif not values and write.defines:
                # dbt adds columns of its own to a snapshot, and a schema may be another writer's.
                values = [Value(doubt=Doubt.MEANING)]
            for value in values or [Value()]:
                for leaf, part in _leaves(name, place, value):
                    output.columns[leaf] = mixed([output.columns.get(leaf, Value()), part]).doubted(doubt)


def testimonies(index: Index, evidence: Evidence, tables: Tables) -> dict[Name, Testimony]:
    """Read each job's SQL, and again if another's shows that the schema of one of its tables is partial."""
    found: dict[Name, Testimony] = {}
    waiting = [job for job in index.jobs if index.targets[job]]
    while waiting:
        for name in waiting:
            found[name] = Testimony(index.jobs[name], evidence.work(index.jobs[name]), index, tables)
        partial = {dataset for name in waiting for dataset in found[name].partial}
        news = set(filter(tables.note_partial, partial))
        waiting = [name for name, each in found.items() if news & (each.reads | each.outputs.keys())]
    return found


def _leaves(name: str, place: Value, value: Value) -> Iterator[tuple[str, Value]]:
    """Engines fill a struct by name or by position, so its members are told apart only where both agree."""
    if place.members is None:
        yield name, value
        return
    given = value.members
    fits = given and given.ordered and place.members.ordered and given.names == place.members.names
    for member, inner in place.members.columns:
        yield from _leaves(f"{name}.{member}", inner, value.member(member) if fits else value.computed())
