"""A diagram is a graph as boxes and arrows, at table or column level. DOT and SVG draw it.

At column level a dataset's rows are its columns. A job has a row for each column that it writes,
so that an arrow can be followed through the job.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from lab.lineage.model.graph import Column, ColumnEdge, Graph, Name
from lab.report.lines import printable
from lab.report.picture import ALL_ROWS, Node, Picture, how

Level = Literal["table", "column"]


class Row(NamedTuple):
    label: str
    note: str = ""


class Box(NamedTuple):
    is_job: bool
    title: str
    subtitle: str
    rows: list[Row]


class End(NamedTuple):
    """An end is a place in the list of boxes, and one in that box's rows or None for its title."""

    box: int
    row: int | None = None


class Arrow(NamedTuple):
    source: End
    target: End
    indirect: bool = False


class Diagram(NamedTuple):
    """Boxes are in flow order: only an arrow that closes a cycle points to an earlier one."""

    boxes: list[Box]
    arrows: list[Arrow]


def drawable(text: str) -> str:
    """Escape what XML cannot hold: control characters, halves of surrogate pairs and two non-characters."""
    text = printable(text).encode(errors="backslashreplace").decode()
    return text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def diagram_of(graph: Graph, level: Level, unknown: Collection[Name] = ()) -> Diagram:
    picture = Picture(graph, unknown, never_empty=True)
    places = {node: place for place, node in enumerate(picture.nodes)}
    boxes = [
        Box(node.kind == "job", drawable(picture.title(node)), drawable(picture.subtitle(node)), [])
        for node in picture.nodes
    ]
    arrows = _add_rows(picture, places, boxes) if level == "column" else []
    explained = {(arrow.source.box, arrow.target.box) for arrow in arrows}
    pairs = [(places[source], places[target]) for source, target in picture.links]
    return Diagram(
        boxes, [Arrow(End(pair[0]), End(pair[1])) for pair in pairs if pair not in explained] + arrows
    )


def _add_rows(picture: Picture, places: dict[Node, int], boxes: list[Box]) -> list[Arrow]:
    ends: dict[Column, End] = {}
    for dataset, columns in picture.columns.items():
        place, types = places[Node("dataset", dataset)], picture.types(dataset)
        for column in columns:
            ends[column] = End(place, len(boxes[place].rows))
            row = Row(drawable(column.field or ALL_ROWS), drawable(types.get(column.field or "", "")))
            boxes[place].rows.append(row)
    lanes: dict[tuple[int, End], list[ColumnEdge]] = defaultdict(list)
    for edge in picture.index.graph.column_edges:
        lanes[places[Node("job", edge.job)], ends[edge.target]].append(edge)
    arrows = []
    for (job, target), edges in sorted(lanes.items()):
        lane = End(job, len(boxes[job].rows))
        boxes[job].rows.append(Row(drawable(how(edges))))
        arrows += [Arrow(ends[edge.source], lane, not edge.direct) for edge in edges]
        arrows.append(Arrow(lane, target, not any(edge.direct for edge in edges)))
    return arrows
