"""This module folds a plan, node by node, into the datasets that it reads and writes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from lineage_emitters._events import log
from lineage_emitters._plan.endpoints import Endpoint
from lineage_emitters._plan.expressions import Relation
from lineage_emitters._plan.model import Node, Plan, Table, UnsupportedPlan
from lineage_emitters._plan.naming import datasets_of
from lineage_emitters._plan.operators import RULES
from lineage_emitters.datasets import Dataset, Output


@dataclass(frozen=True)
class Lineage:
    inputs: list[Dataset]
    outputs: list[Output]


def derive(
    plan: Plan,
    json_fields: Mapping[str, Mapping[str, str]],
    names: Mapping[str, tuple[str, str]],
    *,
    strict: bool,
) -> Lineage:
    endpoints = _endpoints(plan, json_fields, names)
    sinks = [end for position, end in endpoints.items() if plan.nodes[position].kind == "Sink"]
    scans = [end for position, end in endpoints.items() if plan.nodes[position].kind != "Sink"]
    try:
        outputs = _follow_columns(plan, endpoints)
    except UnsupportedPlan as error:
        if strict:
            remedy = "Change the query, or pass strict=False to report its tables only."
            raise UnsupportedPlan(f"No column lineage: {error}. {remedy}") from None
        log.warning("No column lineage: %s. Reporting tables only.", error)
        outputs = [Output(dataset) for sink in sinks for dataset in sink.datasets(set())]
    read = {s.field for output in outputs for each in (output.rows, *output.columns.values()) for s in each}
    inputs = _merged(Output(dataset) for scan in scans for dataset in scan.datasets(read))
    return Lineage([each.dataset for each in inputs], _merged(outputs))


def _endpoints(
    plan: Plan, json_fields: Mapping[str, Mapping[str, str]], names: Mapping[str, tuple[str, str]]
) -> dict[int, Endpoint]:
    unused = {*json_fields, *names}
    endpoints = {}
    for position, node in enumerate(plan.nodes):
        if table := node.table:
            named, documents = None, {}
            for spelling in _spellings(table, plan.current_database):
                if spelling in names:
                    named = [Dataset(*names[spelling])]
                    unused.discard(spelling)
                for column in table.columns:
                    if (key := f"{spelling}.{column}") in json_fields:
                        documents[column] = json_fields[key]
                        unused.discard(key)
            endpoints[position] = Endpoint(table, named or datasets_of(table), documents)
    if unused and plan.nodes:
        tables = sorted({".".join(end.table.path) for end in endpoints.values() if end.table.path})
        raise ValueError(f"{min(unused)!r} matches nothing in this job, whose tables are {', '.join(tables)}")
    return endpoints


def _spellings(table: Table, current_database: list[str]) -> list[str]:
    """List the ways in which a query could name this table."""
    return [
        ".".join(table.path[n:]) for n in range(len(table.path)) if table.path[:n] == current_database[:n]
    ]


def _follow_columns(plan: Plan, endpoints: Mapping[int, Endpoint]) -> list[Output]:
    if plan.problem:
        raise UnsupportedPlan(plan.problem)
    relations: dict[int, Relation] = {}
    outputs = []
    for position, node in enumerate(plan.nodes):
        inputs = [relations[index] for index in node.inputs]
        try:
            if node.kind == "Sink":
                outputs += endpoints[position].write(node.spec["dynamicTableSink"], *inputs)
            else:
                relations[position] = _apply(node, inputs, endpoints.get(position))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # The plan's layout is Flink's own, and a release may change it.
            raise UnsupportedPlan(f"the plan node {node.kind} has an unknown layout ({error!r})") from error
    return outputs


def _apply(node: Node, inputs: list[Relation], endpoint: Endpoint | None) -> Relation:
    if endpoint and node.kind == "TableSourceScan":
        row = endpoint.read(node.spec["scanTableSource"])
    elif endpoint and node.kind == "LookupJoin":
        row = RULES[node.kind](node, *inputs, endpoint.read(node.spec["temporalTable"]["lookupTableSource"]))
    elif node.kind in RULES:
        row = RULES[node.kind](node, *inputs)
    else:
        raise UnsupportedPlan(f"unknown plan node {node.kind}")
    if not row.is_partial and len(row.columns) != len(node.fields):
        raise ValueError(f"{len(node.fields)} columns where {len(row.columns)} were expected")
    return replace(row, names=node.fields)


def _merged(outputs: Iterable[Output]) -> list[Output]:
    """Make one entry for each dataset, however many statements or tables touch it."""
    merged: dict[tuple[str, str], Output] = {}
    for new in outputs:
        key = (new.dataset.namespace, new.dataset.name)
        old = merged.get(key, Output(new.dataset))
        dataset = replace(old.dataset, fields={**old.dataset.fields, **new.dataset.fields})
        columns = {n: old.columns.get(n, []) + new.columns.get(n, []) for n in {**old.columns, **new.columns}}
        merged[key] = Output(dataset, columns, old.rows + new.rows)
    return [merged[key] for key in sorted(merged)]
