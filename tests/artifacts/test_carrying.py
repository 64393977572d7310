"""`lab fetch --export` and `--import`."""

import json
import os
import random
import tarfile
from pathlib import Path

import pytest

from lab.artifacts.fetching import fetch
from lab.artifacts.importing import import_downloads
from lab.artifacts.platforms import LINUX_X86_64, host_platform
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions
from lab.preparing.downloads import import_cache
from lab.runtimes.compose import engine
from tests.artifacts.machine import JAR
from tests.artifacts.servers import sha256, tarred, zipped

FILE = Path("room.tar")
LOCKED_JAR = "downloads/maven/org/small/1/small-1.jar"


def carry(machine, *flags):
    assert machine.lab("fetch", "--export", str(FILE), *flags).code == 0
    machine.become_another()


def bundle(machine, members, *, listed=None, **changes):
    listed = members if listed is None else listed
    files = {name: {"size": len(content), "sha256": sha256(content)} for name, content in listed.items()}
    manifest = {"format": "lineage-lab-downloads", "version": 1, "platform": machine.cache.platform.conda}
    return tarred({"manifest.json": json.dumps(manifest | {"files": files} | changes).encode(), **members})


def packages(machine):
    return f"packages/{machine.cache.path('spark').name}.zip"


def cached_files(machine):
    return [path for path in machine.cache.root.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_another_machine_gets_everything_without_a_network(machine):
    machine.publish_marquez()
    carry(machine)
    assert machine.offline_check()["status"] == "skipped"
    assert machine.lab("fetch", "--import", str(FILE)).code == 0
    cache = machine.cache
    assert machine.offline_check("--lineage", "marquez")["status"] == "passed"
    assert (cache.path("jdk") / "prefix.txt").read_text() == str(cache.path("jdk"))
    assert (cache.path("spark") / "tiny.py").read_text() == "ANSWER = 42\n"
    assert os.access(cache.path("spark") / "bin" / "tiny-tool", os.X_OK)
    assert [jar.read_bytes() for jar in cache.path("marquez").rglob("*.jar")] == [JAR]
    # It can import twice, and pass the same file on.
    assert machine.lab("fetch", "--import", str(FILE)).code == 0
    assert machine.lab("fetch", "--export", "again.tar").code == 0
    assert Path("again.tar").stat().st_size == FILE.stat().st_size


def test_the_answer_that_marquez_is_not_served_goes_along(machine):
    carry(machine)
    assert machine.lab("fetch", "--import", str(FILE)).code == 0
    assert "can start offline, with lineage in the journal" in machine.offline_check()["detail"]


def test_an_own_jar_stays_behind_and_is_named(machine, monkeypatch):
    Path("own.jar").write_bytes(JAR)
    monkeypatch.setenv("LAB_MARQUEZ_JAR", "own.jar")
    assert "copy them too" in machine.lab("fetch", "--export", str(FILE)).text
    machine.become_another()
    assert machine.lab("fetch", "--import", str(FILE)).code == 0
    assert machine.offline_check()["status"] == "passed"


def test_a_file_made_for_a_smaller_lab_says_what_it_lacks(machine):
    carry(machine, "--lineage", "journal")
    result = machine.lab("fetch", "--import", str(FILE))
    assert (result.code, "also needs: marquez, postgres" in result.text) == (3, True)


def test_a_damaged_download_is_not_exported(machine):
    assert machine.lab("fetch").code == 0
    next(machine.cache.folder("downloads").rglob("jdk-*.bz2")).write_bytes(b"damaged")
    carry(machine)
    assert machine.lab("fetch", "--import", str(FILE)).code == 0


@pytest.mark.skipif(host_platform() != LINUX_X86_64, reason="only there do both runtimes share downloads")
def test_containers_need_their_base_image_too(machine, monkeypatch):
    fetch(machine.cache, ["journal"], Progress())
    carry(machine, "--lineage", "journal")
    monkeypatch.setattr(engine, "require_engine", lambda memory_mib: None)
    monkeypatch.setattr(engine, "has_image", lambda image: False)
    with pytest.raises(ServiceError, match="docker load"):
        import_cache(read_settings(), StartOptions("compose", "journal"), FILE, Progress())


def link(name):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = tarfile.SYMTYPE, ".."
    return member


GOOD = {"answers/a": b"yes", LOCKED_JAR: JAR}
REFUSED = {
    "empty": (lambda m: b"", "no export"),
    "a zip": (lambda m: JAR, "no export"),
    "another tar": (lambda m: tarred(GOOD), "no export"),
    "newer": (lambda m: bundle(m, GOOD, version=2, files="reshaped"), "newer lineage-lab"),
    "foreign": (lambda m: bundle(m, GOOD, platform="win-64"), "exported on win-64"),
    "lacks a member": (lambda m: bundle(m, {"answers/a": b"yes"}, listed=GOOD), "cut short"),
    "corrupt": (lambda m: bundle(m, GOOD | {LOCKED_JAR: JAR[::-1]}, listed=GOOD), "match its hash"),
    "not as locked": (lambda m: bundle(m, GOOD | {LOCKED_JAR: b"other"}), "lab's lock"),
    "unlisted": (lambda m: bundle(m, GOOD | {"answers/b": b""}, listed=GOOD), "no file of its list"),
    "a link": (lambda m: bundle(m, GOOD | {"answers/a": link("answers/a")}, listed=GOOD), "no file of"),
    "other locks": (lambda m: bundle(m, GOOD | {"packages/spark-0.zip": JAR}), "other locks"),
    "no zip": (lambda m: bundle(m, GOOD | {packages(m): b"text"}), "damaged"),
    "leaves its package": (lambda m: bundle(m, GOOD | {packages(m): zipped({"../a": ""})}), "no place"),
    "file as folder": (lambda m: bundle(m, GOOD | {f"{LOCKED_JAR}/a": b""}), "no place"),
    "file as folder in a zip": (lambda m: bundle(m, {packages(m): zipped({"a": "", "a/b": ""})}), "no place"),
    **{
        path: (lambda m, path=path: bundle(m, GOOD | {path: b""}), "no place")
        for path in ("../a", "/answers/a", "downloads/maven/../../../a", "artifacts/jdk/bin/java")
    },
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_whole(machine, content, cause):
    FILE.write_bytes(content(machine))
    result = machine.lab("fetch", "--import", str(FILE))
    assert result.code == 2
    assert cause in result.text
    assert cached_files(machine) == []


def test_a_file_cut_or_changed_anywhere_is_refused_whole(machine):
    members = GOOD | {packages(machine): zipped({"a.py": "content"})}
    whole, cache, chance = bundle(machine, members), machine.cache, random.Random(7)
    end = whole.rindex(b"PK\x05\x06")
    damaged = [whole[: chance.randrange(end)] for _ in range(60)]
    # Zeros are padding, which may change without harm.
    for at in chance.sample([at for at in range(end) if whole[at] > ord(" ")], 200):
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :])
    for content in damaged:
        FILE.write_bytes(content)
        with pytest.raises(InputError):
            import_downloads(cache, FILE, Progress())
        assert cached_files(machine) == []


def test_a_file_larger_than_the_disk_is_named(machine):
    FILE.write_bytes(bundle(machine, {}, files={"answers/a": {"size": 1 << 60, "sha256": ""}}))
    result = machine.lab("fetch", "--import", str(FILE))
    assert (result.code, "MiB of disk" in result.text) == (3, True)


@pytest.mark.parametrize("flags", ["--import absent", "--export absent/a", "--export a --import lab.yaml"])
def test_bad_flags_exit_2_before_any_download(machine, flags):
    assert machine.lab("fetch", *flags.split()).code == 2
    assert machine.server.requests == []
