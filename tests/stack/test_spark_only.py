"""Another project's pytest run, on its lab of one PySpark job with an extra jar and another OpenLineage."""

import functools
import hashlib
import http.server
import shutil
import threading
import zipfile
from pathlib import Path

import pytest

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.maven import repository_path
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes, user_jars
from lab.components.spark import client as spark
from lab.core.progress import Progress
from lab.definition.settings import read_settings

pytestmark = pytest.mark.stack

VERSION = "1.53.9001"
THEIR_TESTS = """
import json
from pathlib import Path

def test_it_starts_no_kafka_or_flink(lab):
    services = json.loads(lab.cli("status", "--json").stdout)["services"]
    assert services.keys() == {"journal"}

def test_the_job_wrote_avro_with_its_setting(lab):
    [file] = Path("a lab/out/contacts").glob("*.avro")
    assert b"deflate" in file.read_bytes()

def test_the_listener_is_of_the_version_asked_for(lab):
    producers = {event["producer"].partition("/tree/")[2] for event in lab.events()}
    assert producers == {"1.53.9001/integration/spark"}

def test_that_fails(lab):
    lab.assert_edges("contacts.*")

def test_a_failing_job_shows_its_own_error(lab):
    file = Path("a lab/lab.yaml")
    file.write_text(file.read_text().replace("[email]", "[phone]"))
    said = lab.cli("up", exit_code=1).stderr
    print(said)
    assert 'contacts.py", line 7' in said and "`phone` cannot be resolved" in said
    assert {job.name: job.state for job in lab.graph().jobs}["contacts"] == "FAILED"
"""


def publish_renumbered(listener, repository):
    """The pinned listener under another number, since some mirrors carry only one release."""
    path = repository / repository_path(f"io.openlineage:openlineage-spark_2.12:{VERSION}")
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(listener) as old, zipfile.ZipFile(path, "w") as new:
        for name in dict.fromkeys(old.namelist()):
            is_version = name.endswith("spark/agent/version.properties")
            new.writestr(name, f"version {VERSION}" if is_version else old.read(name))
    path.with_suffix(".jar.sha1").write_text(hashlib.sha1(path.read_bytes()).hexdigest())


@pytest.fixture
def own_mirror(tmp_path, monkeypatch):
    """A Maven mirror with that listener alone. All else is in the cache beforehand."""
    recipes = pinned_recipes() | {"jars-of-contacts": user_jars(["org.apache.spark:spark-avro_2.12:3.5.10"])}
    cache = Cache(read_settings().cache, recipes, host_platform())
    fetch(cache, [*spark.ARTIFACTS, "jars-of-contacts"], Progress())
    publish_renumbered(next(cache.path("openlineage-spark").rglob("*.jar")), tmp_path)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        mirror = f"<id>own</id><mirrorOf>central</mirrorOf><url>http://127.0.0.1:{server.server_port}</url>"
        settings = tmp_path / "settings.xml"
        settings.write_text(f"<settings><mirrors><mirror>{mirror}</mirror></mirrors></settings>")
        monkeypatch.setenv("MAVEN_ARGS", f"--settings '{settings}'")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        # pytester moves HOME, where the cache is.
        monkeypatch.setenv("LAB_CACHE", str(cache.root))
        yield
        server.shutdown()
    for jar in list(cache.folder("artifacts").glob(f"openlineage-spark-*/jars/*{VERSION}.jar")):
        shutil.rmtree(jar.parents[1])
    for download in list(cache.folder("downloads").rglob(f"*{VERSION}.jar*")):
        download.unlink()


def test_the_fixture_starts_the_lab_of_the_ini_file_and_removes_it(own_mirror, pytester):
    shutil.copytree(Path(__file__).with_name("spark_lab"), pytester.path / "a lab")
    pytester.makeini("[pytest]\nlab_file = a lab/lab.yaml\nlab_home = a home\nlab_runtime = native")
    pytester.makepyfile(THEIR_TESTS)
    result = pytester.runpytest_subprocess("--lab-lineage", "journal", "-rP", "--tb=short")
    result.assert_outcomes(passed=4, failed=1)
    result.stdout.fnmatch_lines(
        ["*_ test_that_fails _*", "E*+ reads  *people.csv", "E*+ writes *out/contacts"]
    )
    assert not (pytester.path / "a home").exists()
