"""Places boxes in layers from left to right, with grandalf's Sugiyama layout."""

from collections import Counter
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from grandalf.graphs import Edge, Graph, Vertex
from grandalf.layouts import SugiyamaLayout

MARGIN = 16
_BOX_GAP = 22
_LAYER_GAP = 30
_PASSAGE_HEIGHT = 6


class Rectangle(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Layout(NamedTuple):
    """`passages` keep a way free, in each layer between its ends, for the arrows of a pair of boxes."""

    boxes: dict[int, Rectangle]
    passages: dict[tuple[int, int], list[Rectangle]]
    width: float
    height: float


def lay_out(sizes: Sequence[tuple[float, float]], pairs: Sequence[tuple[int, int]]) -> Layout:
    """There is a pair for each arrow, the earlier box first, so no cycles. Unconnected parts are stacked."""
    vertices = [Vertex(place) for place in range(len(sizes))]
    for vertex, (width, height) in zip(vertices, sizes, strict=True):
        vertex.view = SimpleNamespace(w=height, h=width)  # grandalf's layers run from top to bottom.
    graph = Graph(vertices, [Edge(vertices[first], vertices[second]) for first, second in sorted(set(pairs))])
    boxes: dict[int, Rectangle] = {}
    passages, leaving = {}, Counter(first for first, _ in pairs)
    right, top = float(MARGIN), float(MARGIN)
    for part in sorted(graph.C, key=lambda part: (-part.order(), min(each.data for each in part.V()))):
        layout = SugiyamaLayout(part)
        layout.xspace, layout.dw = _BOX_GAP, _PASSAGE_HEIGHT
        layout.init_all(inverted_edges=[], optimize=False)
        layout.draw(3)
        placed = _rectangles(layout.layers, top, leaving)
        boxes.update({vertex.data: placed[vertex] for vertex in part.V()})
        for edge, by_layer in layout.ctrls.items():
            passages[edge.v[0].data, edge.v[1].data] = [placed[by_layer[at]] for at in sorted(by_layer)[1:-1]]
        right = max(right, *(each.left + each.width for each in placed.values()))
        top = max(each.top + each.height for each in placed.values()) + _BOX_GAP
    return Layout(boxes, passages, right + MARGIN, top + MARGIN - _BOX_GAP * bool(boxes))


def _rectangles(layers: list[Any], top: float, leaving: Counter[int]) -> dict[Any, Rectangle]:
    """A layer's boxes get one width, so that no arrow to a narrow box cuts across a wide one."""
    shift = top - min(vertex.view.xy[0] - vertex.view.w / 2 for layer in layers for vertex in layer)
    placed, left = {}, float(MARGIN)
    for layer in layers:
        width = max(vertex.view.h for vertex in layer if isinstance(vertex, Vertex))
        free_from = top
        for vertex in layer:
            # grandalf takes the median of four alignments, which can leave boxes of unequal height touching.
            box_top = max(free_from, vertex.view.xy[0] - vertex.view.w / 2 + shift)
            placed[vertex] = Rectangle(left, round(box_top), width, vertex.view.w)
            free_from = box_top + vertex.view.w + _BOX_GAP
        arrows = sum(leaving[vertex.data] for vertex in layer if isinstance(vertex, Vertex))
        left += width + min(_LAYER_GAP + 3 * arrows, 5 * _LAYER_GAP)  # Many arrows need room to fan out.
    return placed
