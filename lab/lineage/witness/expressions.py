"""This module follows an expression to the columns that it reads."""

from collections.abc import Iterator

from sqlglot import exp

from lab.lineage.witness.scope import Scope, parts_of
from lab.lineage.witness.values import LOST, Doubt, NotFollowedError, Relation, Value, mixed, struct

# A count gives no value away, and Spark's listener calls it masking too.
_MASKING = (
    exp.MD5,
    exp.MD5Digest,
    exp.SHA,
    exp.SHA1Digest,
    exp.SHA2,
    exp.SHA2Digest,
    exp.Count,
    exp.ApproxDistinct,
)
# Built-in hashes for which sqlglot has no class. In another dialect, these names are anybody's.
_HASHES = {
    "spark": {"hash", "xxhash64", "crc32"},
    "flink": {"sha224", "sha256", "sha384", "sha512"},
    "duckdb": {"hash", "md5_number", "md5_number_lower", "md5_number_upper"},
    "postgres": {"sha224", "digest", "hmac"},
}
# A function in these engines sees only its arguments. In a database it can query any table.
_WITH_CLOSED_FUNCTIONS = ("spark", "flink")
# Common built-in functions for which sqlglot has no class either.
_BUILT_IN = {
    *("row", "date_part", "age", "btrim", "row_to_json", "to_json", "to_jsonb", "json_build_object"),
    *("jsonb_build_object", "json_build_array", "jsonb_build_array", "jsonb_agg"),
}
_UNKNOWN_FUNCTIONS = (exp.Anonymous, exp.AnonymousAggFunc)
# Each of these stands for any number of columns, or for one that has no name in the text.
_NOT_FOLLOWED = (exp.Columns, exp.PositionalColumn, exp.QueryTransform, exp.Apply)


