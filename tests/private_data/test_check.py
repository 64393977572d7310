"""`data.private.*` on datasets in memory."""

import datetime
import json
import uuid

import msgspec
import pytest

from lab.core.errors import ServiceError
from lab.core.store import DOCUMENT, Store, UnreadableError
from lab.lifecycle.private_data.check import check_private_data
from lab.lineage.contracts.contract import Contract
from tests.lineage.making import COPY, dataset, event, lineage, source

ANN, JOSE = "ann@example.com", 'josé/"🙂"@example.com'


class InMemory(Store):
    """Its batches, among which an error is raised. With none, it does not exist."""

    identity = create = delete = version = read = None

    def __init__(self, name, batches):
        self.name, self.batches, self.scans = name, batches, 0

    def is_named(self, name):
        return name.name == self.name

    def exists(self):
        return bool(self.batches)

    def scan(self):
        self.scans += 1
        for batch in self.batches:
            if isinstance(batch, Exception):
                raise batch
            yield batch


def copy(job, one, other):
    output = dataset(other, {"email": "string"}, columns={"email": [source(f"{one}.email", COPY)]})
    return event(job, inputs=[dataset(one, {"email": "string"})], outputs=[output])


def checks_of(datasets, columns=("email",), rename=(), people="people", more_events=()):
    """signups -> people -> backup, which is allowed. No event mentions any other dataset."""
    contract = {
        "version": 1,
        "rename": rename,
        "datasets": {
            "people": {"namespace": "db", "name": people},
            "backup": {"namespace": "db", "name": "backup"},
        },
        "jobs": {"load": {}, "save": {}},
        "private": {f"people.{column}": {"allowed_in": ["backup"]} for column in columns},
    }
    events = [copy("load", "signups", "people"), copy("save", "people", "backup"), *more_events]
    stores = {
        name: each if isinstance(each, Store) else InMemory(name, each) for name, each in datasets.items()
    }
    return check_private_data(msgspec.convert(contract, Contract), lineage(events), stores)


def check_of(*batches, mart=None, people=({"email": [ANN, JOSE, ANN, None, "bo@x.io"]},), column="email"):
    [check] = checks_of({"people": people, "mart": mart or batches}, [column])
    assert check.name == f"data.private.people.{column}"
    assert "example.com" not in check.detail.lower() and "bo@x.io" not in check.detail
    return check


def places(check):
    assert check.status == "failed"
    return [line.partition(" are in ")[2] for line in check.detail.splitlines() if " are in " in line]


def record(value):
    return json.dumps(value).encode()


def test_hashes_and_short_values_pass_and_the_check_says_what_it_searched():
    check = check_of({"contact": ["9f86d081884c7d65", "bo@x.io", None], "n": [1, 2, 3]})
    assert (check.status, check.detail) == (
        "passed",
        "searched 3 rows of mart for 2 distinct values, and found none; too short to search for: 1",
    )


@pytest.mark.parametrize(
    ("column", "cell", "place"),
    [
        ("note", f"Write to {ANN}, or to {ANN}.", "mart.note"),
        ("note", JOSE.upper(), "mart.note"),
        ("note", JOSE.replace("é", "e\u0301"), "mart.note"),
        ("link", "https://shop.test/?to=ann%40example.com", "mart.link"),
        ("blob", b"\xff\x00" + JOSE.encode(), "mart.blob"),
        ("buyer", {"id": 1, "contact": {"mail": ANN}}, "mart.buyer.contact.mail"),
        ("tags", ["new", ANN], "mart.tags"),
        ("lines", [{"to": "nobody"}, {"to": ANN}], "mart.lines.to"),
        ("map", [(ANN, 3)], "mart.map"),
        ("payload", json.dumps({"user": JOSE}), "mart.payload.user"),
        (DOCUMENT, record({"to": JOSE}), "mart.to"),
        (DOCUMENT, record({"raw": json.dumps({"to": JOSE})}), "mart.raw.to"),
        (DOCUMENT, record({"to": JOSE}).replace(b"/", b"\\/"), "mart.to"),
        (DOCUMENT, b'{"to": "ann\\u0040example.com", "item": "\xff', "mart (value)"),
        (DOCUMENT, b'{"to": "%b", "to": "nobody"}' % ANN.encode(), "mart (value)"),
        (DOCUMENT, b"[" * 100_000 + ANN.encode(), "mart (value)"),
        ("(key)", ANN.encode(), "mart (key)"),
        ("(headers)", [("reply-to", ANN.encode())], "mart (headers)"),
    ],
    ids=range(18),
)
def test_a_value_is_found_wherever_it_is_kept(column, cell, place):
    assert places(check_of({column: [cell, None]}, {column: [cell]})) == [f"{place}: 2 rows"]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("4712345678", 4712345678),
        ("1990-01-31", datetime.date(1990, 1, 31)),
        (str(uuid.UUID(int=7)), uuid.UUID(int=7)),
    ],
)
def test_a_text_is_found_after_a_cast(text, cell):
    assert places(check_of({"cast": [cell]}, people=[{"email": [text]}])) == ["mart.cast: 1 row"]


