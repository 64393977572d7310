"""What the changed values themselves show, where rows cannot be matched by their keys."""

import pytest

from tests.lineage.making import COPY, FILTER, GROUP, source
from tests.proving.memory_lab import Job, MemoryLab, unproven, verdicts
from tests.proving.test_experiments import JOIN, ORDERS, PEOPLE, digest, edges


def lab_of(folder, make, claimed, steering=(), prove=None):
    job = Job("out", make, ["orders", "people"], claimed, steering)
    return MemoryLab(folder, {"people": PEOPLE, "orders": ORDERS}, job, prove=prove)


def lands(tables):
    return [{"land": each} for each in {row["land"] for row in tables["people"]}]


def test_a_grouping_does_not_explain_values_that_arrive(tmp_path):
    proof = lab_of(tmp_path, lands, {}, [source("people.land", GROUP)]).prove(["people.land"])
    assert unproven(proof) == {("people.land", "out.land"): "missing"}


def test_a_section_with_input_and_keys_is_judged_without_this(tmp_path):
    prove = {"input": "people", "changes": {"land": {"append": "x"}}, "keys": {"out": ["land"]}}
    proof = lab_of(tmp_path, lands, {}, [source("people.land", GROUP)], prove).prove()
    assert verdicts(proof) == {("people.land", "out"): "confirmed"}


@pytest.mark.parametrize("is_looked_up", [True, False])
def test_numbers_that_a_join_finds_in_a_table_outside_the_lab_have_not_arrived(tmp_path, is_looked_up):
    def make(tables):
        return [{"id": row["id"], "person": row["person"]} for row in tables["orders"]]

    claimed = edges(id=("orders.id", COPY), **({"person": ("outside.id", COPY)} if is_looked_up else {}))
    proof = lab_of(tmp_path, make, claimed, [source("orders.person", JOIN)]).prove(["orders.person"])
    assert proof.ok == is_looked_up


def test_counts_that_grow_into_the_range_of_the_new_values_have_not_arrived(tmp_path):
    table = ({"kind": "string", "size": "long"}, [(kind, n) for kind in "abc" for n in range(ord(kind) - 84)])

    def make(tables):
        large = [row["kind"] for row in tables["in"] if row["size"] > 9]
        return [{"kind": kind, "n": large.count(kind)} for kind in set(large)]

    job = Job(
        "out",
        make,
        ["in"],
        edges(kind=("in.kind", COPY)),
        [source("in.kind", GROUP), source("in.size", JOIN)],
    )
    prove = {"changes": {"in.size": {"add": 12}}}
    assert MemoryLab(tmp_path, {"in": table}, job, prove=prove).prove().ok


def test_the_hashed_key_of_one_branch_of_a_union_is_named(tmp_path):
    def make(tables):
        people = [{"key": digest(row["email"]), "n": row["id"]} for row in tables["people"]]
        return people + [{"key": f"order {row['id']}", "n": row["id"]} for row in tables["orders"]]

    proof = lab_of(tmp_path, make, {}).prove(["people.email"])
    assert verdicts(proof) == {("people.email", "out.key"): "missing"}


def test_rows_that_a_filter_lets_in_confirm_no_copy_into_their_key(tmp_path):
    def make(tables):
        return [{"id": row["id"]} for row in tables["orders"] if row["status"] == "paid"]

    lab = lab_of(tmp_path, make, edges(id=("orders.status", COPY)), [source("orders.status", FILTER)])
    assert unproven(lab.prove(["orders.status"])) == {("orders.status", "out.id"): "unconfirmed"}


def test_a_false_edge_into_the_key_excuses_no_changed_value(tmp_path):
    def make(tables):
        return [{"id": row["id"], "token": digest(row["email"])} for row in tables["people"]]

    proof = lab_of(tmp_path, make, edges(id=("people.email", COPY))).prove(["people.email"])
    assert verdicts(proof) == {
        ("people.email", "out.id"): "unconfirmed",
        ("people.email", "out.token"): "missing",
    }
