"""The verdicts' rules, on rows and graphs made up for each."""

import pytest

from lab.experiments.proving.claims import claims_on
from lab.experiments.proving.effects import Effect, compare, flattened
from lab.experiments.proving.verdicts import judge
from lab.lineage.model.graph import Column, Name
from lab.lineage.model.index import Index
from lab.lineage.model.sources import lineage_of
from tests.lineage.making import COPY, FILTER, GROUP, SUM, at, dataset, name, source

COUNT = SUM | {"masking": True}
SORT = {"type": "INDIRECT", "subtype": "SORT"}
CASE = {"type": "INDIRECT", "subtype": "CONDITIONAL"}
BEFORE = [("a", 10, 2), ("b", 20, 3), ("c", 30, 4)]
NEW_TOTALS = [(key, total + 1, count) for key, total, count in BEFORE]
NEW_COUNTS = [(key, total + 1, count + 1) for key, total, count in BEFORE]
NEW_KEYS = [(key * 2, total, count) for key, total, count in BEFORE]
OTHER_ROWS = [("x", 1, 1), ("y", 2, 1), ("z", 3, 1)]


def rows(table):
    return [flattened(dict(zip(("key", "total", "count"), row, strict=True))) for row in table]


def job(number, read, written, columns, steering):
    return {
        "eventType": "COMPLETE",
        "eventTime": at(0),
        "run": {"runId": str(number)},
        "job": name(f"job-{number}"),
        "inputs": [dataset(read)],
        "outputs": [dataset(written, columns=columns, steering=steering)],
    }


def verdicts(
    after, *, rows_by=None, combines=True, validates=False, earlier=(), again=BEFORE, known=(), **columns
):
    """Of a change to in.x. `columns` says how each output column claims it."""
    read = "mid" if earlier else "in"
    edges = {"count": [source(f"{read}.id", COUNT)]} if combines else {}
    edges |= {column: [source(f"{read}.x", how)] for column, how in columns.items()}
    steering = ["x", "id"] if validates else ["x"] if rows_by else []
    events = [*earlier, job(1, read, "out", edges, [source(f"{read}.{each}", rows_by) for each in steering])]
    changed, out = Column("db", "in", "x"), Name("db", "out")
    claims = claims_on(Index(lineage_of(events, store="events").graph), changed, out)
    effect, noise = (compare(rows(BEFORE), rows(each), ["key"], known) for each in (after, again))
    pairs = list(judge(changed, out, ["key"], claims, effect, noise))
    assert len({pair.target for pair in pairs}) == len(pairs)
    return {pair.target.field: pair.verdict for pair in pairs}


def test_a_changed_value_confirms_its_edge_and_no_other():
    assert verdicts(NEW_TOTALS, total=SUM, key=COPY) == {"total": "confirmed", "key": "unconfirmed"}
    assert verdicts(NEW_TOTALS, total=CASE) == {"total": "confirmed"}


def test_an_effect_with_no_path_is_missing():
    assert verdicts(NEW_TOTALS) == {"total": "missing"}
    assert verdicts(BEFORE[1:]) == {None: "missing"}
    assert verdicts(BEFORE) == {}


def test_rows_that_come_or_go_confirm_a_direct_edge_only_into_a_key():
    found = verdicts(OTHER_ROWS, key=COPY, total=SUM, rows_by=GROUP)
    assert found == {"key": "confirmed", "total": "unconfirmed", None: "confirmed"}
    assert verdicts(NEW_KEYS, key=COPY) == {"key": "confirmed"}


@pytest.mark.parametrize("job", [{"rows_by": FILTER, "validates": True}, {"rows_by": SORT}])
def test_validating_or_sorting_excuses_a_changed_total_only_if_it_took_a_row(job):
    assert verdicts(NEW_TOTALS, **job) == {"total": "missing", None: "unconfirmed"}
    assert verdicts(NEW_COUNTS, **job) == {None: "confirmed"}
    assert verdicts(NEW_TOTALS[1:], **job) == {None: "confirmed"}


def test_a_filter_may_trade_rows_for_as_many_others():
    assert verdicts(NEW_TOTALS, rows_by=FILTER) == {None: "confirmed"}


def test_rows_that_only_go_confirm_no_key():
    assert verdicts(BEFORE[1:], rows_by=FILTER, key=COPY) == {"key": "unconfirmed", None: "confirmed"}


@pytest.mark.parametrize("keys", ["bcd", "bca"])
def test_a_key_that_becomes_that_of_another_row_is_no_missing_edge(keys):
    moved = [(key, *row[1:]) for key, row in zip(keys, BEFORE, strict=True)]
    assert verdicts(moved, key=COPY) == {"key": "confirmed"}


def test_rows_are_recognised_under_new_keys_only_by_steady_values_of_their_own():
    alike = [rows([(key, 1, 1) for key in keys]) for keys in ("abc", "xyz")]
    assert compare(*alike, ["key"]).rewritten_keys == set()
    stamped = rows([(key, total, 0) for key, total, _ in NEW_KEYS])
    assert compare(rows(BEFORE), stamped, ["key"], varying=["count"]).rewritten_keys == {"key"}


def test_a_filter_changes_no_value_of_a_row_that_is_only_copied():
    assert verdicts(NEW_TOTALS[1:], rows_by=FILTER, combines=False) == {"total": "missing", None: "confirmed"}


def test_a_grouping_may_change_any_total():
    assert verdicts(NEW_TOTALS, rows_by=GROUP) == {None: "confirmed"}


def test_the_same_rows_under_new_keys_need_an_edge_into_the_key():
    assert verdicts(NEW_KEYS, rows_by=GROUP) == {"key": "missing", None: "confirmed"}
    assert verdicts(NEW_KEYS) == {"key": "missing"}
    assert verdicts(OTHER_ROWS, rows_by=FILTER) == {None: "confirmed"}
    assert verdicts(NEW_KEYS, rows_by=FILTER, known={"'aa'"}) == {None: "confirmed"}


def test_what_varies_by_itself_neither_confirms_nor_fails():
    assert verdicts(NEW_TOTALS, again=NEW_TOTALS) == {}
    assert verdicts(NEW_TOTALS, again=NEW_TOTALS, total=SUM) == {"total": "unconfirmed"}
    assert verdicts(NEW_KEYS, again=OTHER_ROWS, key=COPY) == {"key": "unconfirmed"}


@pytest.mark.parametrize(
    ("columns", "steering", "after", "expected"),
    [
        ({"x": [source("in.X", COPY)]}, [], NEW_TOTALS, {"total": "confirmed"}),
        ({"y": [source("in.x", COPY)]}, [], NEW_TOTALS, {"total": "missing"}),
        ({}, [source("in.x", FILTER)], NEW_COUNTS, {None: "confirmed"}),
    ],
)
def test_paths_cross_several_jobs(columns, steering, after, expected):
    assert verdicts(after, earlier=[job(0, "in", "mid", columns, steering)], total=SUM) == expected


def test_rows_that_share_a_key_are_compared_in_any_order():
    twins = [("a", 1, 1), ("a", 2, 1)]
    assert compare(rows(twins), rows(twins[::-1]), ["key"]) == Effect()
    assert compare(rows(twins), rows([twins[0], ("a", 3, 1)]), ["key"]) == Effect(frozenset({"total"}))
    assert compare(rows(twins), rows(twins[:1]), ["key"]) == Effect(rows_came_or_went=True)
