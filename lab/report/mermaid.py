"""This module writes the graph as a Mermaid flowchart."""

import re
from collections.abc import Collection, Iterator

from lab.lineage.model.graph import Column, Graph, Name
from lab.report.diagram import Level, drawable
from lab.report.picture import ALL_ROWS, Node, Picture, how

# Mermaid reads labels as Markdown and HTML, but leaves a character code alone.
# An underscore inside a word, and a colon before two slashes, are harmless.
_SPECIAL = re.compile(r"[^\w .,/:()-]|(?<![^\W_])_|_(?![^\W_])|:(?!//)|^[\d -]")
# It finds formulas and icons even after decoding, unless an invisible word joiner breaks them up.
_FORMULA_OR_ICON = re.compile(r"(?<=\$)(?=\$)|(?<=:)(?=fa-)")


def graph_mermaid(graph: Graph, level: Level = "table", unknown: Collection[Name] = ()) -> str:
    picture = Picture(graph, unknown, never_empty=True)
    ids = {node: f"n{place}" for place, node in enumerate(picture.nodes)}
    if level == "column":
        lines = list(_column_lines(picture, ids))
    else:
        lines = [_node(picture, node, ids[node]) for node in ids]
        lines += [f"{ids[source]} --> {ids[target]}" for source, target in picture.links]
    return "\n".join(["flowchart LR", *(f"  {line}" for line in lines)])


def _label(*lines: str) -> str:
    plain = (_FORMULA_OR_ICON.sub("\u2060", drawable(line)) for line in lines)
    texts = (_SPECIAL.sub(lambda found: f"#{ord(found[0])};", line) for line in plain)
    return f'"{"<br>".join(texts) or "#32;"}"'


def _node(picture: Picture, node: Node, node_id: str) -> str:
    label = _label(picture.title(node), picture.subtitle(node))
    return f"{node_id}([{label}])" if node.kind == "job" else f"{node_id}[{label}]"


def _column_lines(picture: Picture, ids: dict[Node, str]) -> Iterator[str]:
    """Mermaid has no ports, so a job labels its column edges. It is a node only for what those leave out."""
    edges = picture.index.graph.column_edges
    explained = {(Node("dataset", edge.source.dataset), Node("job", edge.job)) for edge in edges}
    explained |= {(Node("job", edge.job), Node("dataset", edge.target.dataset)) for edge in edges}
    jobs = {node for link in picture.links if link not in explained for node in link if node.kind == "job"}
    jobs |= {Node("job", name) for name in picture.unknown}
    column_ids: dict[Column, str] = {}
    for node, node_id in ids.items():
        if node.kind == "dataset" and picture.columns[node.name]:
            yield f"subgraph {node_id}[{_label(f'{picture.title(node)} ({picture.subtitle(node)})')}]"
            for place, column in enumerate(picture.columns[node.name]):
                column_ids[column] = f"{node_id}c{place}"
                yield f"  {column_ids[column]}[{_label(column.field or ALL_ROWS)}]"
            yield "end"
        elif node.kind == "dataset" or node in jobs:
            yield _node(picture, node, node_id)
    yield from (f"{ids[link[0]]} --> {ids[link[1]]}" for link in picture.links if jobs.intersection(link))
    for edge in edges:
        arrow = f"{'-->' if edge.direct else '-.->'}|{_label(edge.job.name, how([edge]))}|"
        yield f"{column_ids[edge.source]} {arrow} {column_ids[edge.target]}"
