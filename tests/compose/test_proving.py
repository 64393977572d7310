"""`lab prove` with its warm clients in containers."""

import json

import pytest

from lab.testing import Lab
from tests.proving.test_own_labs import verdicts

pytestmark = [pytest.mark.compose, pytest.mark.extended]


def test_a_column_of_the_demo_is_proved_and_no_container_is_left(docker, tmp_path):
    before = docker("ps", "--all", "--quiet")
    question = ("--from-column", "orders.price", "--runtime", "compose", "--json")
    proof = json.loads(Lab(tmp_path / "home").cli("prove", *question).stdout)
    assert verdicts(proof)["price", "shop/supplier_summary", "revenue"] == "confirmed"
    assert docker("ps", "--all", "--quiet") == before
