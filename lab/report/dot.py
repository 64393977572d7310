"""This module writes the graph in Graphviz's language."""

import html
from collections.abc import Collection

from lab.lineage.model.graph import Graph, Name
from lab.report.diagram import Box, End, Level, diagram_of


def graph_dot(graph: Graph, level: Level = "table", unknown: Collection[Name] = ()) -> str:
    boxes, arrows = diagram_of(graph, level, unknown)
    lines = [
        "digraph lineage {",
        "  rankdir=LR",
        '  node [shape=plain, fontname="Helvetica", fontsize=12]',
        '  edge [color="#57606a", arrowsize=0.7]',
        *(f"  n{place} [label=<{_table(box)}>]" for place, box in enumerate(boxes)),
        *(
            f"  {_port(source)}:e -> {_port(target)}:w{' [style=dashed]' * indirect}"
            for source, target, indirect in arrows
        ),
        "}",
    ]
    return "\n".join(lines)


def _text(text: str) -> str:
    # Graphviz expands \N and its kin even in HTML labels, and refuses an element with no text.
    return html.escape(text).replace("\\", "\\\\") or " "


def _port(end: End) -> str:
    return f"n{end.box}:{'title' if end.row is None else f'r{end.row}'}"


def _table(box: Box) -> str:
    look = 'style="rounded" bgcolor="#eef2f6"' if box.is_job else 'bgcolor="white"'
    title = f'<b>{_text(box.title)}</b><br/><font point-size="10">{_text(box.subtitle)}</font>'
    rows = "".join(
        f'<tr><td port="r{place}" align="left">{_text(label)}'
        + (f'  <font color="#57606a" point-size="10">{_text(note)}</font>' if note else "")
        + "</td></tr>"
        for place, (label, note) in enumerate(box.rows)
    )
    return (
        f'<table {look} cellborder="0" cellspacing="0" cellpadding="4">'
        f'<tr><td port="title">{title}</td></tr>{"<hr/>" * bool(rows)}{rows}</table>'
    )