class Expressions:
    def __init__(self, scope: Scope, dialect: str) -> None:
        self._scope, self._dialect = scope, dialect
        self._bound: list[str] = []

    def all(self, *nodes: exp.Expr | None) -> Value:
        return mixed(self.value(node) for node in nodes if node)

    def value(self, node: exp.Expr) -> Value:
        match node:
            case exp.Alias() | exp.Paren() | exp.Ordered() | exp.Where() | exp.Having() | exp.Qualify():
                return self.value(node.this)
            case exp.Star() | exp.Column(this=exp.Star()) | exp.Dot(expression=exp.Star()):
                if not isinstance(node.parent, exp.Func | exp.Distinct | exp.Tuple | exp.Paren | exp.Cast):
                    raise NotFollowedError("it has a `*` that picks columns by a pattern")
                return self.star(node).whole().computed()
            case exp.Column():
                parts = parts_of(node)
                return Value() if parts[0].casefold() in self._bound else self._scope.column(parts)
            case exp.Dot(expression=exp.Identifier()):
                return self.value(node.this).member(node.name)
            case exp.Dot():
                return self._qualified_call(node)
            case exp.StructExtract(expression=exp.Literal(is_string=True)):
                return self.value(node.this).member(node.expression.name)
            case exp.Bracket(expressions=[exp.Literal(is_string=True) as key]):
                return self.value(node.this).member(key.name)
            case exp.Struct() if all(isinstance(each, exp.PropertyEQ) for each in node.expressions):
                return self._struct(node)
            case exp.Exists(this=exp.Query()) if not node.expression:
                return self._scope.query(node.this, self._scope).rows
            case exp.Query() | exp.Values():
                found = self._scope.query(node, self._scope)
                return mixed([*found.values, found.rows, *([LOST] if found.unlisted else [])])
            case exp.Case():
                branches = node.args["ifs"]
                results = self.all(*(each.args["true"] for each in branches), node.args.get("default"))
                return self._chosen(results, node.this, *(each.this for each in branches))
            case exp.If():
                return self._chosen(self.all(node.args.get("true"), node.args.get("false")), node.this)
            case exp.Filter():
                return self._chosen(self.value(node.this), node.expression)
            case exp.Order(this=exp.Expr()):
                return mixed([self.value(node.this), self.all(*node.expressions).steering("SORT")])
            case exp.WithinGroup():
                return self.all(node.this, node.expression).computed("AGGREGATION")
            case exp.Window():
                return mixed([self.value(node.this), self._window(node).steering("WINDOW")])
            case exp.Lambda():
                return self._lambda(node)
            case exp.Comprehension():
                items = self.value(node.args["iterator"])
                names = [each.name for each in (node.expression, node.args.get("position")) if each]
                return mixed(
                    [items, self._with_bound(names, node.this, node.args.get("condition"))]
                ).computed()
            case exp.Placeholder() | exp.Parameter() | exp.SessionParameter():
                return Value(doubt=Doubt.MEANING)
            case exp.Count(this=exp.Star()):
                return Value()
        return self._call(node)

    def star(self, node: exp.Expr) -> Relation:
        """Return the columns that `*`, `table.*` or `struct.*` stands for."""
        if isinstance(node, exp.Star):
            return self._modified(self._scope.visible, node)
        if isinstance(node, exp.Dot):
            return self._modified(self.value(node.this).members or _ANY_COLUMNS, node.expression)
        assert isinstance(node, exp.Column)
        name = parts_of(node)[:-1]
        tables = self._scope.table(name)
        if tables:
            is_clear = len(tables) == 1 and not self._scope.lists(name[0])
            return self._modified(tables[0] if is_clear else _ANY_COLUMNS, node.this)
        return self._modified(self._scope.column(name).members or _ANY_COLUMNS, node.this)

    def _modified(self, relation: Relation, star: exp.Star) -> Relation:
        excluded, replaced, renamed = (star.args.get(key) or [] for key in ("except_", "replace", "rename"))
        named = [*excluded, *(each.this for each in renamed)]
        if star.args.get("ilike") or any(not isinstance(each, exp.Column) or each.table for each in named):
            raise NotFollowedError("it has a `*` that picks columns by a pattern or a qualified name")
        if relation.unlisted and (named or replaced):
            return _ANY_COLUMNS
        gone = {each.name.casefold() for each in excluded}
        values = {each.alias.casefold(): self.value(each) for each in replaced}
        names = {each.this.name.casefold(): each.alias for each in renamed}
        columns = (
            (names.get(key, name), values.get(key, value))
            for name, value in relation.columns
            if (key := name.casefold()) not in gone
        )
        return Relation(tuple(columns), relation.ordered, relation.unlisted)

    def _call(self, node: exp.Expr) -> Value:
        """Whatever has no rule of its own passes on the values of all its operands."""
        name = node.name.casefold() if isinstance(node, _UNKNOWN_FUNCTIONS) else None
        if isinstance(node, _NOT_FOLLOWED) or name == "identifier":
            raise NotFollowedError("it picks columns at run time")
        operands = self.all(*_operands(node))
        subtype = "AGGREGATION" if isinstance(node, exp.AggFunc) else "TRANSFORMATION"
        if isinstance(node, _MASKING) or name in _HASHES.get(self._dialect, ()):
            return operands.computed(subtype, masking=True)
        is_known = name is None or name in _BUILT_IN
        return operands.computed(subtype) if is_known else self._through_unknown(operands)

    def _through_unknown(self, operands: Value) -> Value:
        result = operands.computed(opaque=True)
        return result if self._dialect in _WITH_CLOSED_FUNCTIONS else result.doubted(Doubt.MEANING)

    def _qualified_call(self, node: exp.Dot) -> Value:
        """`a.f(b)` is a function of the schema `a` or, in DuckDB, `f(a, b)`."""
        operands = [self.all(*_operands(node.expression)), self.value(node.this)]
        if self._dialect == "duckdb":
            # sqlglot has by then turned each column before the dot into a bare name.
            bare = (
                each for each in node.this.find_all(exp.Identifier) if not isinstance(each.parent, exp.Column)
            )
            operands += [self._scope.column((each.name,)) for each in bare]
        return self._through_unknown(mixed(operands))

    def _struct(self, node: exp.Struct) -> Value:
        if any(each.expression.is_star for each in node.expressions):
            return self._call(node)
        return struct((each.this.name, self.value(each.expression)) for each in node.expressions)

    def _chosen(self, result: Value, *conditions: exp.Expr | None) -> Value:
        return mixed([result.computed(), self.all(*conditions).steering("CONDITIONAL")])

    def _window(self, node: exp.Window) -> Value:
        found, seen = [], set()
        window: exp.Window | None = node
        while window and id(window) not in seen:
            seen.add(id(window))
            found.append(
                self.all(*window.args.get("partition_by") or (), *map(window.args.get, ("order", "spec")))
            )
            if window.alias and window.alias.casefold() not in self._scope.windows:
                found.append(LOST)
            window = self._scope.windows.get(window.alias.casefold())
        return mixed(found)

    def _lambda(self, node: exp.Lambda) -> Value:
        """sqlglot also takes JSON's `column -> 'key'` for a lambda, where it is an argument."""
        names = [each.name for each in node.expressions]
        used = {each.name.casefold() for each in node.this.find_all(exp.Identifier)}
        is_first = next(_operands(node.parent), None) is node if node.parent else False
        columns = [
            self._scope.column((name,))
            for name in names
            if self._scope.lists(name) or is_first or (len(names) == 1 and name.casefold() not in used)
        ]
        return mixed([*columns, self._with_bound(names, node.this)]).computed()

    def _with_bound(self, names: list[str], *nodes: exp.Expr | None) -> Value:
        before = self._bound
        self._bound = [*before, *(name.casefold() for name in names if not self._scope.lists(name))]
        value = self.all(*nodes)
        self._bound = before
        return value


_ANY_COLUMNS = Relation(unlisted=(None,))


def _operands(node: exp.Expr) -> Iterator[exp.Expr]:
    """A chain such as `a || b || c` is as deep as it is long, so it is taken apart without recursion."""
    waiting = list(node.iter_expressions(reverse=True))
    while waiting:
        each = waiting.pop()
        if isinstance(each, exp.Binary) and not isinstance(each, exp.Dot | exp.AggFunc):
            waiting += each.iter_expressions(reverse=True)
        else:
            yield each
