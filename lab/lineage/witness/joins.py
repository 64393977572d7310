"""This module reads a FROM clause into a scope."""

from collections.abc import Callable, Set

from sqlglot import exp

from lab.lineage.witness.expressions import Expressions
from lab.lineage.witness.scope import Scope, Source, parts_of
from lab.lineage.witness.values import LOST, UNKNOWN, NotFollowedError, Relation, Value, either, mixed

_TABLE = {"this", "db", "catalog", "alias", "joins", "laterals", "hints", "version", "when", "only", "sample"}
# These yield nothing but what they are given. Any other function in a FROM clause may read a table or a file.
_GENERATORS = (exp.Unnest, exp.Explode, exp.Inline, exp.GenerateSeries)


def require_only(node: exp.Expr, understood: Set[str]) -> None:
    """Refuse a clause that has no rule here, so that one which sqlglot learns later is never passed over."""
    for key, value in node.args.items():
        if value and key not in understood:
            raise NotFollowedError(
                f"it has a clause that is not followed ({key.strip('_')} in {node.key.upper()})"
            )


class Joins:
    """`rows` is what decides which rows the joined sources have."""

    def __init__(self, scope: Scope, table: Callable[[exp.Table], Relation], dialect: str) -> None:
        self._scope, self._table, self._dialect = scope, table, dialect
        self._reader = Expressions(scope, dialect)
        self.rows = Value()

    def add_all(self, node: exp.Expr) -> None:
        """Add the joins and lateral views of a SELECT or a table. sqlglot does not keep which came first."""
        laterals, joins = node.args.get("laterals") or [], node.args.get("joins") or []
        for each in (*joins, *laterals):
            self.add(each.this, each) if isinstance(each, exp.Join) else self.add(each)
        if laterals and joins:
            self._scope.visible = Relation(self._scope.visible.columns, False, self._scope.visible.unlisted)

    def add(self, node: exp.Expr, join: exp.Join | None = None) -> None:
        scope = self._scope
        left, count = scope.visible, len(scope.sources)
        sources, right = self._sources(node)
        scope.sources += sources
        shared = self._shared(join, left, right) if join else []
        keys = [(name, either([left.column(name), right.column(name)])) for name in shared]
        scope.visible = self._side_by_side(left, right, keys)
        conditions = [value for _, value in keys]
        if join:
            require_only(join, {"this", "on", "side", "kind", "using", "method", "hint"})
            conditions.append(self._reader.all(join.args.get("on")))
            if join.kind in ("SEMI", "ANTI"):
                if join.side == "RIGHT":
                    raise NotFollowedError("it has a RIGHT SEMI or ANTI JOIN")
                scope.visible, scope.sources = left, scope.sources[:count]
        self.rows = mixed([self.rows, right.rows, mixed(conditions).steering("JOIN")])
        if isinstance(node, exp.Table):
            self.add_all(node)

    def _shared(self, join: exp.Join, left: Relation, right: Relation) -> list[str]:
        if join.method != "NATURAL":
            return [each.name for each in join.args.get("using") or ()]
        if left.unlisted or right.unlisted:
            raise NotFollowedError("it has a NATURAL JOIN of a table whose columns are not known")
        return [name for name, _ in left.columns if right.named(name)]

    def _side_by_side(self, left: Relation, right: Relation, keys: list[tuple[str, Value]]) -> Relation:
        merged = {name.casefold(): value for name, value in keys}
        rest = [[each for each in side.columns if each[0].casefold() not in merged] for side in (left, right)]
        ordered = left.ordered and right.ordered
        if self._dialect == "duckdb" and not left.unlisted:
            # DuckDB leaves a USING column where the left table has it. The standard puts it first.
            columns = [
                *((name, merged.get(name.casefold(), value)) for name, value in left.columns),
                *rest[1],
            ]
        else:
            columns = [*keys, *rest[0], *rest[1]]
            # After a comma, a join binds only the table before it.
            is_standard = self._dialect in ("spark", "flink", "postgres") and len(self._scope.sources) <= 2
            ordered = ordered and (is_standard or not keys)
        return Relation(tuple(columns), ordered, left.unlisted + right.unlisted)

    def _sources(self, node: exp.Expr) -> tuple[list[Source], Relation]:
        name = (node.alias,) if node.alias else ()
        if isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table):
            require_only(node, {"this", "alias"})
            inner = Joins(self._scope.inner(), self._table, self._dialect)
            inner.add(node.this)
            relation = inner._scope.visible.with_rows(inner.rows).called(node.alias_column_names)
            return ([Source(name, relation)] if name else inner._scope.sources), relation
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            require_only(node, _TABLE)
            defined = None if node.db else self._scope.ctes.get(node.name.casefold())
            relation = (defined or self._table(node)).called(node.alias_column_names)
            return [Source(name or parts_of(node), relation)], relation
        body = node.this if isinstance(node, exp.Lateral | exp.Table) else node
        if isinstance(body, exp.Query | exp.Values):
            if body.args.get("pivots"):
                raise NotFollowedError("it has a PIVOT or UNPIVOT")
            relation = self._scope.query(body, self._surroundings(node)).called(node.alias_column_names)
        else:
            relation = self._generated(body, node)
        return [Source(name, relation)], relation

    def _surroundings(self, node: exp.Expr) -> Scope:
        """A subquery sees the sources before it if it is LATERAL, and in DuckDB always."""
        scope = self._scope
        if isinstance(node, exp.Lateral) or self._dialect == "duckdb":
            return scope
        return Scope(scope.query, scope.outer, scope.ctes)

    def _generated(self, call: exp.Expr | None, node: exp.Expr) -> Relation:
        if not isinstance(call, _GENERATORS) or node.args.get("pivots"):
            return UNKNOWN
        arguments = [each for each in call.iter_expressions() if each.arg_key not in ("alias", "offset")]
        value = self._reader.all(*arguments).computed()
        names = node.alias_column_names
        if isinstance(position := call.args.get("offset"), exp.Identifier):
            names = [*names, position.name]
        if not names and node.alias and self._dialect == "postgres":
            names = [node.alias]
        # The names may cover only some of its columns, so it is not known where the next source's begin.
        columns = tuple((name, value) for name in names)
        return Relation(
            columns, False, () if names else (None,), mixed([value if names else LOST]).steering("JOIN")
        )
