"""This module builds links into Marquez's web UI."""

from collections.abc import Mapping
from urllib.parse import quote, urlencode

from lab.lineage.model.graph import Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import find_node

# Marquez's UI hides sibling branches unless it is asked for the full graph.
_WHOLE_GRAPH = {"depth": 10, "isFull": "true"}


def marquez_route(index: Index, text: str | None) -> str:
    if text is None:
        # The dataset with the most jobs, from which the whole graph is nearest.
        busiest = max(
            index.readers, key=lambda each: len(index.readers[each]) + len(index.writers[each]), default=None
        )
        return _route("lineage/dataset", busiest, _WHOLE_GRAPH) if busiest else ""
    node = find_node(index, text)
    name = Name(node.namespace, node.name)
    if node.kind != "column":
        return _route(f"lineage/{node.kind}", name, _WHOLE_GRAPH)
    column = {"column": f"datasetField:{name.namespace}:{name.name}:{node.field}", "columnName": node.field}
    return _route("datasets/column-level", name, {**column, "depth": 10})


def _route(path: str, name: Name, query: Mapping[str, object]) -> str:
    return f"/{path}/{quote(name.namespace, safe='')}/{quote(name.name, safe='')}?{urlencode(query)}"
