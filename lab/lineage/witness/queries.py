"""This module follows a query to the columns that each of its own comes from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from sqlglot import exp

from lab.lineage.witness.expressions import Expressions
from lab.lineage.witness.joins import Joins, require_only
from lab.lineage.witness.scope import Scope
from lab.lineage.witness.values import LOST, UNKNOWN, NotFollowedError, Relation, Value, either, mixed

MOST_STEPS = 20_000
_SORTS = ("order", "sort", "cluster", "distribute")
_ENDINGS = {"with_", "limit", "offset", "locks", "sample", *_SORTS}
_SELECT = {
    *("expressions", "hint", "distinct", "from_", "joins", "laterals", "where", "group", "having"),
    *("qualify", "windows", *_ENDINGS),
}
_GENERATORS = (exp.Explode, exp.Inline, exp.ExplodingGenerateSeries, exp.Unnest)


class Queries:
    """`table` returns the relation that a name stands for, where no WITH defines it."""

    def __init__(self, table: Callable[[exp.Table], Relation], dialect: str) -> None:
        self._table, self._dialect = table, dialect
        self._steps = 0

    def scope(self, node: exp.Expr, outer: Scope | None = None) -> Scope:
        """Open the scope of a query or a statement, with the queries that its WITH defines."""
        scope = outer.inner() if outer else Scope(self.relation)
        if definitions := node.args.get("with_"):
            require_only(definitions, {"expressions", "recursive"})
            if definitions.recursive:
                scope.ctes |= {cte.alias.casefold(): UNKNOWN for cte in definitions.expressions}
            for cte in definitions.expressions:
                require_only(cte, {"this", "alias", "materialized"})
                scope.ctes[cte.alias.casefold()] = self._cte(cte, scope, recursive=definitions.recursive)
        return scope

    def joins(self, scope: Scope) -> Joins:
        return Joins(scope, self._table, self._dialect)

    def relation(self, node: exp.Expr, outer: Scope) -> Relation:
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise NotFollowedError(f"it takes more than {MOST_STEPS:,} subqueries to follow")
        scope = self.scope(node, outer)
        reader = Expressions(scope, self._dialect)
        match node:
            case exp.Select():
                return self._select(node, scope, reader)
            case exp.SetOperation():
                result = self._set_operation(node, scope)
            case exp.Subquery():
                require_only(node, {"this", "alias", *_ENDINGS})
                result = self.relation(node.this, scope)
            case exp.Values():
                rows = [
                    each.expressions if isinstance(each, exp.Tuple) else [each] for each in node.expressions
                ]
                if len(set(map(len, rows))) != 1:
                    return UNKNOWN
                result = Relation(tuple(("", reader.all(*same)) for same in zip(*rows, strict=True)))
            case _:
                raise NotFollowedError(f"it has {node.key.upper()} where a query belongs")
        scope.visible = result
        return result.with_rows(*_sorting(node, result, reader))

    def _cte(self, cte: exp.CTE, scope: Scope, *, recursive: bool) -> Relation:
        name, columns, body = cte.alias.casefold(), cte.alias_column_names, cte.this.unnest()
        if not (recursive and any(each.name.casefold() == name for each in body.find_all(exp.Table))):
            return self.relation(cte.this, scope).called(columns)
        if not isinstance(body, exp.Union):
            return UNKNOWN
        # Each round may move a value one column further.
        result = self.relation(body.this, scope).called(columns)
        while result != scope.ctes[name]:
            scope.ctes[name] = result
            result = self.relation(cte.this, scope).called(columns)
        return result

    def _select(self, node: exp.Select, scope: Scope, reader: Expressions) -> Relation:
        require_only(node, _SELECT)
        scope.windows = {each.name.casefold(): each for each in node.args.get("windows") or ()}
        joins = self.joins(scope)
        if source := node.args.get("from_"):
            joins.add(source.this)
        joins.add_all(node)
        result = self._projection(node, scope, reader)
        conditions = reader.all(*map(node.args.get, ("where", "having", "qualify")))
        # Engines differ on whether a name in these clauses means a column or the alias that hides it.
        late = filter(None, map(node.args.get, ("having", "qualify", "order")))
        for clause in late:
            names = {each.name.casefold() for each in clause.find_all(exp.Column) if not each.table}
            hiding = mixed(scope.aliases[name] for name in names & scope.aliases.keys())
            result = result.with_rows(hiding.steering("SORT" if clause.key == "order" else "FILTER"))
        influences = [joins.rows, conditions.steering("FILTER"), *_sorting(node, result, reader)]
        if group := node.args.get("group"):
            keys = [_key(each, result, reader, is_group=True) for each in _keys(group)]
            if group.args.get("all") and not keys:
                plain = (each for each in node.expressions if not _is_aggregate(each))
                keys = [reader.star(each).whole() if _is_star(each) else reader.value(each) for each in plain]
            influences.append(mixed(keys).steering("GROUP_BY"))
        if distinct := node.args.get("distinct"):
            on = distinct.args.get("on")
            keys = [_key(each, result, reader) for each in _keys(on)] if on else [result.whole()]
            influences.append(mixed(keys).steering("GROUP_BY"))
        return result.with_rows(*influences)

    def _projection(self, node: exp.Select, scope: Scope, reader: Expressions) -> Relation:
        columns: list[tuple[str, Value]] = []
        unlisted, ordered, rows = Relation().unlisted, True, []
        for each in node.expressions:
            if _is_star(each):
                star = reader.star(each)
                is_one_table = len(scope.sources) == 1 or not isinstance(each, exp.Star)
                may_be_hidden = unlisted or (star.unlisted and not is_one_table)
                columns += [
                    (name, self._behind(value) if may_be_hidden else value) for name, value in star.columns
                ]
                unlisted, ordered = unlisted + star.unlisted, ordered and star.ordered
                continue
            value = reader.value(each.this if isinstance(each, exp.Aliases) else each)
            for generator in each.find_all(*_GENERATORS):
                if generator.parent_select is node:
                    # It multiplies the rows and, for a map or a struct, the columns too.
                    rows.append(value.steering("JOIN"))
                    ordered = ordered and (
                        self._dialect != "spark" or isinstance(each, exp.Alias | exp.Aliases)
                    )
                    if self._dialect == "duckdb" and reader.value(generator.this).members:
                        unlisted += (None,)
            if isinstance(each, exp.Aliases):
                columns += [(alias.name, value) for alias in each.aliases]
            else:
                named = isinstance(each, exp.Alias | exp.Column | exp.Dot | exp.Cast)
                columns.append(
                    (each.output_name if named else "", self._behind(value) if unlisted else value)
                )
            if isinstance(each, exp.Alias) and each.this != exp.column(each.alias):
                earlier = scope.aliases.get(key := each.alias.casefold())
                scope.aliases[key] = mixed([earlier, value, LOST]) if earlier else value
        return Relation(tuple(columns), ordered, unlisted, mixed(rows))

    def _behind(self, value: Value) -> Value:
        """Of two columns with one name, some engines keep the first, which an unknown `*` may hold."""
        return value if self._dialect in ("spark", "flink", "postgres") else mixed([value, LOST])

    def _set_operation(self, node: exp.SetOperation, scope: Scope) -> Relation:
        # A chain of UNIONs is as deep as it is long.
        chain = [node]
        while isinstance(left := chain[-1].this, exp.SetOperation) and _ENDINGS.isdisjoint(_given(left)):
            chain.append(left)
        result = self.relation(chain[-1].this, scope)
        for link in reversed(chain):
            require_only(link, {"this", "expression", "distinct", "by_name", *_ENDINGS})
            other = self.relation(link.expression, scope)
            compared = mixed([result.whole(), other.whole()])
            if not isinstance(link, exp.Except):
                result = _by_name(result, other) if link.args.get("by_name") else _by_position(result, other)
            result = result.with_rows(other.rows)
            if link.args.get("distinct") or not isinstance(link, exp.Union):
                result = result.with_rows(
                    compared.steering("GROUP_BY" if isinstance(link, exp.Union) else "FILTER")
                )
        return result


def _by_position(one: Relation, other: Relation) -> Relation:
    if one.positional and other.positional and len(one.columns) == len(other.columns):
        pairs = zip(one.columns, other.values, strict=True)
        return replace(one, columns=tuple((name, either([value, more])) for (name, value), more in pairs))
    columns = tuple((name, mixed([value, LOST])) for name, value in one.columns)
    return replace(one, columns=columns, unlisted=(None,) if one.unlisted else ())


def _by_name(one: Relation, other: Relation) -> Relation:
    sides = (one, other)
    names = {name.casefold(): name for side in sides for name, _ in side.columns}

    def values(key: str) -> list[Value]:
        return [side.listed(key) or LOST for side in sides if side.named(key) or side.unlisted]

    is_open = one.unlisted or other.unlisted or "" in names
    columns = tuple((name, either(values(key))) for key, name in names.items())
    return Relation(columns, one.ordered and other.ordered, (None,) if is_open else (), one.rows)


def _sorting(node: exp.Expr, result: Relation, reader: Expressions) -> Iterator[Value]:
    keys = (key for clause in filter(None, map(node.args.get, _SORTS)) for key in _keys(clause))
    yield mixed(_key(each, result, reader) for each in keys).steering("SORT")
    yield reader.all(node.args.get("limit"), node.args.get("offset")).steering("FILTER")


def _keys(clause: exp.Expr) -> Iterator[exp.Expr]:
    for each in clause.iter_expressions():
        if isinstance(each, exp.Ordered | exp.Rollup | exp.Cube | exp.GroupingSets | exp.Tuple | exp.Paren):
            yield from _keys(each)
        else:
            yield each


def _key(node: exp.Expr, result: Relation, reader: Expressions, *, is_group: bool = False) -> Value:
    """A key may be a position or an alias. ORDER BY prefers an alias to a column, and GROUP BY a column."""
    if isinstance(node, exp.Literal) and node.is_int:
        place = int(node.name) - 1
        return result.values[place] if result.positional and 0 <= place < len(result.columns) else LOST
    is_name = isinstance(node, exp.Var) or (isinstance(node, exp.Column) and not node.table)
    if is_name and node.name.casefold() == "all":
        return result.whole()
    return (is_name and not is_group and result.listed(node.name)) or reader.value(node)


def _is_star(node: exp.Expr) -> bool:
    return isinstance(node, exp.Star | exp.Column | exp.Dot) and node.is_star


def _is_aggregate(node: exp.Expr) -> bool:
    return any(
        isinstance(each, exp.AggFunc) for each in node.walk(prune=lambda each: isinstance(each, exp.Query))
    )


def _given(node: exp.Expr) -> Iterable[str]:
    return (key for key, value in node.args.items() if value)
