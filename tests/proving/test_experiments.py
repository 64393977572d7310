"""Whole experiments with no `prove` section, on labs in memory."""

import hashlib
import itertools
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID, uuid4

import pytest
import yaml

from lab.core.errors import InputError
from lab.report.matrix import proof_text
from tests.lineage.making import COPY, FILTER, GROUP, SUM, source
from tests.proving.memory_lab import Job, MemoryLab, label, unproven, verdicts

JOIN = {"type": "INDIRECT", "subtype": "JOIN"}
MADE = {"type": "DIRECT", "subtype": "TRANSFORMATION"}
HASH = MADE | {"masking": True}
PEOPLE = (
    {"id": "long", "email": "string", "land": "string"},
    [(n, f"{'abcdef'[n]}@example.com", ("DE", "FR", "JP")[n % 3]) for n in range(6)],
)
ORDERS = (
    {"id": "long", "person": "long", "amount": "decimal(6,2)", "status": "string"},
    [(n, n * n % 6, Decimal(n * 125 + 5).scaleb(-2), "paid" if n % 4 else "open") for n in range(16)],
)


def digest(value):
    return hashlib.sha256(str(value).encode()).hexdigest()


def edges(**columns):
    return {column: [source(*each)] for column, each in columns.items()}


def sell(tables):
    people = {row["id"]: row for row in tables["people"]}
    return [
        {"id": row["id"], "amount": row["amount"], "who": digest(person["email"]), "land": person["land"]}
        for row in tables["orders"]
        if (person := people.get(row["person"])) and row["status"] == "paid"
    ]


def add_up(tables):
    lands = sorted({row["land"] for row in tables["sales"]})
    return [
        {"land": land, "total": sum(row["amount"] for row in tables["sales"] if row["land"] == land)}
        for land in lands
    ]


SALES = edges(
    id=("orders.id", COPY),
    amount=("orders.amount", COPY),
    who=("people.email", HASH),
    land=("people.land", COPY),
)
STEERING = [source("orders.person", JOIN), source("people.id", JOIN), source("orders.status", FILTER)]
TOTALS = edges(land=("sales.land", COPY), total=("sales.amount", SUM))


def shop_jobs(sales=SALES, totals=TOTALS, steering=STEERING):
    return (
        Job("sales", sell, ["orders", "people"], sales, steering),
        Job("totals", add_up, ["sales"], totals, [source("sales.land", GROUP)], after=["sales"]),
    )


def shop(folder, prove=None, **lineage):
    return MemoryLab(folder, {"people": PEOPLE, "orders": ORDERS}, *shop_jobs(**lineage), prove=prove)


def copying(folder, table, make=dict, claimed=None):
    """A lab whose one job makes a row of `out` from each row of `in`."""
    claimed = claimed or {column: [source(f"in.{column}", COPY)] for column in table[0]}
    return MemoryLab(
        folder, {"in": table}, Job("out", lambda tables: map(make, tables["in"]), ["in"], claimed)
    )


def blamed(proof):
    return {
        (each.job.name, *map(label, each.sources), label(each.target))
        for pair in proof.pairs
        for each in pair.breaks
    }


def test_true_lineage_over_a_join_is_confirmed_and_the_printed_section_repeats_it(tmp_path):
    lab = shop(tmp_path)
    proof = lab.prove()
    assert (proof.ok, unproven(proof), proof.untested) == (True, {}, ())
    assert {("people.email", "sales.who"), ("orders.amount", "totals.total")} < verdicts(proof).keys()
    section = yaml.safe_load(proof_text(proof, lab.graph).partition("\n\n")[0])["prove"]
    assert section["keys"] == {"sales": ["id"], "totals": ["land"]}
    again = shop(tmp_path, prove=section).prove()
    assert (again.pairs, again.chosen) == (proof.pairs, None)


def test_each_edge_that_is_taken_out_is_missing_at_its_own_job(tmp_path):
    lab = shop(tmp_path)
    lab.prove()
    for table, claimed in (("sales", SALES), ("totals", TOTALS)):
        for column, [edge] in claimed.items():
            rest = {each: claimed[each] for each in claimed if each != column}
            lab.jobs = {job.table: job for job in shop_jobs(**{table: rest})}
            expected = (f"make-{table}", f"{edge['name']}.{edge['field']}", f"{table}.{column}")
            assert blamed(lab.judge()) == {expected}


def test_an_edge_between_columns_with_no_influence_is_never_confirmed(tmp_path):
    lab = shop(tmp_path)
    true = verdicts(lab.prove())
    for origin, column in itertools.product(
        ["orders.id", "orders.amount", "people.email", "people.land"], SALES
    ):
        if (ends := (origin, f"sales.{column}")) not in true:
            added = SALES | {column: [*SALES[column], source(origin, MADE)]}
            lab.jobs = {job.table: job for job in shop_jobs(sales=added)}
            assert verdicts(lab.judge())[ends] == "unconfirmed", ends


