"""A lab of someone's own, on every engine but Spark, with jars and plugins by coordinates and by path."""

import contextlib
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes, user_jars
from lab.core.progress import Progress
from lab.core.waiting import NotYet, wait_for
from lab.definition.settings import read_settings
from lab.testing import Lab
from tests.stack.queries import states, status

pytestmark = pytest.mark.stack

JARS = {"StripTags": "strip-tags.jar", "Backwards": "functions/backwards.jar", "Shout": "shout.jar"}


def build_jars(folder):
    recipes = pinned_recipes() | {"jsoup": user_jars(["org.jsoup:jsoup:1.18.1"])}
    cache = Cache(read_settings().cache, recipes, host_platform())
    libraries = ["flink-connectors", "connect", "jsoup"]
    fetch(cache, ["jdk", "flink", *libraries], Progress())
    jars = [cache.path("flink") / "pyflink" / "lib", *(cache.path(name) / "jars" for name in libraries)]
    javac = [cache.path("jdk") / "bin" / "javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-Xlint"]
    class_path = os.pathsep.join(f"{each}/*" for each in jars)
    subprocess.run([*javac, "-cp", class_path, "-d", folder, *(folder / "java").iterdir()], check=True)
    (folder / "build" / "functions").mkdir(parents=True)
    for name, file in JARS.items():
        with zipfile.ZipFile(folder / "build" / file, "w") as jar:
            jar.write(folder / f"{name}.class", f"{name}.class")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(
        Path(__file__).with_name("engines_lab"), tmp_path_factory.mktemp("own") / "my lab"
    )
    build_jars(folder)
    (folder / "pages.txt").write_text("<b>one</b>\n<p>two &amp; three</p>\n<i>four</i>\n")
    return folder


@pytest.fixture(scope="module")
def own(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAGES_FILE", str(folder / "pages.txt"))
        patch.setenv("RESULT_FILE", str(folder / "result.txt"))
        with Lab(folder / ".lab", file=folder / "lab.yaml", runtime="native", lineage="journal") as lab:
            lab.up()
            yield lab


@contextlib.contextmanager
def edited(file, old, new):
    text = file.read_text()
    assert text.count(old) == 1
    file.write_text(text.replace(old, new))
    try:
        yield
    finally:
        file.write_text(text)


def test_the_records_pass_through_every_engine(own, folder):
    assert sorted((folder / "result.txt").read_text().splitlines()) == ["EERHT & OWT", "ENO", "RUOF"]
    assert (folder / "count.txt").read_text() == "3"


def test_only_the_servers_that_it_needs_are_started(own):
    assert status(own)["services"].keys() == {
        "kafka",
        "connect",
        "flink-jobmanager",
        "flink-taskmanager",
        "journal",
    }


def test_the_lineage_joins_up(own):
    own.assert_edges("strip-tags", inputs=["pages"], outputs=["texts"])
    own.assert_edges("reverse", inputs=["texts"], outputs=["reversed"])
    own.assert_column("reversed.line", ["texts.line"])
    own.assert_edges("write-file", inputs=["reversed"], outputs=["result.txt"])
    own.assert_edges("count", inputs=["result.txt"], outputs=["count.txt"])
    assert states(own) == {
        "strip-tags": "RUNNING",
        "reverse": "COMPLETED",
        "write-file": "RUNNING",
        "count": "COMPLETED",
    }


def failure(own, *command):
    said = own.cli(*command, exit_code=1).stderr
    print(said)
    assert "lab/components" not in said and "at org.apache" not in said
    return said


@pytest.mark.parametrize(
    ("pipeline", "old", "new", "own_words"),
    [
        ("reverse", "fine", "fail-early", ["reverse.py", "LookupError: no mood for submitting"]),
        ("reverse", "fine", "fail-late", ["no mood for records"]),
        ("write-file", "type: Shout", "type: Whisper", ["Whisper"]),
        ("write-file", "${env:RESULT_FILE}", "/dev/null/result.txt", ["/dev/null/result.txt"]),
        ("strip-tags", "[pages, texts]", "[pages]", ["give two topics", "StripTags.java:"]),
    ],
)
def test_a_job_that_fails_shows_its_own_error(own, folder, pipeline, old, new, own_words):
    with edited(folder / "lab.yaml", old, new):
        said = failure(own, "run", pipeline)
    assert f"{pipeline} failed" in said
    assert [words for words in own_words if words not in said] == []
    assert status(own)["pipelines"][pipeline]["state"] not in ("RUNNING", "COMPLETED")


def test_a_server_that_the_lab_restarts_aborts_its_jobs_and_they_run_again(own, folder):
    own.run("write-file")
    known = len(own.events())
    # The worker is given the variables that connectors name.
    with edited(folder / "lab.yaml", "topic: pages\n", "topic: pages\n      note: ${env:PATH}\n"):
        own.run("read-file")
    since = [each["eventType"] for each in own.events()[known:] if each["job"]["name"] == "write-file"]
    assert "ABORT" in since and "FAIL" not in since
    assert states(own)["write-file"] == "RUNNING"


@pytest.mark.extended
def test_a_stream_that_lacks_its_key_is_cancelled_with_the_remedy(own, folder):
    with edited(folder / "lab.yaml", "    streaming: true\n", ""):
        assert "`streaming: true`" in failure(own, "run", "strip-tags")
    own.run("strip-tags")


def test_a_streaming_job_that_keeps_failing_is_failed_with_its_own_error(own, folder):
    own.run("strip-tags")
    with (folder / "pages.txt").open("a") as pages:
        pages.write("poison\n")

    def is_restarting():
        if status(own)["pipelines"]["strip-tags"]["state"] != "RESTARTING":
            raise NotYet

    wait_for("the job to fail on the line", is_restarting, timeout_s=60)
    assert "this page is poison" in failure(own, "up")
    assert states(own)["strip-tags"] == status(own)["pipelines"]["strip-tags"]["state"] == "FAILED"
    assert "this page is poison" in own.cli("why", "texts", exit_code=None).stdout
    own.assert_edges("strip-tags", inputs=["pages"], outputs=["texts"])


def test_a_running_connector_can_become_a_command(own, folder):
    lab_file = folder / "lab.yaml"
    text = lab_file.read_text()
    connector = text[text.index("  write-file:") : text.index("  count:")]
    with edited(lab_file, connector, "  write-file: {engine: command, run: [python, -V]}\n"):
        own.run("write-file")
    assert (states(own)["write-file"], status(own)["pipelines"]["write-file"]) == (
        "ABORTED",
        {"state": "COMPLETED"},
    )
