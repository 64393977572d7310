"""Loads plans that `compile_plans` printed, and writes lineage in the notation of `queries`."""

import json
from pathlib import Path

from lineage_emitters._plan.model import Node, Plan, Table


def load(text):
    plans = {}
    for line in text.splitlines():
        plan = json.loads(line)
        nodes = [
            Node(**{**node, "table": node["table"] and Table(**node["table"])}) for node in plan["nodes"]
        ]
        plans[plan["name"]] = Plan(nodes, plan["current_database"], plan["problem"])
    return plans


SAVED = load(Path(__file__).with_name("plans.jsonl").read_text())


def found_edges(lineage):
    edges = set()
    for output in lineage.outputs:
        anonymous = output.dataset.name == "blackhole"
        prefix = "" if anonymous else f"{Path(output.dataset.name).name}."
        for column, sources in {**output.columns, "*": output.rows}.items():
            edges |= {f"{prefix}{column} <- {Path(s.name).name}.{s.field} {s.use.name}" for s in sources}
    return sorted(edges)


def expected_edges(text):
    lines = (line.split(" <- ") for line in text.replace(",\n", ",").splitlines())
    return sorted(f"{output.strip()} <- {each.strip()}" for output, rest in lines for each in rest.split(","))
