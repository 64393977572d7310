"""A pipeline's `requirements`, `env` and `cwd`. The packages come from a folder of wheels made here."""

import json
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import pytest

from lab.artifacts import requirements
from lab.artifacts.cache import Cache
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import Requirements
from lab.core.errors import InputError
from lab.core.files import write_atomically
from lab.core.server import Client, Launch
from lab.lifecycle.session import load_lab
from lab.runtimes.compose.image import Image
from lab.runtimes.compose.project import Project
from lab.runtimes.job_settings import with_job_settings
from lab.testing import Lab
from tests.components.test_declarations import stack_for

COMMAND = {"engine": "command", "run": ["true"]}
SPARK = {"engine": "pyspark", "file": "lab.yaml"}


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """`greeter` has a script, and needs `base` 2."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    for name, version, needs in (
        ("base", 1, ""),
        ("base", 2, ""),
        ("greeter", 1, "Requires-Dist: base>=2\n"),
    ):
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            about = f"{name}-{version}.dist-info"
            wheel.writestr(f"{name}.py", f"def main(): print('{name} {version}')")
            wheel.writestr(
                f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
            )
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{about}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
            wheel.writestr(f"{about}/RECORD", "")
    write_atomically(tmp_path / "uv.toml", f"no-index = true\nfind-links = [{json.dumps(str(folder))}]\n")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("LAB_CACHE", str(tmp_path / "a cache"))


def lab_with(tmp_path, **pipeline):
    write_atomically(tmp_path / "lab.yaml", json.dumps({"version": 1, "pipelines": {"job": pipeline}}))
    return Lab(tmp_path / ".lab", file=tmp_path / "lab.yaml", runtime="native", lineage="journal")


def refusal_of_up(lab, tmp_path):
    flags = ("--file", tmp_path / "lab.yaml", "--runtime=native", "--lineage=journal")
    said = lab.cli("up", *flags, exit_code=2).stderr
    assert not (lab.home / "logs").exists()
    return said


@pytest.mark.parametrize(
    ("pipeline", "said"),
    [
        ({"engine": "connect", "config": {"connector.class": "C"}, "env": {"A": 1}}, "takes no `env`"),
        ({"engine": "flink-jar", "file": "lab.yaml", "requirements": ["a"]}, "takes no `requirements`"),
        ({"engine": "dbt", "project": ".", "cwd": "."}, "takes no `cwd`"),
        *(
            (COMMAND | {"requirements": [each]}, "no requirement of a package")
            for each in (
                "--index-url=x",
                "a @ https://me:hunter2@x/a.whl",
                "a\n-e .",
                "<3",
                "requirements.txt",
            )
        ),
        (COMMAND | {"env": {"A=B": 1}}, "no name of a variable"),
        (COMMAND | {"env": {"A": "\0"}}, "NUL"),
        (COMMAND | {"cwd": "lab.yaml"}, "there is no folder"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tmp_path, pipeline, said):
    with pytest.raises(InputError, match=said) as refusal:
        stack_for(tmp_path, {"pipelines": {"job": pipeline}})
    assert "hunter2" not in str(refusal.value)


def test_a_command_gets_its_packages_variables_and_folder(wheels, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    write_atomically(
        tmp_path / "etl" / "job.sh", 'greeter; python -c "import base; base.main()"; echo $A $B $PWD'
    )
    env = {"A": True, "B": "${env:TOKEN}-${env:OPENLINEAGE_NAMESPACE}"}
    keys = {"run": ["sh", "job.sh"], "cwd": "etl", "env": env, "requirements": ["greeter>=1,<2"]}
    with lab_with(tmp_path, **COMMAND | keys) as lab:
        lab.up()
        assert lab.cli("logs", "job").stdout == f"greeter 1\nbase 2\ntrue s3cret-lab {tmp_path / 'etl'}\n"
        write_atomically(tmp_path / "etl" / "job.sh", "true")
        assert not lab.verify().ok


def test_a_missing_package_or_variable_is_named_before_any_server_starts(wheels, tmp_path):
    with lab_with(tmp_path, **COMMAND, requirements=["greeter==9"]) as lab:
        assert "The requirements of job (greeter==9) cannot be installed" in refusal_of_up(lab, tmp_path)
    with lab_with(tmp_path, **COMMAND, env={"A": "${env:NOT_SET_ANYWHERE}"}) as lab:
        assert "NOT_SET_ANYWHERE is not set" in refusal_of_up(lab, tmp_path)


def test_an_engines_own_packages_are_neither_replaced_nor_installed_again(wheels, tmp_path):
    def installed_beside(pin):
        write_atomically(tmp_path / "engine.txt", f"{pin} \\\n    --hash=sha256:00\n")
        recipe, python = Requirements("job", ("greeter",), tmp_path / "engine.txt"), Path(sys.executable)
        requirements.install(
            recipe, tmp_path / "out", host_platform(), python=python, uv_cache=tmp_path / "uv"
        )
        return [each.name for each in (tmp_path / "out").glob("*.py")]

    with pytest.raises(InputError, match="must agree with the engine's own"):
        installed_beside("base==1")
    assert installed_beside("base==2 ; python_version >= '3'") == ["greeter.py"]


def test_containers_get_an_engines_requirements_and_keep_secrets_off_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "s3cret")
    env = {"PLAIN": 1, "KEY": "${env:TOKEN}", "PYTHONPATH": "src"}
    pipelines = {
        "here": COMMAND | {"requirements": ["a"]},
        "job": SPARK | {"requirements": ["a"], "env": env},
    }
    stack = stack_for(tmp_path, {"pipelines": pipelines})
    image = Image(Cache(tmp_path, stack.recipes, host_platform()), "base", stack.artifacts, ())
    assert [each for each in image._layers()[1] if each.startswith("requirements")] == ["requirements-of-job"]
    plain = Client("job", lambda site: Launch((), {"PYTHONPATH": "engine"}), ())
    client = with_job_settings(load_lab(tmp_path / "lab.yaml"), plain)
    launch = client.launch(Project("lab-test", tmp_path, stack, defaultdict(int), None).site())
    paths = "src:/opt/lab/requirements-of-job:engine"
    assert (client.secrets, launch.environment) == (
        ("KEY",),
        {"PLAIN": "1", "KEY": "s3cret", "PYTHONPATH": paths},
    )
