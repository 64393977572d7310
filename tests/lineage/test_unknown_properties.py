"""Seeded properties of the rule for unknown hops, on random pipelines."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from lab.lineage.model.nodes import Node
from lab.lineage.questions.steps import column_of
from lab.lineage.questions.walk import Walk
from tests.lineage.making import COPY, FILTER, HASH, dataset, event, lineage, source
from tests.lineage.test_properties import random_events
from tests.lineage.test_unknown import CHOICE, private

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)
randoms = st.randoms(use_true_random=True)

# A column's type follows from its name, and values only go into a column that can hold them.
TYPES = {"a": "string", "b": "string", "n": "long"}


def pipeline(random):
    """Jobs that list their inputs, with cycles, constants, gaps, and outputs with no schema."""
    tables = [f"t{number}" for number in range(5)]
    schemas = {table: TYPES if table == "t0" or random.random() < 0.85 else None for table in tables}

    def output(table, inputs):
        columns = {
            field: [
                source(f"{each}.{random.choice('n' if field == 'n' else 'abn')}", *how)
                for each in inputs
                if random.random() < 0.7
                for how in [random.choice([[COPY], [COPY], [], [HASH], [CHOICE], [FILTER]])]
            ]
            for field in TYPES
            if random.random() < 0.95
        }
        steering = [source(f"{each}.n", FILTER) for each in inputs if random.random() < 0.7]
        return dataset(table, schemas[table], columns=columns, steering=steering)

    events = [event("make", outputs=[dataset("t0", TYPES)])]
    for number in range(random.randint(1, 4)):
        inputs = random.sample(tables[: number + 1], min(number + 1, random.randint(1, 2)))
        outputs = [output(table, inputs) for table in random.sample(tables, random.randint(1, 2))]
        events.append(event(f"j{number}", inputs=inputs, outputs=outputs))
    return events


def with_less_said(events):
    """The events without one column's entry, or without one whole facet, in every possible way."""
    for position, each in enumerate(events):
        for place, output in enumerate(each["outputs"]):
            facet = output["facets"].get("columnLineage")
            for field in (*facet["fields"], None) if facet else ():
                poorer = copy.deepcopy(each)
                facets = poorer["outputs"][place]["facets"]
                (facets["columnLineage"]["fields"] if field else facets).pop(field or "columnLineage")
                yield [*events[:position], poorer, *events[position + 1 :]]


@seeded
@given(randoms)
def test_saying_less_never_turns_a_failing_private_rule_into_a_pass(random):
    events = pipeline(random)
    written = sorted({output["name"] for each in events for output in each["outputs"]})
    # Allowing all but one dataset makes the verdict hang on a single path.
    for forbidden in written[1:]:
        allowed = [table for table in written if table != forbidden]
        if private(events, "t0.a", allowed).status == "failed":
            for poorer in with_less_said(events):
                assert private(poorer, "t0.a", allowed).status == "failed"
            return


@seeded
@given(randoms, st.sampled_from([pipeline, random_events]), st.booleans())
def test_a_tables_answer_contains_those_of_its_columns(random, make, downstream):
    index = lineage(make(random)).index

    def datasets(place):
        return {each.dataset for each in Walk(index, Node.of(place), downstream=downstream).effects}

    for table in index.datasets:
        whole = datasets(column_of(table))
        assert all(datasets(column_of(table, field)) <= whole for field in index.columns(table))
