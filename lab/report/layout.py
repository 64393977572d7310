"""Boxes are placed in layers from left to right, by Sugiyama's method.

Each box gets a layer, each layer is ordered so that few arrows cross, and each box is then moved level with
its neighbours. The number of sweeps is fixed, so the time grows with the size of the picture and no faster.
"""

from bisect import bisect, insort
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean, median
from typing import NamedTuple

MARGIN = 16
_BOX_GAP = 22
_LAYER_GAP = 30
_PASSAGE_HEIGHT = 6
_SWEEPS = 6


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


@dataclass(eq=False, slots=True)
class _Vertex:
    """A vertex is a box or a passage. `before` and `after` are its neighbours towards the left and right."""

    width: float = 0
    height: float = _PASSAGE_HEIGHT
    arrows: int = 0
    layer: int = 0
    middle: float = 0
    before: list["_Vertex"] = field(default_factory=list)
    after: list["_Vertex"] = field(default_factory=list)


_Layers = list[list[_Vertex]]


def lay_out(sizes: Sequence[tuple[float, float]], pairs: Sequence[tuple[int, int]]) -> Layout:
    """There is a pair for each arrow, the earlier box first, so no cycles. Unconnected parts are stacked."""
    leaving = Counter(first for first, _ in pairs)
    boxes = [_Vertex(*size, arrows=leaving[place]) for place, size in enumerate(sizes)]
    links = sorted(set(pairs))
    _assign_layers(boxes, links)
    passages = {(first, second): _connect(boxes[first], boxes[second]) for first, second in links}
    placed: dict[_Vertex, Rectangle] = {}
    bottom = float(MARGIN - _BOX_GAP)
    for layers in sorted(_connected_parts(boxes), key=lambda layers: -sum(map(len, layers))):
        _reduce_crossings(layers)
        _align(layers)
        _straighten(layers)
        part = dict(_rectangles(layers, bottom + _BOX_GAP))
        bottom = max(each.top + each.height for each in part.values())
        placed |= part
    return Layout(
        {place: placed[box] for place, box in enumerate(boxes)},
        {link: [placed[each] for each in way] for link, way in passages.items()},
        max((each.left + each.width for each in placed.values()), default=MARGIN) + MARGIN,
        max(bottom, MARGIN) + MARGIN,
    )


def _assign_layers(boxes: list[_Vertex], links: list[tuple[int, int]]) -> None:
    """Put each box right of its sources, and further right where that makes its arrows no longer in sum."""
    sources, targets = Counter(second for _, second in links), [list[_Vertex]() for _ in boxes]
    for first, second in links:
        boxes[second].layer = max(boxes[second].layer, boxes[first].layer + 1)
        targets[first].append(boxes[second])
    for place in reversed(range(len(boxes))):
        if targets[place] and len(targets[place]) >= sources[place]:
            boxes[place].layer = min(each.layer for each in targets[place]) - 1


def _connect(first: _Vertex, last: _Vertex) -> list[_Vertex]:
    """Link two boxes through a passage in each layer between them, and return the passages."""
    way = [_Vertex(layer=layer) for layer in range(first.layer + 1, last.layer)]
    for left, right in pairwise([first, *way, last]):
        left.after.append(right)
        right.before.append(left)
    return way


def _connected_parts(boxes: list[_Vertex]) -> Iterator[_Layers]:
    """Yield the layers of each part in depth-first order, which keeps the branches of a fan-out apart."""
    seen: set[_Vertex] = set()
    for start in boxes:
        layers: dict[int, list[_Vertex]] = {}
        stack = [start]
        while stack:
            if (vertex := stack.pop()) not in seen:
                seen.add(vertex)
                layers.setdefault(vertex.layer, []).append(vertex)
                stack += reversed(vertex.after + vertex.before)
        if layers:
            yield [layers[number] for number in sorted(layers)]


def _sweeps(layers: _Layers) -> Iterator[tuple[_Layers, bool]]:
    """Yield the layers forwards and backwards in turn, with whether the sweep runs forwards."""
    for _ in range(_SWEEPS):
        yield layers, True
        yield layers[::-1], False


