import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def docker():
    """Runs `docker` on the engine that was set up for the tests, and no other."""
    if not os.environ.get("LAB_TEST_DOCKER_HOST"):
        reason = "LAB_TEST_DOCKER_HOST names no Docker engine"
        pytest.fail(reason) if os.environ.get("LAB_TEST_REQUIRE_ALL") else pytest.skip(reason)

    def run(*arguments):
        return subprocess.run(["docker", *arguments], check=True, capture_output=True, text=True).stdout

    run("info")
    return run