def test_a_filter_that_is_left_out_is_named_with_its_job(tmp_path):
    lab = shop(tmp_path, steering=STEERING[:2])
    proof = lab.prove(["orders.status"], ["sales"])
    assert verdicts(proof) == {("orders.status", "sales"): "missing"}
    assert "job make-sales leaves out the edge orders.status -> sales (all rows)" in proof_text(
        proof, lab.graph
    )
    assert lab.runs["sales"] == 4


@pytest.mark.parametrize(
    ("sources", "targets", "words"),
    [
        (["order.id"], [], "Did you mean 'orders'?"),
        (["orders.amont"], [], "Did you mean 'orders.amount'?"),
        ([], ["totals.totl"], "Did you mean 'totals.total'?"),
    ],
)
def test_a_question_about_an_unknown_column_is_refused(tmp_path, sources, targets, words):
    with pytest.raises(InputError) as refusal:
        shop(tmp_path).prove(sources, targets)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("column", "mask", "leaks"),
    [
        ("email", digest, False),
        ("email", lambda email: f"<{email.upper()}>", True),
        ("email", lambda email: email if email < "b" else digest(email), True),
        ("id", digest, False),
        ("id", str, True),
    ],
)
def test_a_claimed_mask_must_keep_the_raw_values_out(tmp_path, column, mask, leaks):
    claimed = edges(id=("in.id", COPY), hidden=(f"in.{column}", HASH))
    lab = copying(tmp_path, PEOPLE, lambda row: {"id": row["id"], "hidden": mask(row[column])}, claimed)
    proof = lab.prove()
    assert [label(pair.target) for pair in proof.pairs if pair.unmasked] == ["out.hidden"] * leaks
    assert (proof.ok, "job make-out claims to mask" in proof_text(proof, lab.graph)) == (not leaks, leaks)


def test_what_is_made_of_a_key_is_seen_though_no_row_can_be_matched(tmp_path):
    proof = copying(tmp_path, PEOPLE, lambda row: row | {"token": digest(row["id"])}).prove()
    assert unproven(proof) == {("in.id", "out.token"): "missing"}


GOODS = [
    (f"{('TOY', 'PEN', 'CUP')[n % 3]}-{'AB'[n % 2]}-{n}", Decimal(n * 137).scaleb(-2)) for n in range(1, 8)
]


@pytest.mark.parametrize("key", ["id", "sku"], ids=["declared", "found"])
@pytest.mark.parametrize(
    ("part", "missing"),
    [
        (lambda sku, price: sku.split("-")[0], "key"),
        (lambda sku, price: int(price * 100) % 100 + 0.5, "price"),
        (lambda sku, price: sku.split("-")[1], None),
    ],
    ids=["start", "cents", "middle"],
)
def test_a_column_made_of_part_of_a_value_is_missing_or_untested(tmp_path, key, part, missing):
    table = ({key: "string", "price": "decimal(6,2)"}, GOODS)
    proof = copying(tmp_path, table, lambda row: row | {"part": part(row[key], row["price"])}).prove()
    if missing:
        assert unproven(proof) == {(f"in.{missing.replace('key', key)}", "out.part"): "missing"}
    assert list(map(label, proof.untested)) == ([] if missing else ["out.part"])


def test_a_column_of_every_type_gets_valid_values(tmp_path):
    kinds = {
        "id": ("uuid", lambda n: UUID(int=n)),
        "small": ("int", lambda n: 2**31 - 1 - n),
        "share": ("decimal(2,2)", lambda n: Decimal(n + 11).scaleb(-2)),
        "ratio": ("double", lambda n: n / 3),
        "flag": ("boolean", lambda n: True),
        "day": ("date", lambda n: date(2025, 1, n + 1)),
        "at": ("timestamptz", lambda n: datetime(2025, 1, 1, n, tzinfo=UTC)),
        "clock": ("time", time),
        "blob": ("binary", lambda n: bytes([n])),
        "zip": ("string", lambda n: f"0{n}"),
        "tags": (["string"], lambda n: ["a"] * n),
        "lines": ([{"count": "long"}], lambda n: [{"count": n}]),
        "home": ({"town": {"name": "string"}}, lambda n: {"town": {"name": "ü'\n"}} if n else None),
    }
    columns = {column: kind for column, (kind, _) in kinds.items()}
    proof = copying(tmp_path, (columns, [[make(n) for _, make in kinds.values()] for n in range(4)])).prove()
    assert (unproven(proof), proof.untested) == ({}, ())
    assert {pair.source.field for pair in proof.pairs} == kinds.keys() - {"lines", "home"} | {
        "lines.count",
        "home.town.name",
    }


def test_what_cannot_be_varied_or_fails_a_job_is_untested_and_never_confirmed(tmp_path):
    columns = {"id": "long", "fax": "string", "opens": "time", "unit": "string"}
    table = (columns, [(n, None, time(9), "kg") for n in range(3)])
    lab = copying(tmp_path, table, lambda row: row | {"unit": {"kg": "kg"}[row["unit"]]})
    proof = lab.prove()
    assert verdicts(proof) == {("in.id", "out.id"): "confirmed"}
    text = proof_text(proof, lab.graph)
    assert "Untested: in.fax: it holds no value." in text and "in.opens: it has no other valid value" in text
    assert "Untested: in.unit: on other values, out failed: KeyError" in text and "3 untested" in text
    assert not copying(tmp_path, table).prove(["in.fax"]).ok