@pytest.mark.parametrize(
    ("batch", "place"),
    [
        ({DOCUMENT: [record({ANN: 1})]}, "mart (value)"),
        ({DOCUMENT: [record({"friends": {"bo@x.io": ANN}})]}, "mart.friends.*"),
        ({ANN: [1]}, "mart (column names)"),
    ],
)
def test_a_value_that_serves_as_a_name_is_not_printed(batch, place):
    assert places(check_of(batch)) == [f"{place}: 1 row"]


def test_one_rule_does_not_print_anothers_values_and_a_dataset_is_read_once():
    mart = InMemory("mart", [{DOCUMENT: [record({"Ann": ANN, "Annabelle Lee": ANN})]}])
    people = [{"email": [ANN], "name": ["Ann", "Annabelle Lee"]}]
    email, name = checks_of({"people": people, "mart": mart}, ["email", "name"])
    assert (places(email), places(name), mart.scans) == (["mart.*: 1 row"], ["mart (value): 1 row"], 1)


def test_the_number_of_columns_named_is_bounded():
    found = places(check_of({DOCUMENT: [record({f"k{number}": ANN}) for number in range(500)]}))
    assert len(found) == 21 and "mart (other columns): 480 rows" in found


@pytest.mark.parametrize(
    ("column", "batch"),
    [
        ("email", {"EMAIL": [f" {ANN}\n"]}),
        ("email", {DOCUMENT: [None, b"PING", record({"email": ANN})]}),
        ("email", {DOCUMENT: [record([{"email": ANN}])]}),
        ("email", {DOCUMENT: [b'{"email": "ann\\u0040example.com", "item": "ke']}),
        ("email", {DOCUMENT: [None], "(key)": [record({"email": ANN})]}),
        ("buyer.email", {"buyer": [{"email": ANN, "city": "Amsterdam"}]}),
        ("buyer.email", {"buyer": [json.dumps({"email": ANN, "city": "Amsterdam"})]}),
        ("buyer.email", {DOCUMENT: [record({"buyer": {"city": "Amsterdam", "email": ANN}})[:-1]]}),
        ("buyer", {"buyer": [{"emails": [ANN]}], "buyer_city": ["Amsterdam"]}),
    ],
)
def test_the_values_are_those_of_the_column_alone(column, batch):
    check = check_of({"contact": [ANN], "city": ["Amsterdam"]}, people=[batch], column=column)
    assert places(check) == ["mart.contact: 1 row"]


@pytest.mark.parametrize("options", [{}, {"rename": [{"match": "^people$", "to": "folk"}], "people": "folk"}])
def test_allowed_and_upstream_datasets_are_not_searched(options):
    holding = [{"email": [ANN]}]
    [check] = checks_of(dict.fromkeys(("signups", "people", "backup", "mart"), holding), **options)
    assert places(check) == ["mart.email: 1 row"]


def test_a_dataset_that_only_shares_its_name_with_an_upstream_one_is_searched():
    holding = dict.fromkeys(("people", "signups"), ({"email": [ANN]},))
    [check] = checks_of(holding, more_events=[copy("mirror", "people", "other::signups")])
    assert places(check) == ["signups.email: 1 row"]


@pytest.mark.parametrize(
    ("datasets", "reason"),
    [
        ({"mart": [{"a": [ANN]}]}, "people is not among the lab file's datasets"),
        ({"people": [{"email": [ANN]}], "backup": []}, "there is none to search"),
        ({"people": [{"email": ["1234567"]}], "mart": [{"a": ["1234567"]}]}, "has 8 characters"),
        ({"people": [{"email": [123456789]}], "mart": []}, "holds no text"),
        ({"people": [], "mart": []}, "holds no text"),
    ],
)
def test_without_evidence_it_is_skipped_and_says_why(datasets, reason):
    [check] = checks_of(datasets)
    assert check.status == "skipped" and reason in check.detail


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (UnreadableError("It has equality deletes."), "It has equality deletes."),
        (ServiceError(f"No object email={ANN}/part-0"), "its server failed"),
        (ValueError(f"cannot decode {ANN}"), "ValueError"),
    ],
)
def test_a_dataset_that_cannot_be_read_fails_and_its_error_is_not_quoted(error, reason):
    for name, check in (("mart", check_of({"n": [1]}, error)), ("people", check_of(people=[error]))):
        assert check.status == "failed" and check.detail.startswith(f"{name} could not be read: {reason}")


def test_a_dataset_that_does_not_exist_is_not_passed_off_as_searched():
    assert "; not there to search: mart;" in check_of().detail
