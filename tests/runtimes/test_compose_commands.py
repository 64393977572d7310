"""What the compose runtime asks of Docker. tests/compose runs the same on a real engine."""

from collections import defaultdict

import pytest

from lab.core.component import Plan
from lab.definition.settings import Settings
from lab.lifecycle.session import DEMO, load_lab
from lab.runtimes.compose import engine
from lab.runtimes.compose.image import Image
from lab.runtimes.compose.runtime import ComposeRuntime
from lab.runtimes.stack import plan_stack


@pytest.fixture
def compose(tmp_path, monkeypatch):
    settings, asked, statuses = Settings(tmp_path / "home", tmp_path / "cache"), [], {}

    def containers(project):
        return {
            name: engine.Container(
                f"{project}-{name}-1", name, engine.ContainerState(status, "", 0, False), 0
            )
            for name, status in statuses.items()
        }

    monkeypatch.setattr(engine, "docker", lambda *words, **options: asked.append(" ".join(words)) or "")
    monkeypatch.setattr(engine, "containers", containers)
    monkeypatch.setattr(Image, "tag", "an-image")
    stack = plan_stack(Plan(load_lab(DEMO), settings, "id", in_containers=True))
    return ComposeRuntime(settings, "id", stack, defaultdict(int)), asked, statuses


def test_the_project_is_created_once_and_only_stopped_containers_are_started(compose, tmp_path):
    runtime, asked, statuses = compose
    statuses |= {"kafka": "created", "journal": "running"}
    runtime.start("kafka")
    runtime.start("journal")
    assert asked == [
        f"compose --file {tmp_path}/home/compose/compose.yaml --project-name lab-id create --no-build",
        "start lab-id-kafka-1",
    ]


def test_a_volume_is_reached_through_a_server_that_mounts_it(compose):
    runtime, asked, statuses = compose
    statuses |= {"kafka": "running", "flink-jobmanager": "running"}
    runtime.delete_files("unmounted")
    runtime.delete_files("checkpoints", "a-job")
    assert asked == [
        "exec lab-id-flink-jobmanager-1 find /checkpoints -ignore_readdir_race "
        "-path /checkpoints/a-job/* -delete"
    ]