def test_a_job_that_fails_on_a_change_from_the_lab_file_fails_the_proof(tmp_path):
    job = Job(
        "out",
        lambda tables: [{"n": [1, 2][row["n"]]} for row in tables["in"]],
        ["in"],
        edges(n=("in.n", MADE)),
    )
    prove = {"changes": {"in.n": {"add": 5}, "in.id": {"add": 5}}}
    proof = MemoryLab(tmp_path, {"in": ({"id": "long", "n": "long"}, [(1, 0)])}, job, prove=prove).prove()
    assert (proof.ok, proof.pairs, [label(each) for each in proof.untested]) == (False, (), ["in.n"])


def test_a_lab_whose_sources_or_outputs_are_empty_proves_nothing(tmp_path):
    proof = copying(tmp_path, (PEOPLE[0], [])).prove()
    assert (proof.ok, proof.pairs, {each.reason for each in proof.untested}) == (False, (), {"it is empty"})
    proof = MemoryLab(tmp_path, {"in": PEOPLE}, Job("out", lambda tables: [], ["in"], {})).prove()
    assert (proof.ok, [each.reason for each in proof.untested]) == (False, ["the baseline leaves it empty"])


def test_values_that_a_job_rejects_are_followed_by_those_of_other_rows(tmp_path):
    table = ({"id": "long", "day": "date"}, [(n, date(2025, 1, n + 1)) for n in range(4)])
    claimed = edges(id=("in.id", COPY), day=("in.day", COPY))
    job = Job("out", lambda tables: [row for row in tables["in"] if row["day"].year == 2025], ["in"], claimed)
    found = verdicts(MemoryLab(tmp_path, {"in": table}, job).prove(["in.day"]))
    assert found == {("in.day", "out.day"): "confirmed", ("in.day", "out"): "missing"}


WIDE = (
    {"id": "long"} | {f"c{n}": "string" if n % 2 else "long" for n in range(29)},
    [(row, *(f"{n}-{row}" if n % 2 else row for n in range(29))) for row in range(5)],
)


def test_columns_that_are_only_copied_share_their_runs(tmp_path):
    table = (WIDE[0], [(row[0], *(each * (n + 1) for n, each in enumerate(row[1:]))) for row in WIDE[1]])
    lab = copying(tmp_path, table, lambda row: row | {"run": str(uuid4())})
    proof = lab.prove()
    assert verdicts(proof) == {(f"in.{each}", f"out.{each}"): "confirmed" for each in WIDE[0]}
    assert ([label(each) for each in proof.varies], lab.runs["out"]) == (["out.run"], 5)


def test_a_shared_run_hides_no_effect_and_confirms_no_false_edge(tmp_path):
    """The numbers' columns are all alike, so the values alone do not show which of them is copied."""
    proof = copying(tmp_path, WIDE, lambda row: row | {"c0": row["c2"], "gap": row["c4"] - row["c6"]}).prove()
    assert unproven(proof) == {
        ("in.c0", "out.c0"): "unconfirmed",
        ("in.c2", "out.c0"): "missing",
        ("in.c4", "out.gap"): "missing",
        ("in.c6", "out.gap"): "missing",
    }


@pytest.mark.parametrize("cheats", [False, True])
def test_a_pipeline_is_spared_only_if_the_data_agrees_with_its_reads(tmp_path, cheats):
    def names(tables):
        extra = {"most": max((row["amount"] for row in tables["orders"]), default=0)} if cheats else {}
        return [{"id": row["id"]} | extra for row in tables["people"]]

    lab = MemoryLab(
        tmp_path,
        {"people": PEOPLE, "orders": ORDERS},
        Job("names", names, ["people"], edges(id=("people.id", COPY)), reads=["people"]),
        Job(
            "copy",
            lambda tables: tables["orders"],
            ["orders"],
            {each: [source(f"orders.{each}", COPY)] for each in ORDERS[0]},
        ),
    )
    proof = lab.prove(["orders"])
    assert unproven(proof) == ({("orders.amount", "names.most"): "missing"} if cheats else {})
    assert (lab.runs["names"] < lab.runs["copy"]) is not cheats


def test_a_lab_with_no_output_to_compare_ends_after_one_run(tmp_path):
    lab = MemoryLab(tmp_path, {"in": PEOPLE})
    assert (lab.prove().ok, len(lab.said)) == (False, 1)


def test_columns_that_are_rotated_together_do_not_cancel_out(tmp_path):
    table = ({"code": "string", "name": "string"}, [("a", "Ada"), ("b", "Bo")])
    job = Job(
        "out",
        lambda tables: [{"code": row["code"], "initial": row["name"][0]} for row in tables["in"]],
        ["in"],
        {},
    )
    assert verdicts(MemoryLab(tmp_path, {"in": table}, job).prove())["in.name", "out.initial"] == "missing"
