import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.core.columns import Tabular
from lab.core.errors import InputError
from lab.core.store import Record
from lab.definition.proving import Change
from lab.experiments.proving import samples
from lab.experiments.proving.changes import changed, reformatted
from lab.testing import Lab

LAB = """version: 1
datasets: {in: {topic: in}, out: {bucket: out}, lake: {table: a.b}}
pipelines: {}
prove:
  input: in
  sample: sample.jsonl
  changes: {a: {add: 1}}
  keys: {out: [a]}
"""
CHANGES = [Change(append="x"), Change(add=0.1), Change(add_seconds=-61), Change(values=(1, "b", None))]
CHANGES += [Change(rotate=1)]
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        (Change(append="é"), '"caf"', '"café"'),
        (Change(add=0.1), "0.20", "0.30"),
        (Change(add=1), "12345678901234567890123456789012345", "12345678901234567890123456789012346"),
        (Change(add=1), "true", "true"),
        (Change(add=1), '"free"', '"free"'),
        (Change(add=1), "1e999999999999999999999", "1e999999999999999999999"),
        (Change(add_seconds=61), '"2024-02-28T23:59:00.120Z"', '"2024-02-29T00:00:01.120Z"'),
        (Change(add_seconds=1), '"2024-01-01 00:00:00+02:00"', '"2024-01-01 00:00:01+02:00"'),
        (Change(add_seconds=86400), '"2024-12-31"', '"2025-01-01"'),
        (Change(add_seconds=86400), '"9999-12-31"', '"9999-12-31"'),
        (Change(add_seconds=1), '"yesterday"', '"yesterday"'),
        (Change(values=("paid", "open")), '"paid"', '"open"'),
        (Change(values=(None,)), "3", "null"),
    ],
)
def test_a_value_changes_as_declared_and_its_neighbours_keep_their_spelling(change, old, new):
    record = '{"z":1.50,"a":{"b":%s,"c":"\\u00e9"}}'
    assert changed([(record % old).encode()], "a.b", change) == [(record % new).encode()]


@pytest.mark.parametrize(
    "value", [None, b"", b"PING", b'[{"a":"x"}]', b'{"a":"x","b":"\xff"}', b"[" * 100_000]
)
def test_what_is_no_json_object_stays(value):
    assert changed([value], "a", Change(append="y")) == [reformatted(value, ["a"])] == [value]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.dictionaries(st.sampled_from("abc"), DOCUMENTS),
    st.sampled_from(["a", "a.b"]),
    st.sampled_from(CHANGES),
)
def test_a_trial_differs_from_the_baseline_in_that_column_alone(document, column, change):
    baseline = reformatted(json.dumps(document, indent=1).encode(), ["a", "a.b", "c.a"])
    [trial] = changed([baseline], column, change)
    assert json.loads(baseline) == document
    after = json.loads(trial)
    assert after | {"a": 0} == document | {"a": 0}
    assert changed([baseline], "d", change) == [baseline]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("prove:" + LAB.partition("prove:")[2], "", "is untested: the lab has nothing to change"),
        (
            "input: in",
            "input: lake",
            "line 5: there is no topic, folder or table with `columns` named 'lake'",
        ),
        ("{out: [a]}", "{in: [a]}", "line 8: there is no output named 'in'"),
        ("{out: [a]}", "{out: [a]}\n  last_counts: [out]", "no topic with `keys` named 'out'"),
        ("  input: in\n", "", "line 6: a names no column"),
        ("  input: in\n  sample: sample.jsonl\n  changes: {a:", "  changes: {inn.a:", "Did you mean 'in'?"),
        ("  input: in\n  sample: sample.jsonl\n  changes: {a: {add: 1}}", "  sample: x", "needs `input`"),
        ("{add: 1}", "[{add: 1}, {rotate: 0}]", "a has no single change"),
        ("{add: 1}", "{add: 0}", "line 7: a has no single change"),
        ("{add: 1}", "{add: 1, append: x}", "a has no single change"),
        ("{add: 1}", "{plus: 1}", "unknown key 'plus'"),
        ("{add: 1}", "{append: x}", "Choose a change that fits"),
        ("{a: {add", "{aa: {add", "Did you mean 'a'?"),
        ("  sample: sample.jsonl\n", "", "nothing makes the baseline's records"),
        ("sample.jsonl", "sample.jsonl\n  produce: [-n]", "exclude each other"),
        ("sample.jsonl", "other.jsonl", "other.jsonl does not exist"),
        ("sample.jsonl", "lab.yaml", "lab.yaml, line 1: this is no JSON object"),
    ],
)
def test_a_mistake_exits_2_before_anything_starts(tmp_path, old, new, words):
    (tmp_path / "lab.yaml").write_text(LAB.replace(old, new))
    (tmp_path / "sample.jsonl").write_text('{"a": 1}\n')
    said = Lab(tmp_path / "home").cli("prove", "--file", tmp_path / "lab.yaml", exit_code=2).stderr
    assert words in said and "Traceback" not in said
    assert not (tmp_path / "home").exists()


def test_a_sample_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "MOST_ROWS", 2)
    (tmp_path / "sample.jsonl").write_text("{}\n" * 3)
    with pytest.raises(InputError, match="more than 2 rows"):
        samples.sample_in_file(tmp_path / "sample.jsonl")


@pytest.mark.parametrize(
    ("record", "change", "words"),
    [
        ('{"a": "one"}', "{add: 1}", "line 6: the values of a are not all of its declared type"),
        ('{"a": 1}', "{add: 0.5}", "line 7: this gives a values that are not of its type"),
        ('{"a": 1}', "{values: [null]}", "line 7: this gives a values that are not of its type"),
    ],
)
def test_values_that_a_table_cannot_take_exit_2_before_anything_starts(tmp_path, record, change, words):
    table = LAB.replace("{topic: in}", "{table: a.in, columns: {a: long}, key: [a]}")
    (tmp_path / "lab.yaml").write_text(table.replace("{add: 1}", change))
    (tmp_path / "sample.jsonl").write_text(record)
    assert words in Lab(tmp_path / "home").cli("prove", "--file", tmp_path / "lab.yaml", exit_code=2).stderr


def test_a_key_column_changes_in_the_key_of_a_record_too():
    place = Record(1, 0, 5, b'{"a":1}', None)
    sample = samples.Sample([b'{"a":1}'], [place], Tabular(columns={"a": "long"}, key=("a",)))
    after = sample.with_change("a", Change(add=2))
    assert (after.values, after.places) == ([b'{"a":3}'], [place._replace(key=b'{"a":3}')])
