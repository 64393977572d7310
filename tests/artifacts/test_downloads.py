import os
import subprocess
import sys
import threading
import time
from email.utils import formatdate
from pathlib import Path

import pytest

from lab.artifacts.cache import JARS, Cache
from lab.artifacts.downloads import Downloads, NotServedError
from lab.artifacts.fetching import fetch, place
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import Jars
from lab.artifacts.repository import Repository
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.core.waiting import NotYet, wait_for
from tests.artifacts.servers import sha256

CONTENT = bytes(range(256)) * 4096
PATH = "org/a/1/a-1.jar"
_FETCH = f"""
import resource, sys
from pathlib import Path
from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import Jars
from lab.core.progress import Progress
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
jars = Jars(tuple((each, {sha256(CONTENT)!r}) for each in sys.argv[1:]))
print("ready", flush=True)
fetch(Cache(Path("cache"), dict(a=jars), host_platform()), ["a"], Progress())
"""


@pytest.fixture
def cache(server):
    server.files[f"maven/{PATH}"] = CONTENT
    return Cache(Path("cache"), {"a": Jars((("org:a:1", sha256(CONTENT)),))}, host_platform())


def fetched(cache):
    fetch(cache, ["a"], Progress())
    return cache.path("a") / JARS / "a-1.jar"


def start_fetching(*coordinates):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    process = subprocess.Popen([sys.executable, "-c", _FETCH, *coordinates], stdout=-1, env=environment)
    with process.stdout:
        assert process.stdout.readline() == b"ready\n"
    return process


def await_half(cache):
    def begun():
        if not any(path.stat().st_size for path in cache.folder("downloads").rglob("*.part")):
            raise NotYet

    wait_for("half of the file", begun, timeout_s=30, interval_s=0.01)


def test_a_locked_jar_is_fetched_once_and_then_needs_no_network(server, cache):
    assert fetched(cache).read_bytes() == CONTENT
    assert server.requests == [f"maven/{PATH}"]
    server.stop()
    fetched(cache).unlink()
    assert fetched(cache).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", [b"other bytes", "cut", 503])
def test_a_broken_transfer_is_made_again(server, cache, fault):
    server.faults[f"maven/{PATH}"] = [fault, fault]
    assert fetched(cache).read_bytes() == CONTENT


def ranges(server):
    return [each["Range"] for each in server.headers]


def test_a_busy_server_gets_pauses_that_grow_and_then_an_end(server, cache):
    server.faults[f"maven/{PATH}"] = [503] * 20
    with pytest.raises(ServiceError, match="HTTP 503"):
        fetched(cache)
    assert len(server.pauses) == 6
    assert server.pauses == sorted(server.pauses)
    assert 30 < sum(server.pauses) < 50


@pytest.mark.parametrize(("header", "least_s"), [("40", 40), ("a date", 30), ("soon", 0), ("-5", 0)])
def test_retry_after_is_honoured(server, cache, header, least_s):
    header = formatdate(time.time() + 40, usegmt=True) if header == "a date" else header
    server.faults[f"maven/{PATH}"] = [(429, header)]
    assert fetched(cache).read_bytes() == CONTENT
    (pause_s,) = server.pauses
    assert least_s < pause_s < least_s + 11


def test_a_wait_of_hours_is_reported_and_not_made(server, cache):
    server.faults[f"maven/{PATH}"] = [(429, "7200")]
    with pytest.raises(ServiceError, match="HTTP 429, and it asks to wait 7200 s"):
        fetched(cache)
    assert server.pauses == []


def test_a_machine_without_a_network_soon_hears_of_it(server, cache):
    server.stop()
    with pytest.raises(ServiceError, match="Could not download"):
        fetched(cache)
    assert sum(server.pauses) < 3


def test_a_cut_transfer_goes_on_where_it_ended(server, cache):
    server.faults[f"maven/{PATH}"] = ["cut", "cut"]
    assert fetched(cache).read_bytes() == CONTENT
    assert ranges(server) == [None, "bytes=524288-", "bytes=786432-"]


def test_the_next_command_goes_on_too(server, cache):
    server.faults[f"maven/{PATH}"] = ["cut", 403]
    with pytest.raises(ServiceError):
        fetched(cache)
    assert fetched(cache).read_bytes() == CONTENT
    assert ranges(server)[-1] == "bytes=524288-"


