"""The graph is drawn as an SVG picture that follows the viewer's light or dark theme."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from html import escape
from itertools import pairwise
from statistics import fmean

from lab.lineage.model.graph import Graph, Name
from lab.report.diagram import Arrow, Box, Diagram, End, Level, diagram_of
from lab.report.layout import Layout, Rectangle, lay_out

_TITLE_PX, _ROW_PX, _NOTE_PX = 14, 13, 11
_LINE, _ROW, _PADDING = 18, 20, 8
_TITLE_CHARACTERS = 22
_BOLD = 1.12  # Wide enough for DejaVu Sans, which stands in for Helvetica on many Linux machines.
_STYLE = """
text { font: 13px Helvetica, Arial, "Liberation Sans", sans-serif; fill: #1b222b; white-space: pre }
.title { font-size: 14px; font-weight: bold }
.note { font-size: 11px; fill: #4d5866 }
.paper { fill: #fff }
.dataset { fill: #f0f6ff; stroke: #2f62ad; stroke-width: 1.5 }
.job { fill: #f4f5f7; stroke: #66717f }
.rule { stroke: #66717f; opacity: .4 }
.arrow { fill: none; stroke: #66717f; stroke-width: 1.4 }
.indirect { stroke-dasharray: 3 4; stroke-width: 1; opacity: .6 }
.head { fill: #66717f }
@media (prefers-color-scheme: dark) {
  text { fill: #eef2f7 } .note { fill: #b0bbc9 } .paper { fill: #0d1117 }
  .dataset { fill: #14243d; stroke: #7fb0f5 } .job { fill: #1f252e; stroke: #8d99a8 }
  .arrow, .rule { stroke: #8d99a8 } .head { fill: #8d99a8 }
}
"""


def graph_svg(graph: Graph, level: Level = "table", unknown: Collection[Name] = ()) -> str:
    diagram = diagram_of(graph, level, unknown)
    layout = lay_out([_size(box) for box in diagram.boxes], [_pair(arrow) for arrow in diagram.arrows])
    diagram = _with_lanes_untangled(diagram, layout)
    view_box = f"0 0 {layout.width:.0f} {layout.height:.0f}"
    size = f'width="{layout.width:.0f}" height="{layout.height:.0f}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{view_box}">',
            f"<title>Lineage at {level} level</title>",
            f"<style>{_STYLE}</style>",
            f'<rect class="paper" {size}/>',
            *(_arrow(arrow, diagram, layout) for arrow in diagram.arrows),
            *("".join(_box(box, layout.boxes[place])) for place, box in enumerate(diagram.boxes)),
            "</svg>",
        ]
    )


def _pair(arrow: Arrow) -> tuple[int, int]:
    first, second = sorted((arrow.source.box, arrow.target.box))
    return first, second


def _text_width(text: str, size_px: float) -> float:
    """Estimate the width in Helvetica, generously, since the viewer's font is not known here."""

    def ems(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%":
            return 1.0
        return (
            0.34
            if character in "ijlft.,:/ ()-"
            else 0.58
            if character.isascii() and not character.isupper()
            else 0.76
        )

    return sum(map(ems, text)) * size_px


def _title_lines(box: Box) -> list[str]:
    lines = [""]
    for word in re.findall(rf"[^._/ -]{{1,{_TITLE_CHARACTERS}}}[._/ -]?|.", box.title):
        if lines[-1] and len(lines[-1] + word) > _TITLE_CHARACTERS:
            lines.append("")
        lines[-1] += word
    return lines


def _title_height(box: Box) -> int:
    return 2 * _PADDING + (len(_title_lines(box)) + 1) * _LINE - 2


def _size(box: Box) -> tuple[float, float]:
    widths = [_text_width(line, _TITLE_PX * _BOLD) for line in _title_lines(box)]
    widths.append(_text_width(box.subtitle, _NOTE_PX))
    widths += [_text_width(row.label, _ROW_PX) + _text_width(f"   {row.note}", _NOTE_PX) for row in box.rows]
    return round(max(widths)) + 2 * _PADDING, _title_height(box) + len(box.rows) * _ROW + 8 * bool(box.rows)


def _height_of(end: End, diagram: Diagram, layout: Layout) -> float:
    top, title = layout.boxes[end.box].top, _title_height(diagram.boxes[end.box])
    return top + (title / 2 if end.row is None else title + 4 + (end.row + 0.5) * _ROW)


def _with_lanes_untangled(diagram: Diagram, layout: Layout) -> Diagram:
    """Order each job's rows as the columns that they lead to are placed."""
    heights: dict[End, list[float]] = {}
    for source, target, _ in diagram.arrows:
        if source.row is not None and diagram.boxes[source.box].is_job:
            heights.setdefault(source, []).append(_height_of(target, diagram, layout))
    boxes = [box._replace(rows=[]) if box.is_job else box for box in diagram.boxes]
    moved = {}
    for lane in sorted(heights, key=lambda lane: fmean(heights[lane])):
        moved[lane] = End(lane.box, len(boxes[lane.box].rows))
        boxes[lane.box].rows.append(diagram.boxes[lane.box].rows[lane.row or 0])
    arrows = [Arrow(moved.get(a, a), moved.get(b, b), indirect) for a, b, indirect in diagram.arrows]
    return Diagram(boxes, arrows)


def _arrow(arrow: Arrow, diagram: Diagram, layout: Layout) -> str:
    backwards = arrow.source.box > arrow.target.box
    first, last = (arrow.target, arrow.source) if backwards else (arrow.source, arrow.target)
    # An arrow that closes a cycle runs a little lower, to be told from the one that it answers.
    first_y, last_y = (_height_of(end, diagram, layout) + 6 * backwards for end in (first, last))
    points = [(layout.boxes[first.box].left + layout.boxes[first.box].width, first_y)]
    for left, top, width, height in layout.passages.get(_pair(arrow), ()):
        points += [(left, top + height / 2), (left + width, top + height / 2)]
    points.append((layout.boxes[last.box].left, last_y))
    if backwards:
        points.reverse()
    (tip_x, tip_y), length = points[-1], -7 if backwards else 7
    points[-1] = (tip_x - length, tip_y)
    path = "M{:.0f} {:.0f}".format(*points[0])
    for (x0, y0), (x1, y1) in pairwise(points):
        path += f"C{(x0 + x1) / 2:.0f} {y0:.0f} {(x0 + x1) / 2:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"
    return (
        f'<path class="arrow{" indirect" * arrow.indirect}" d="{path}"/>'
        f'<path class="head" d="M{tip_x:.0f} {tip_y:.0f}l{-length} -3.5v7z"/>'
    )


def _box(box: Box, place: Rectangle) -> Iterator[str]:
    kind, radius = ("job", 14) if box.is_job else ("dataset", 2)
    yield f'<g transform="translate({place.left:.0f} {place.top:.0f})">'
    yield f'<rect class="{kind}" width="{place.width:.0f}" height="{place.height:.0f}" rx="{radius}"/>'
    lines = [*(("title", line) for line in _title_lines(box)), ("note", box.subtitle)]
    for number, (look, line) in enumerate(lines, start=1):
        yield f'<text class="{look}" x="{_PADDING}" y="{_PADDING + number * _LINE - 5}">{escape(line)}</text>'
    if box.rows:
        yield f'<path class="rule" d="M0 {_title_height(box)}h{place.width:.0f}"/>'
    for number, (label, note) in enumerate(box.rows, start=1):
        y = _title_height(box) + number * _ROW - 2
        yield f'<text x="{_PADDING}" y="{y}">{escape(label)}</text>'
        if note:
            right = place.width - _PADDING
            yield f'<text class="note" x="{right:.0f}" y="{y}" text-anchor="end">{escape(note)}</text>'
    yield "</g>"
