"""The CDC lab in containers."""

import pytest

from tests.stack.queries import status
from tests.stack.test_cdc_template import assert_one_path_and_no_unknown_hop, changes, started

pytestmark = [pytest.mark.compose, pytest.mark.extended]


def test_it_verifies_and_stays_exact_after_kills(docker, tmp_path):
    with started(tmp_path, "compose") as lab:
        assert_one_path_and_no_unknown_hop(lab)
        lab.produce(orders=100, seed=1)
        services = status(lab)["services"]
        docker("kill", *(services[name]["container"] for name in ("database", "connect", "schema-registry")))
        lab.up()
        assert changes(lab)["I"] == 330