def test_a_server_without_ranges_sends_the_whole_file_again(server, cache):
    server.faults[f"maven/{PATH}"], server.serves_ranges = ["cut"], False
    assert fetched(cache).read_bytes() == CONTENT


@pytest.mark.parametrize("kept", [b"other bytes", CONTENT * 2], ids=["wrong", "too long"])
def test_a_partial_file_that_does_not_fit_is_dropped(cache, kept):
    partial = cache.folder("downloads") / "maven" / "org/a/1/.a-1.jar.part"
    partial.parent.mkdir(parents=True)
    partial.write_bytes(kept)
    assert fetched(cache).read_bytes() == CONTENT


def test_a_file_that_stays_corrupt_is_refused_and_leaves_nothing(server, cache):
    server.files[f"maven/{PATH}"] = b"other bytes"
    with pytest.raises(ServiceError, match=f"corrupt: its sha256 is {sha256(b'other bytes')}"):
        fetched(cache)
    assert [path for path in cache.root.rglob("*") if path.suffix in (".jar", ".part")] == []


@pytest.mark.parametrize("damage", [CONTENT[:100], CONTENT[::-1]], ids=["shorter", "same size"])
def test_a_jar_damaged_in_the_cache_is_fetched_again(cache, damage):
    jar = fetched(cache)
    jar.write_bytes(damage)
    os.utime(jar, (0, 0))
    assert fetched(cache).read_bytes() == CONTENT


def test_wrong_credentials_are_tried_only_once(server, cache):
    server.authorization = "something else"
    with pytest.raises(ServiceError, match="HTTP 401"):
        fetched(cache)
    assert len(server.requests) == 1


def test_a_locked_file_that_is_absent_is_an_ordinary_failure(server, cache):
    server.files.clear()
    with pytest.raises(ServiceError, match="does not serve") as raised:
        fetched(cache)
    assert not isinstance(raised.value, NotServedError)


def test_two_processes_download_a_file_once(server, cache):
    server.faults[f"maven/{PATH}"] = [rest := threading.Event()]
    first = start_fetching("org:a:1")
    await_half(cache)
    second = start_fetching("org:a:1")
    assert not cache.has("a")
    rest.set()
    assert (first.wait(30), second.wait(30)) == (0, 0)
    assert fetched(cache).read_bytes() == CONTENT
    assert len(server.requests) == 1


def test_a_killed_fetch_leaves_nothing_that_counts_or_stays(server, cache):
    server.faults[f"maven/{PATH}"] = [rest := threading.Event()]
    process = start_fetching("org:a:1")
    await_half(cache)
    process.kill()
    process.wait()
    rest.set()
    assert list(cache.root.rglob("*.jar")) == []
    assert fetched(cache).read_bytes() == CONTENT
    assert list(cache.root.rglob("*.part")) == []


def test_more_files_than_may_be_open_at_once(server):
    server.files |= {f"maven/org/a/{number}/a-{number}.jar": CONTENT for number in range(80)}
    assert start_fetching(*(f"org:a:{number}" for number in range(80))).wait(60) == 0


def test_an_installer_that_outlives_its_command_cannot_write_into_the_next_attempt(cache):
    folders = []

    def fail(folder):
        folders.append(folder)
        raise ServiceError("killed")

    with pytest.raises(ServiceError):
        place(cache, "a", make=fail)
    assert place(cache, "a", make=folders.append)
    assert folders[0] != folders[1]


@pytest.mark.parametrize("path", ["../a.jar", "/a.jar", "a/../../b.jar"])
def test_a_path_cannot_leave_the_cache(server, path):
    with pytest.raises(InputError):
        Downloads(Path("cache"), Progress()).get(path, None, lambda: Repository(server.url), kind="maven")


def test_a_folder_is_a_repository_but_only_if_it_is_there(tmp_path):
    def get(name, digest):
        repository = Repository((tmp_path / "a drive").as_uri())
        return Downloads(tmp_path, Progress()).get(name, digest, lambda: repository, kind="maven")

    with pytest.raises(ServiceError, match="no such folder"):
        get("a.jar", None)
    (tmp_path / "a drive").mkdir()
    (tmp_path / "a drive" / "a.jar").write_bytes(CONTENT)
    assert get("a.jar", sha256(CONTENT)).read_bytes() == CONTENT
    with pytest.raises(NotServedError):
        get("b.jar", None)
