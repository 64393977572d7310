"""This module finds which input columns an expression of the plan depends on, and how."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from lineage_emitters._plan.model import Json, UnsupportedPlan
from lineage_emitters._plan.structs import FlinkType, members_of
from lineage_emitters.datasets import Source, Use

_HASHES = {"MD5", "SHA1", "SHA2", "SHA224", "SHA256", "SHA384", "SHA512"}
_COUNTS = {"COUNT", "APPROX_COUNT_DISTINCT"}
_CASTS = {"CAST", "TRY_CAST", "REINTERPRET"}
_JSON_READERS = {"JSON_VALUE": Use.IDENTITY, "JSON_QUERY": Use.IDENTITY, "JSON_EXISTS": Use.TRANSFORMATION}
_JSON_PATH = re.compile(r"""\s*(?:(?i:lax|strict)\s+)?\$(?:\.([^.\[*\s]+)|\.?\[['"]([^'"]+)['"]\])(.*)""")


@dataclass(frozen=True)
class Column:
    sources: frozenset[Source] = frozenset()
    is_document: bool = False
    """Whether the value is still the JSON object whose declared fields are the sources."""
    members: tuple["Column", ...] = ()
    """A struct's members in order, if they can be told apart. `sources` has those of them all."""

    def member(self, index: int) -> "Column":
        return self.members[index] if self.members else used(Use.TRANSFORMATION, [self])


@dataclass(frozen=True)
class Relation:
    """A relation is what a node puts out: the lineage of each column, and of the choice of rows."""

    columns: list[Column]
    rows: frozenset[Source] = frozenset()
    names: list[str] = field(default_factory=list)
    is_partial: bool = False
    """The first half of a two-phase aggregate: `columns` are the results to come, not the accumulators."""

    def at(self, indexes: Iterable[int]) -> list[Column]:
        return [self.columns[index] for index in indexes]

    def decided_by(self, use: Use, columns: Iterable[Column]) -> "Relation":
        return replace(self, rows=self.rows | used(use, columns).sources)

    def where(self, use: Use, *conditions: Json | None) -> "Relation":
        return self.decided_by(use, [evaluate(condition, self) for condition in conditions if condition])

    def with_columns(self, columns: list[Column]) -> "Relation":
        return replace(self, columns=columns)


def used(use: Use, columns: Iterable[Column]) -> Column:
    """Make a value that uses all these columns in this way."""
    return Column(frozenset(replace(s, use=_chain(s.use, use)) for c in columns for s in c.sources))


def struct(members: Iterable[Column]) -> Column:
    members = tuple(members)
    return replace(used(Use.TRANSFORMATION, members), members=members)


def either(*columns: Column) -> Column:
    """Make a value that is any one of these columns."""
    if count := max(len(column.members) for column in columns):
        return struct(either(*(column.member(index) for column in columns)) for index in range(count))
    if len({column.is_document for column in columns if column.sources}) > 1:
        columns = tuple(used(Use.TRANSFORMATION, [c]) if c.is_document else c for c in columns)
    return Column(used(Use.IDENTITY, columns).sources, any(column.is_document for column in columns))


def _chosen(column: Column) -> Column:
    """A choice between structs keeps their members apart."""
    return struct(map(_chosen, column.members)) if column.members else used(Use.TRANSFORMATION, [column])


def _chain(first: Use, then: Use) -> Use:
    if not then.direct or first is Use.IDENTITY:
        return then
    if not first.direct or then is Use.IDENTITY:
        return first
    masking = first.masking or then.masking
    if {first, then} & {Use.AGGREGATION, Use.COUNT}:
        return Use.COUNT if masking else Use.AGGREGATION
    return Use.HASH if masking else Use.TRANSFORMATION


def evaluate(expression: Json, row: Relation) -> Column:
    match expression["kind"]:
        case "LITERAL":
            return Column()
        case "INPUT_REF" | "PATTERN_INPUT_REF":
            return row.columns[int(expression["inputIndex"])]
        case "FIELD_ACCESS" if expression["expr"]["kind"] == "CORREL_VARIABLE":
            return row.columns[row.names.index(expression["name"])]
        case "FIELD_ACCESS":
            whole, names = evaluate(expression["expr"], row), list(members_of(_type_of(expression["expr"])))
            if expression["name"] in names:
                return whole.member(names.index(expression["name"]))
            return used(Use.TRANSFORMATION, [whole])
        case "CALL":
            return _call(expression, [evaluate(operand, row) for operand in expression.get("operands", [])])
    raise UnsupportedPlan(f"unknown expression {expression['kind']}")


def aggregate(call: Json, row: Relation) -> Column:
    use = Use.COUNT if built_in(call) in _COUNTS else Use.AGGREGATION
    condition = [call["filterArg"]] if call.get("filterArg", -1) >= 0 else []
    return either(used(use, row.at(call["argList"])), used(Use.CONDITIONAL, row.at(condition)))


def built_in(call: Json) -> str:
    """Turn `$SHA2$1` into `SHA2`. A user's function gives no name, since its name proves nothing."""
    return str(call.get("internalName", ""))[1:].rpartition("$")[0].upper()


def _call(call: Json, arguments: list[Column]) -> Column:
    name = built_in(call)
    if name in _HASHES:
        return used(Use.HASH, arguments)
    if name in _COUNTS:  # In the measures of MATCH_RECOGNIZE.
        return used(Use.COUNT, arguments)
    if name in ("CASE", "IF"):
        conditions, values = arguments[:-1:2], [*arguments[1::2], arguments[-1]]
        return either(used(Use.CONDITIONAL, conditions), *map(_chosen, values))
    if name in ("COALESCE", "IFNULL"):
        return either(*map(_chosen, arguments))
    if name == "ROW":
        return struct(arguments)
    if name in _CASTS and not arguments[0].is_document:
        return _cast(arguments[0], _type_of(call["operands"][0]), _type_of(call))
    if arguments and arguments[0].is_document:
        if name in _CASTS or name == "DECODE":
            return arguments[0]
        if name in _JSON_READERS and (path := _JSON_PATH.fullmatch(call["operands"][1].get("value") or "")):
            use = Use.TRANSFORMATION if path[3] else _JSON_READERS[name]
            value = used(use, [_json_field(arguments[0], path[1] or path[2])])
            return either(value, used(Use.TRANSFORMATION, arguments[1:]))
    return used(Use.TRANSFORMATION, arguments)


def _cast(column: Column, old: FlinkType, new: FlinkType) -> Column:
    """A cast from one struct to another goes by position."""
    olds, news = members_of(old).values(), members_of(new).values()
    if column.members and len(column.members) == len(olds) == len(news):
        return struct(map(_cast, column.members, olds, news))
    return column if _bare_type(old) == _bare_type(new) else used(Use.TRANSFORMATION, [column])


def _type_of(expression: Json) -> FlinkType:
    if expression["kind"] == "FIELD_ACCESS":  # It does not state its own.
        return members_of(_type_of(expression["expr"])).get(expression["name"], "")
    kind: FlinkType = expression["type"]
    return kind


def _bare_type(kind: FlinkType) -> str:
    """Strip what the planner's own casts change: nullability, and being a time attribute."""
    if isinstance(kind, str):
        return kind.replace(" NOT NULL", "")
    if kind["type"] == "TIMESTAMP_WITHOUT_TIME_ZONE":
        return f"TIMESTAMP({kind['precision']})"
    if kind["type"] == "TIMESTAMP_WITH_LOCAL_TIME_ZONE":
        return f"TIMESTAMP({kind['precision']}) WITH LOCAL TIME ZONE"
    return str({**kind, "nullable": True})


def _json_field(document: Column, name: str) -> Column:
    sources = frozenset(source for source in document.sources if source.field == name)
    if not sources:
        raise UnsupportedPlan(f"the job reads the JSON field {name!r}, which `json_fields` does not list")
    return Column(sources)
