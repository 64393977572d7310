import json
import shutil
from dataclasses import replace

import pytest

from lab.components.s3.component import S3
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions
from lab.lifecycle.home import Home
from lab.lifecycle.up import up
from lab.runtimes.compose import engine
from lab.testing import Lab

BUCKET_LAB = "version: 1\ndatasets: {files: {bucket: files}}\npipelines: {}\n"


def test_no_engine_exits_3_with_the_remedy(tmp_path):
    nowhere = {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    result = Lab(tmp_path / "home").cli("up", "--runtime", "compose", exit_code=3, env=nowhere)
    assert "--runtime native" in result.stderr
    assert "Traceback" not in result.stderr
    assert Lab(tmp_path / "home").cli("status", "--json").stdout.count('"runtime": null') == 1


@pytest.mark.compose
def test_no_compose_plugin_exits_3_with_the_remedy(docker, tmp_path):
    plugins = json.loads(docker("info", "--format", "{{json .ClientInfo.Plugins}}"))
    if any(each["Name"] == "compose" and each["Path"].startswith("/usr/") for each in plugins):
        pytest.skip("the compose plugin is installed system-wide, where it cannot be hidden")
    no_plugins = {"DOCKER_CONFIG": str(tmp_path)}
    result = Lab(tmp_path / "home").cli("up", "--runtime", "compose", exit_code=3, env=no_plugins)
    assert "no compose plugin" in result.stderr


@pytest.mark.compose
def test_too_little_engine_memory_is_named(docker):
    with pytest.raises(ServiceError, match=r"has [\d,]+ MiB of memory, and the lab needs about 9,000,000"):
        engine.require_engine(9_000_000)


@pytest.mark.compose
def test_a_container_killed_for_memory_is_reported_as_that(docker, tmp_path, monkeypatch):
    (tmp_path / "lab.yaml").write_text(BUCKET_LAB)
    monkeypatch.setattr(S3, "servers", [replace(S3.servers[0], memory_limit_mib=12)])
    settings = replace(read_settings(), home=tmp_path / "home")
    with (
        Lab(settings.home),
        pytest.raises(ServiceError, match=r"minio was killed for want of memory .*12 MiB"),
    ):
        up(settings, StartOptions("compose", "journal", tmp_path / "lab.yaml"), [], Progress())


@pytest.mark.compose
def test_two_labs_run_side_by_side_and_share_nothing(docker, tmp_path):
    (tmp_path / "lab.yaml").write_text(BUCKET_LAB)
    options = {"file": tmp_path / "lab.yaml", "runtime": "compose", "lineage": "journal"}
    with Lab(tmp_path / "one", **options) as one, Lab(tmp_path / "two", **options) as two:
        one.up()
        two.up()
        assert one.env()["AWS_ENDPOINT_URL"] != two.env()["AWS_ENDPOINT_URL"]
        one.down(purge=True)
        assert list(two.data.lines("files")) == []
        two.assert_verified()


@pytest.mark.compose
def test_a_lab_in_containers_is_moved_and_then_loses_its_home(docker, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    before, after = tmp_path / "before", tmp_path / "after"
    before.mkdir()
    (before / "lab.yaml").write_text(BUCKET_LAB)
    first = Lab(before / ".lab", file=before / "lab.yaml", runtime="compose", lineage="journal")
    with first, Lab(after / ".lab") as lab:
        first.up()
        ours = ("--quiet", "--filter", f"label=com.docker.compose.project=lab-{Home(first.home).state.id}")
        volumes = docker("volume", "ls", *ours)
        before.rename(after)
        lab.up()
        assert docker("volume", "ls", *ours) == volumes != ""
        # Without the register too, as for a lab of the first release.
        shutil.rmtree(tmp_path / "state")
        shutil.rmtree(lab.home)
        lab.down()
        assert (docker("ps", "--all", *ours), docker("volume", "ls", *ours)) == ("", volumes)
    assert docker("volume", "ls", *ours) == ""
