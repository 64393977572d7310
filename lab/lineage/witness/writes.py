"""This module finds what the statements of one script write into each of a job's outputs."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from lab.lineage.model.graph import Name
from lab.lineage.model.index import Index
from lab.lineage.witness.changes import Changes
from lab.lineage.witness.evidence import Script
from lab.lineage.witness.joins import require_only
from lab.lineage.witness.parsing import parse
from lab.lineage.witness.queries import Queries
from lab.lineage.witness.scope import Parts, ends_alike, folded, parts_of
from lab.lineage.witness.tables import Tables
from lab.lineage.witness.values import UNKNOWN, Doubt, NotFollowedError, Relation

_MOVING_NO_VALUES = (
    *(exp.Transaction, exp.Commit, exp.Use, exp.Set, exp.Drop, exp.TruncateTable),
    *(exp.Analyze, exp.Comment, exp.Grant),
)


class Write(NamedTuple):
    """With `defines`, the relation is the whole table. Otherwise, columns that it lacks get no new values."""

    target: Name
    relation: Relation
    defines: bool = False


class Reading:
    """This reads one script. `doubt` applies to all its writes, and `reads` are the datasets it names."""

    def __init__(self, script: Script, job: Name, index: Index, tables: Tables) -> None:
        self._script, self._job, self._index, self._tables = script, job, index, tables
        self._queries = Queries(self._read, script.dialect)
        self._temporary: dict[Parts, Relation] = {}
        self._spellings: dict[Name, set[Parts]] = {}
        self.doubt = Doubt.NONE
        self.reads: set[Name] = set()
        try:
            parsed, dropped = parse(script.text, script.dialect)
            self.writes = [write for each in parsed for write in self._statement(each, len(parsed))]
        except RecursionError:
            raise NotFollowedError("it is nested too deeply") from None
        columns = (each for dataset in self.reads for each in index.columns(dataset)) if dropped else ()
        if any(each.casefold() in dropped for each in columns):
            self.doubt = Doubt.MEANING

    def _statement(self, node: exp.Expr, count: int) -> Iterator[Write]:
        if isinstance(node, exp.Query):
            outputs = self._index.targets[self._job]
            if count > 1 or len(outputs) > 1:
                raise NotFollowedError("it does not say where a query's result goes")
            # Spark reports the query under a DataFrame, whatever the code does to it afterwards.
            self.doubt = Doubt.MEANING if self._script.program else self.doubt
            yield Write(outputs[0], self._query(node), defines=True)
        elif isinstance(node, exp.Create):
            yield from self._create(node)
        elif isinstance(node, exp.Insert | exp.Merge | exp.Update | exp.Delete):
            table = node.this.this if isinstance(node.this, exp.Schema) else node.this
            target = self._output(table)
            changes = Changes(self._queries, table, self._tables.relation(target), self._script.dialect)
            yield from (Write(target, each) for each in changes.of(node))
        elif not isinstance(node, _MOVING_NO_VALUES) or node.find(exp.Query):
            word = node.name if isinstance(node, exp.Command) else node.key
            raise NotFollowedError(f"it has a statement that is not followed ({word.upper():.20})")

    def _create(self, node: exp.Create) -> Iterator[Write]:
        if node.kind not in ("TABLE", "VIEW", "INDEX", "SCHEMA"):
            raise NotFollowedError(f"it has a statement that is not followed (CREATE {node.kind})")
        if node.kind in ("INDEX", "SCHEMA"):
            return
        require_only(node, {"this", "kind", "expression", "exists", "properties", "replace", "with_"})
        table, names = node.this, []
        if isinstance(table, exp.Schema):
            table, names = table.this, table.expressions
        properties = node.args.get("properties")
        is_temporary = bool(properties and properties.find(exp.TemporaryProperty))
        is_temporary = is_temporary or (self._script.dialect, node.kind) == ("flink", "VIEW")
        if not node.expression:
            if node.find(exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint):
                raise NotFollowedError("it defines a generated column")
            if is_temporary and self._script.dialect != "flink":
                self._temporary[folded(parts_of(table))] = UNKNOWN
            return
        relation = self._queries.relation(node.expression, self._queries.scope(node))
        # Where the columns have types, some engines add the query's columns to them.
        is_typed = any(each.args.get("kind") for each in names)
        relation = UNKNOWN if is_typed else relation.called([each.name for each in names])
        if not is_temporary:
            yield Write(self._output(table), relation, defines=True)
        else:
            is_kept = node.args.get("exists") or folded(parts_of(table)) in self._temporary
            self._temporary[folded(parts_of(table))] = UNKNOWN if is_kept else relation

    def _query(self, node: exp.Expr) -> Relation:
        return self._queries.relation(node, self._queries.scope(exp.Select()))

    def _output(self, table: exp.Expr) -> Name:
        if not (isinstance(table, exp.Table) and isinstance(table.this, exp.Identifier)):
            raise NotFollowedError("it names its table at run time")
        parts, targets = parts_of(table), self._index.targets[self._job]
        found, _ = self._tables.find(parts, targets)
        if found is None or self._temporary_table(parts):
            raise NotFollowedError("it writes to a table that is not clearly one of the job's outputs")
        return self._noted(found, parts)

    def _read(self, table: exp.Table) -> Relation:
        parts = parts_of(table)
        if temporary := self._temporary_table(parts):
            return temporary
        sources, targets = self._index.sources[self._job], self._index.targets[self._job]
        found, is_exact = self._tables.find(parts, (*sources, *targets))
        if found is None and len(parts) == 1:
            found, is_exact = self._tables.find(parts, sources)
        found = found or self._tables.find_unlisted(parts, self._job)
        # With a name like its output's, a table that the job does not say it reads is probably another.
        if found is None or (found in targets and found not in sources and not is_exact and len(parts) == 1):
            return UNKNOWN
        # A Flink table's name is the script's own, and says nothing of the topic behind it.
        if self._script.dialect == "flink" and len(parts) == 1 and not is_exact:
            return UNKNOWN
        if self._script.program and len(parts) == 1 and not is_exact:
            self.doubt = Doubt.MEANING
        self.reads.add(self._noted(found, parts))
        return self._tables.relation(found)

    def _temporary_table(self, parts: Parts) -> Relation | None:
        alike = [name for name in self._temporary if ends_alike(name, parts)]
        if alike == [folded(parts)]:
            return self._temporary[alike[0]]
        return UNKNOWN if alike else None

    def _noted(self, dataset: Name, parts: Parts) -> Name:
        """`dev.shop.orders` and `prod.shop.orders` cannot both be the dataset `shop.orders`."""
        spellings = self._spellings.setdefault(dataset, set())
        if not all(ends_alike(each, parts) for each in spellings):
            raise NotFollowedError("two of its tables match the same dataset")
        spellings.add(parts)
        return dataset
