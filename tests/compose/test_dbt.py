"""The source database and dbt, in containers."""

import pytest

from tests.components.test_dbt_lab import assert_built, started

pytestmark = [pytest.mark.compose, pytest.mark.extended]


def test_a_project_is_built_and_its_database_outlasts_a_kill(docker, tmp_path):
    with started(tmp_path, "compose") as lab:
        lab.up()
        assert_built(lab)
        [container] = docker("ps", "--quiet", "--filter", "label=com.docker.compose.service=database").split()
        docker("kill", container)
        assert "Running marts" not in lab.cli("up").stderr
        assert_built(lab)