def _mean_middle(vertex: _Vertex, *, of_sources: bool) -> float:
    return fmean([each.middle for each in (vertex.before if of_sources else vertex.after) or [vertex]])


def _reduce_crossings(layers: _Layers) -> None:
    """Sort each layer by the mean position of its neighbours, and keep the best of all sweeps."""
    for layer in layers:
        _spread(layer)
    fewest, best = _crossings(layers), [*map(list, layers)]
    for sweep, forwards in _sweeps(layers):
        if not fewest:
            break
        for layer in sweep:
            if not forwards:
                layer.reverse()  # Ties then fall the other way, which gets out of many a dead end.
            layer.sort(key=lambda vertex: _mean_middle(vertex, of_sources=forwards))
            _spread(layer)
        if (crossings := _crossings(layers)) < fewest:
            fewest, best = crossings, [*map(list, layers)]
    layers[:] = best


def _spread(layer: list[_Vertex]) -> None:
    for number, vertex in enumerate(layer):
        vertex.middle = (number + 0.5) / len(layer)


def _crossings(layers: _Layers) -> int:
    count = 0
    for layer in layers:
        ends: list[float] = []
        for vertex in layer:
            for end in sorted(each.middle for each in vertex.after):
                count += len(ends) - bisect(ends, end)
                insort(ends, end)
    return count


def _align(layers: _Layers) -> None:
    """Move each vertex towards the median of its neighbours, and last of all towards that of its targets."""
    for layer in layers:
        _settle(layer, [0] * len(layer))
    for sweep, forwards in _sweeps(layers):
        for layer in sweep:
            guides = [(v.before or v.after) if forwards else (v.after or v.before) for v in layer]
            _settle(layer, [median([each.middle for each in guide] or [0]) for guide in guides])


def _straighten(layers: _Layers) -> None:
    """Bring each vertex that only continues a chain level with the one before it, as far as there is room."""
    for layer in layers:
        for number, vertex in enumerate(layer):
            if len(vertex.before) == 1 and len(vertex.before[0].after) == 1:
                highest = [each.middle + _distance(each, vertex) for each in layer[number - 1 : number]]
                lowest = [each.middle - _distance(each, vertex) for each in layer[number + 1 : number + 2]]
                vertex.middle = min([max([vertex.before[0].middle, *highest]), *lowest])


def _distance(upper: _Vertex, lower: _Vertex) -> float:
    return (upper.height + lower.height) / 2 + _BOX_GAP


def _settle(layer: list[_Vertex], wanted: Sequence[float]) -> None:
    """Put the middles as near to the wanted ones as their order and gaps allow (isotonic regression)."""
    offsets = list(accumulate(map(_distance, layer, layer[1:]), initial=0.0))
    # Vertices that would overlap move together as one block, which is a mean shift and a count.
    blocks: list[tuple[float, int]] = []
    for middle, offset in zip(wanted, offsets, strict=True):
        shift, count = middle - offset, 1
        while blocks and blocks[-1][0] > shift:
            other, others = blocks.pop()
            shift, count = (shift * count + other * others) / (count + others), count + others
        blocks.append((shift, count))
    shifts = (shift for shift, count in blocks for _ in range(count))
    for vertex, offset, shift in zip(layer, offsets, shifts, strict=True):
        vertex.middle = offset + shift


def _rectangles(layers: _Layers, top: float) -> Iterator[tuple[_Vertex, Rectangle]]:
    """A layer's boxes get one width, so that no arrow to a narrow box cuts across a wide one."""
    shift = top - min(layer[0].middle - layer[0].height / 2 for layer in layers)
    left = float(MARGIN)
    for layer in layers:
        width = max(vertex.width for vertex in layer)
        for vertex in layer:
            yield (
                vertex,
                Rectangle(left, round(vertex.middle - vertex.height / 2 + shift), width, vertex.height),
            )
        # Many arrows need room to fan out.
        left += width + min(_LAYER_GAP + 3 * sum(vertex.arrows for vertex in layer), 5 * _LAYER_GAP)
