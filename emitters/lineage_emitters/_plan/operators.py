"""Each kind of plan node has a rule that derives its output's lineage from that of its inputs."""

from collections.abc import Callable
from dataclasses import replace

from lineage_emitters._plan.expressions import Column, Relation, aggregate, built_in, either, evaluate, used
from lineage_emitters._plan.model import Json, Node, UnsupportedPlan
from lineage_emitters.datasets import Use

Rule = Callable[..., Relation]
RULES: dict[str, Rule] = {}


def _rule(*kinds: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _sort_keys(order: Json) -> list[int]:
    return [key["index"] for key in order["fields"]]


def _window_time(windowing: Json, row: Relation) -> Column:
    """Find what decides a row's window: its time and, for a session, the session's keys."""
    time = row.at(
        windowing[key] for key in ("timeAttributeIndex", "windowStart", "windowEnd") if key in windowing
    )
    keys = windowing["window"].get("partition_key_indices", []) if "timeAttributeIndex" in windowing else []
    return either(used(Use.TRANSFORMATION, time), used(Use.WINDOW, row.at(keys)))


# Row by row


@_rule("Exchange", "WatermarkAssigner", "MiniBatchAssigner", "DropUpdateBefore", "Limit")
def _unchanged(node: Node, row: Relation) -> Relation:
    return row


@_rule("ChangelogNormalize")
def _normalize(node: Node, row: Relation) -> Relation:
    return row.where(Use.FILTER, node.spec.get("filterCondition"))


@_rule("Values")
def _values(node: Node) -> Relation:
    return Relation([Column() for _ in node.fields])


@_rule("Calc", "PythonCalc", "AsyncCalc")
def _calc(node: Node, row: Relation) -> Relation:
    columns = [evaluate(expression, row) for expression in node.spec["projection"]]
    return row.where(Use.FILTER, node.spec.get("condition")).with_columns(columns)


@_rule("Correlate", "PythonCorrelate")
def _table_function(node: Node, row: Relation) -> Relation:
    call = node.spec["functionCall"]
    if built_in(call) == "REPLICATE_ROWS":  # In EXCEPT ALL and INTERSECT ALL: a number of copies, and a row.
        copies, *copied = (evaluate(operand, row) for operand in call["operands"])
        repeated = Relation(copied, row.rows).decided_by(Use.FILTER, [copies])
        return repeated.where(Use.FILTER, node.spec.get("condition")).with_columns(row.columns + copied)
    result = evaluate(call, row)
    added = Relation([result] * (len(node.fields) - len(row.columns)), row.rows)
    added = added.decided_by(Use.JOIN, [result]).where(Use.FILTER, node.spec.get("condition"))
    return added.with_columns(row.columns + added.columns)


@_rule("Expand")
def _grouping_sets(node: Node, row: Relation) -> Relation:
    choices = zip(*node.spec["projects"], strict=True)
    return row.with_columns([either(*(evaluate(choice, row) for choice in column)) for column in choices])


@_rule("Union")
def _union(node: Node, *parts: Relation) -> Relation:
    columns = [either(*column) for column in zip(*(part.columns for part in parts), strict=True)]
    return Relation(columns, frozenset(source for part in parts for source in part.rows))


# Joins


def _side_by_side(*parts: Relation) -> Relation:
    columns = [column for part in parts for column in part.columns]
    return Relation(columns, frozenset(source for part in parts for source in part.rows))


@_rule("Join", "IntervalJoin", "TemporalJoin", "WindowJoin", "HashJoin", "NestedLoopJoin")
@_rule("SortMergeJoin", "AdaptiveJoin")
def _join(node: Node, left: Relation, right: Relation) -> Relation:
    spec = node.spec.get("intervalJoinSpec", node.spec)
    join = spec.get("joinSpec", spec)
    keys = left.at(join.get("leftKeys", [])) + right.at(join.get("rightKeys", []))
    for side, row in (("left", left), ("right", right)):
        if "windowBounds" in spec:
            keys += row.at([spec["windowBounds"][f"{side}TimeIndex"]])
        if spec.get(f"{side}TimeAttributeIndex", -1) >= 0:
            keys += row.at([spec[f"{side}TimeAttributeIndex"]])
        if f"{side}Windowing" in spec:
            keys.append(_window_time(spec[f"{side}Windowing"], row))
    both = _side_by_side(left, right).decided_by(Use.JOIN, keys)
    both = both.where(Use.JOIN, join.get("nonEquiCondition"), join.get("condition"))
    return both.with_columns(left.columns) if join["joinType"] in ("SEMI", "ANTI") else both


@_rule("MultiJoin")
def _multi_join(node: Node, *parts: Relation) -> Relation:
    return _side_by_side(*parts).where(Use.JOIN, node.spec.get("joinFilter"), *node.spec["joinConditions"])


@_rule("LookupJoin")
def _lookup_join(node: Node, left: Relation, table: Relation) -> Relation:
    spec = node.spec
    keys = table.at(map(int, spec["lookupKeys"]))
    keys += left.at(key["index"] for key in spec["lookupKeys"].values() if "index" in key)
    right = table.where(Use.FILTER, spec.get("filterOnTemporalTable"))
    if spec.get("projectionOnTemporalTable") is not None:
        right = right.with_columns([evaluate(each, table) for each in spec["projectionOnTemporalTable"]])
    both = _side_by_side(left, right).decided_by(Use.JOIN, keys)
    return both.where(Use.JOIN, spec.get("preFilterCondition"), spec.get("joinCondition"))


# Aggregates and windows


def _grouped(spec: Json, row: Relation) -> Relation:
    keys = row.at(spec["grouping"] + spec.get("auxGrouping", []))
    results = [aggregate(call, row) for call in spec["aggCalls"]]
    return row.decided_by(Use.GROUP_BY, keys).with_columns(keys + results)


@_rule("GroupAggregate", "PythonGroupAggregate", "LocalGroupAggregate", "GlobalGroupAggregate")
@_rule("HashAggregate", "SortAggregate")
def _group(node: Node, row: Relation) -> Relation:
    if row.is_partial:
        return replace(row, is_partial=False)
    is_partial = node.kind.startswith("Local") or not node.spec.get("isFinal", True)
    return replace(_grouped(node.spec, row), is_partial=is_partial)


@_rule("WindowAggregate", "LocalWindowAggregate", "GlobalWindowAggregate")
@_rule("GroupWindowAggregate", "PythonGroupWindowAggregate")
def _group_by_window(node: Node, row: Relation) -> Relation:
    spec = node.spec
    if row.is_partial:
        *results, time = row.columns
    else:
        if "windowing" in spec:
            time = _window_time(spec["windowing"], row)
        else:
            time = used(Use.TRANSFORMATION, row.at([spec["window"]["timeField"]["fieldIndex"]]))
        row = _grouped(spec, row).decided_by(Use.WINDOW, [time])
        results = row.columns
    if node.kind.startswith("Local"):
        return Relation([*results, time], row.rows, is_partial=True)
    kinds = [named["property"]["kind"] for named in spec["namedWindowProperties"]]
    return Relation(results + [Column() if kind == "Proctime" else time for kind in kinds], row.rows)


@_rule("WindowTableFunction")
def _assign_windows(node: Node, row: Relation) -> Relation:
    time = _window_time(node.spec["windowing"], row)
    return row.decided_by(Use.WINDOW, [time]).with_columns([*row.columns, time, time, time])


@_rule("OverAggregate", "PythonOverAggregate")
def _over(node: Node, row: Relation) -> Relation:
    spec = node.spec["overSpec"]
    # Literal arguments are numbered as if they were further columns.
    arguments = row.with_columns(
        row.columns + [Column()] * (spec["originalInputFields"] + len(spec["constants"]))
    )
    results = []
    for group in spec["groups"]:
        frame = used(Use.WINDOW, row.at(spec["partition"]["fields"] + _sort_keys(group["orderBy"])))
        results += [either(aggregate(call, arguments), frame) for call in group["aggCalls"]]
    return row.with_columns(row.columns + results)


# Order


@_rule("Sort", "SortLimit", "TemporalSort")
def _sort(node: Node, row: Relation) -> Relation:
    if row.is_partial:
        return row  # The planner's own sort between the halves of an aggregate.
    return row.decided_by(Use.SORT, row.at(_sort_keys(node.spec.get("orderBy") or node.spec["sortSpec"])))


def _top_rows(node: Node, row: Relation, keys: list[int]) -> Relation:
    """Keep the rows whose rank by these columns is low enough, and add the rank if the node does."""
    ranked_by = row.at(keys)
    if "windowing" in node.spec:
        ranked_by.append(_window_time(node.spec["windowing"], row))
    rank = [used(Use.WINDOW, ranked_by)] * (len(node.fields) - len(row.columns))
    return row.decided_by(Use.FILTER, ranked_by).with_columns(row.columns + rank)


@_rule("Rank", "WindowRank")
def _rank(node: Node, row: Relation) -> Relation:
    spec = node.spec
    if "partitionFields" in spec:
        return _top_rows(node, row, spec["partitionFields"] + spec["sortFields"])
    if spec["rankRange"]["type"] == "Variable":
        row = row.decided_by(Use.FILTER, row.at([spec["rankRange"]["endIndex"]]))
    partition, order = spec.get("partition") or spec["partitionSpec"], spec.get("orderBy") or spec["sortSpec"]
    return _top_rows(node, row, partition["fields"] + _sort_keys(order))


@_rule("WindowDeduplicate")
def _deduplicate_in_window(node: Node, row: Relation) -> Relation:
    return _top_rows(node, row, [*node.spec["partitionKeys"], node.spec["orderKey"]])


@_rule("Deduplicate")
def _deduplicate(node: Node, row: Relation) -> Relation:
    order = []
    if node.spec["isRowtime"]:
        types = [field["fieldType"] for field in node.spec["outputType"]["fields"]]
        order = [
            i for i, kind in enumerate(types) if isinstance(kind, dict) and kind.get("kind") == "ROWTIME"
        ]
    return _top_rows(node, row, node.spec["uniqueKeys"] + order[:1])


@_rule("Match")
def _match_recognize(node: Node, row: Relation) -> Relation:
    spec = node.spec["matchSpec"]
    if spec["allRows"]:
        raise UnsupportedPlan("MATCH_RECOGNIZE with ALL ROWS PER MATCH")
    keys = row.at(spec["partition"]["fields"])
    measures = [evaluate(spec["measures"][name], row) for name in node.fields[len(keys) :]]
    matched = row.decided_by(Use.GROUP_BY, keys).decided_by(Use.SORT, row.at(_sort_keys(spec["orderBy"])))
    return matched.where(Use.FILTER, *spec["patternDefinitions"].values()).with_columns(keys + measures)
