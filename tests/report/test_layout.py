from itertools import chain, combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from lab.report.layout import lay_out

BOX = (100, 50)


def middle(box):
    return box.top + box.height / 2


def crossings(layout, pairs):
    ways = [[layout.boxes[a], *layout.passages[a, b], layout.boxes[b]] for a, b in set(pairs)]
    steps = [step for way in ways for step in pairwise(way)]
    return sum(
        a.left == c.left and (middle(a) - middle(c)) * (middle(b) - middle(d)) < 0
        for (a, b), (c, d) in combinations(steps, 2)
    )


def test_a_chain_of_unequal_boxes_is_one_straight_line():
    layout = lay_out([(100, 50), (60, 200), (80, 20), BOX], [(0, 1), (1, 2), (2, 3)])
    assert len({middle(box) for box in layout.boxes.values()}) == 1


def test_a_box_stands_midway_between_its_two_targets():
    boxes = lay_out([BOX] * 3, [(0, 1), (0, 2)]).boxes
    assert middle(boxes[0]) == (middle(boxes[1]) + middle(boxes[2])) / 2


def test_a_source_stands_next_to_the_box_that_reads_it():
    layout = lay_out([BOX] * 5, [(0, 1), (1, 2), (2, 4), (3, 4)])
    assert layout.boxes[3].left == layout.boxes[2].left
    assert not any(layout.passages.values())


def test_arrows_that_need_not_cross_do_not():
    pairs = [(0, 3), (0, 4), (0, 5), (1, 3), (2, 4)]
    assert crossings(lay_out([BOX] * 6, pairs), pairs) == 0


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(20, 200), st.integers(20, 300)), min_size=12, max_size=12),
    st.lists(st.sampled_from(list(combinations(range(12), 2))), max_size=30),
)
def test_no_arrow_runs_through_a_box(sizes, pairs):
    layout = lay_out(sizes, pairs)
    for a, b in combinations([*layout.boxes.values(), *chain(*layout.passages.values())], 2):
        beside = a.left + a.width < b.left or b.left + b.width < a.left
        assert beside or a.top + a.height < b.top or b.top + b.height < a.top
    for first, second in pairs:
        way = [layout.boxes[first], *layout.passages[first, second], layout.boxes[second]]
        assert all(0 < b.left - a.left - a.width <= 150 for a, b in pairwise(way))
