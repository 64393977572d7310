"""This module follows INSERT, MERGE, UPDATE and DELETE into the columns of their table."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from lab.lineage.witness.expressions import Expressions
from lab.lineage.witness.joins import require_only
from lab.lineage.witness.queries import Queries
from lab.lineage.witness.scope import Scope, Source, ends_alike, parts_of
from lab.lineage.witness.values import NotFollowedError, Relation, Value, mixed

_COMMON = {"this", "with_", "where", "returning", "hint"}


class Changes:
    """Each relation that this yields holds new values, under the names of the table's columns."""

    def __init__(self, queries: Queries, table: exp.Table, columns: Relation, dialect: str) -> None:
        self._queries, self._table, self._columns, self._dialect = queries, table, columns, dialect
        self._name = (table.alias,) if table.alias else parts_of(table)

    def of(self, node: exp.Insert | exp.Merge | exp.Update | exp.Delete) -> Iterator[Relation]:
        scope = self._queries.scope(node)
        if isinstance(node, exp.Insert):
            yield from self._insert(node, scope)
            return
        require_only(self._table, {"this", "db", "catalog", "alias", "only"})
        if isinstance(node, exp.Merge):
            yield from self._merge(node, scope)
            return
        require_only(node, {*_COMMON, "expressions", "from_", "using"})
        self._see_target(scope)
        joins, source = self._queries.joins(scope), node.args.get("from_")
        for each in [source.this] if source else node.args.get("using") or ():
            joins.add(each)
        chosen = mixed([joins.rows, self._filter(node, "where", scope)])
        # An UPDATE keeps every row, so what its condition decides is which values they have.
        yield self._assigned(node.expressions, scope).only_if(chosen).with_rows(chosen)

    def _insert(self, node: exp.Insert, scope: Scope) -> Iterator[Relation]:
        require_only(
            node, {*_COMMON, "expression", "overwrite", "exists", "by_name", "conflict", "alternative"}
        )
        if not node.expression:
            raise NotFollowedError("it has an INSERT with no query")
        new = self._queries.relation(node.expression, scope)
        listed = node.this.expressions if isinstance(node.this, exp.Schema) else []
        # sqlglot takes the list in `INSERT INTO t AS x (a, b)` for part of the alias in some dialects.
        names = [each.name for each in listed] or self._table.alias_column_names
        partition = self._table.args.get("partition")
        keys = partition.expressions if partition else []
        if not node.args.get("by_name"):
            fixed = {each.this.name.casefold() for each in keys if isinstance(each, exp.EQ)}
            new = self._placed(
                new, names or [each for each in self._all_names() if each.casefold() not in fixed]
            )
        elif "" in new.names:
            new = _anywhere(new)
        self._see_target(scope)
        yield new.with_rows(self._filter(node, "where", scope))
        if conflict := node.args.get("conflict"):
            scope.sources.append(Source(("excluded",), new))
            named = (
                each.name
                for key in conflict.args.get("conflict_keys") or ()
                for each in key.find_all(exp.Column)
            )
            compared = [side.column(name) for name in named for side in (new, self._columns)] or [new.whole()]
            yield self._assigned(conflict.expressions, scope).with_rows(
                mixed(compared).steering("JOIN"), self._filter(conflict, "where", scope)
            )

    def _merge(self, node: exp.Merge, scope: Scope) -> Iterator[Relation]:
        require_only(node, {*_COMMON, "using", "on", "using_cond", "whens"})
        joins = self._queries.joins(scope)
        joins.add(node.args["using"])
        new, unmatched = scope.visible, replace(scope, sources=list(scope.sources))
        self._see_target(scope)
        keys = [
            side.column(each.name)
            for each in node.args.get("using_cond") or ()
            for side in (new, self._columns)
        ]
        condition = mixed([*keys, Expressions(scope, self._dialect).all(node.args.get("on"))])
        yield Relation(rows=mixed([joins.rows, condition.steering("JOIN")]))
        for when in node.args["whens"].expressions:
            action = when.args["then"]
            within = unmatched if isinstance(action, exp.Insert) else scope
            if isinstance(action, exp.Insert | exp.Update):
                require_only(action, {"this", "expression", "expressions"})
                written = self._merged(action, new, within)
            else:
                written = Relation()
            yield written.with_rows(self._filter(when, "condition", within))

    def _merged(self, action: exp.Insert | exp.Update, new: Relation, scope: Scope) -> Relation:
        if isinstance(action.this, exp.Star) or any(
            isinstance(each, exp.Star) for each in action.expressions
        ):
            # Spark matches `*` by name. DuckDB's goes by position, like a clause with no columns at all.
            if self._dialect == "spark":
                names = [name for name, _ in self._columns.columns]
                is_whole = not (new.unlisted or self._columns.unlisted)
                return (
                    Relation(tuple((name, new.column(name)) for name in names))
                    if is_whole
                    else _anywhere(new)
                )
            return self._placed(new, self._all_names()) if self._dialect == "duckdb" else _anywhere(new)
        if isinstance(action, exp.Update) and action.expressions:
            return self._assigned(action.expressions, scope)
        listed = action.this.expressions if isinstance(action.this, exp.Tuple) else []
        if action.expression and all(isinstance(each, exp.Column) for each in listed):
            given = (
                action.expression.expressions
                if isinstance(action.expression, exp.Tuple)
                else [action.expression]
            )
            values = Relation(tuple(("", self._value(each, scope)) for each in given))
            return self._placed(values, [each.name for each in listed] or self._all_names())
        return _anywhere(new) if action.this else self._placed(new, self._all_names())

    def _assigned(self, assignments: list[exp.Expr], scope: Scope) -> Relation:
        columns = []
        for each in assignments:
            if not isinstance(each, exp.EQ):
                # sqlglot reads `SET a = b OR c` as `(a = b) OR c` in some statements.
                raise NotFollowedError("it has an assignment that sqlglot does not take apart")
            places = each.this.expressions if isinstance(each.this, exp.Tuple) else [each.this]
            given = each.expression.expressions if isinstance(each.expression, exp.Tuple) else []
            if len(places) == 1 or len(given) != len(places):
                given = [each.expression] * len(places)
            columns += [self._assignment(*pair, scope) for pair in zip(places, given, strict=True)]
        return Relation(tuple(columns))

    def _assignment(self, place: exp.Expr, given: exp.Expr, scope: Scope) -> tuple[str, Value]:
        value, column = self._value(given, scope), place.find(exp.Column)
        if column is None:
            raise NotFollowedError("it has an assignment to something that is no column")
        parts = parts_of(column)
        lengths = [length for length in range(1, len(parts)) if ends_alike(self._name, parts[:length])]
        if lengths and self._columns.named(parts[0]):
            raise NotFollowedError("it has an assignment to an ambiguous name")
        parts = parts[max(lengths, default=0) :]
        # A value that is put into one member or element may be anywhere in the column.
        return parts[0], value if column is place and len(parts) == 1 else value.computed()

    def _value(self, node: exp.Expr, scope: Scope) -> Value:
        is_default = isinstance(node, exp.Column) and node.sql().upper() == "DEFAULT"
        return Value() if is_default else Expressions(scope, self._dialect).value(node)

    def _filter(self, node: exp.Expr, key: str, scope: Scope) -> Value:
        return Expressions(scope, self._dialect).all(node.args.get(key)).steering("FILTER")

    def _see_target(self, scope: Scope) -> None:
        scope.sources.append(Source(self._name, self._columns))
        before = scope.visible
        scope.visible = Relation(
            before.columns + self._columns.columns, False, before.unlisted + self._columns.unlisted
        )

    def _all_names(self) -> list[str]:
        return [name for name, _ in self._columns.columns] if self._columns.positional else []

    def _placed(self, new: Relation, names: list[str]) -> Relation:
        if not (names and new.positional and len(names) == len(new.columns)):
            return _anywhere(new)
        return new.called(names)


def _anywhere(new: Relation) -> Relation:
    """Stand for values of which it is not known which column they go to."""
    return Relation(unlisted=(None,), rows=new.rows)
