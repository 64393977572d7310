"""Builds connectors/ as a user would, which runs its JUnit tests, and looks into the two jars."""

import shutil
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tools.mvn import maven_command

pytestmark = pytest.mark.engines

CONNECTORS = Path(__file__).parents[2] / "connectors"
JAVA_11 = 55
PLUGINS = {
    "lineage-smt": (
        "org.apache.kafka.connect.transforms.Transformation",
        "io.lineagelab.connect.lineage.LineageTransform",
        "io.lineagelab.connect.lineage.InputTransform",
    ),
    "s3-sink": ("org.apache.kafka.connect.sink.SinkConnector", "io.lineagelab.connect.s3.S3SinkConnector"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("maven") / "connectors"
    shutil.copytree(CONNECTORS, folder, ignore=shutil.ignore_patterns("target"))
    build = subprocess.run(
        [*maven_command(), "--quiet", "verify"], cwd=folder, capture_output=True, text=True, timeout=900
    )
    assert build.returncode == 0, build.stdout + build.stderr
    return folder


def contents(built, module):
    with zipfile.ZipFile(built / module / "target" / f"{module}.jar") as jar:
        return {name: jar.read(name) for name in jar.namelist()}


@pytest.mark.parametrize("module", PLUGINS)
def test_every_junit_class_ran(built, module):
    reports = (built / module / "target" / "surefire-reports").glob("TEST-*.xml")
    suites = [ElementTree.parse(report).getroot().attrib for report in reports]
    ran = {
        suite["name"].rpartition(".")[2] for suite in suites if int(suite["tests"]) > int(suite["skipped"])
    }
    assert ran and ran == {source.stem for source in (built / module / "src").rglob("*Test.java")}


@pytest.mark.parametrize("module", PLUGINS)
def test_a_java_11_worker_can_find_and_load_the_plugin(built, module):
    files = contents(built, module)
    interface, *plugins = PLUGINS[module]
    assert files[f"META-INF/services/{interface}"].decode().split() == plugins
    assert {each.replace(".", "/") + ".class" for each in plugins} <= files.keys()
    assert (
        max(int.from_bytes(code[6:8]) for name, code in files.items() if name.endswith(".class")) == JAVA_11
    )
    assert not [name for name in files if name.startswith(("org/apache/kafka/", "org/slf4j/", "log4j"))]


def test_the_transform_cannot_clash_with_a_sinks_libraries(built):
    classes = [name for name in contents(built, "lineage-smt") if name.endswith(".class")]
    assert {"/".join(name.split("/")[:2]) for name in classes} == {"io/lineagelab"}
