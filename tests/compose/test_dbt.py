"""The source database and dbt, in containers."""

import json

import pytest

from tests.components.test_dbt_lab import assert_built, started

pytestmark = [pytest.mark.compose, pytest.mark.extended]


def test_a_project_is_built_and_its_database_outlasts_a_kill(docker, tmp_path):
    with started(tmp_path, "compose") as lab:
        lab.up()
        assert_built(lab)
        docker("kill", json.loads(lab.cli("status", "--json").stdout)["services"]["database"]["container"])
        assert "Running marts" not in lab.cli("up").stderr
        assert_built(lab)
