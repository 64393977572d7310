import shutil
import tempfile
from types import SimpleNamespace

import pytest

from lab.definition.settings import read_settings
from lab.lifecycle import preflight
from lab.lifecycle.home import Home
from tests.artifacts.machine import machine, server

__all__ = ["machine", "server"]


@pytest.mark.parametrize("command", ["up", "doctor"])
def test_too_little_memory_is_named_before_anything_is_fetched(machine, monkeypatch, command):
    monkeypatch.setattr(preflight, "available_memory_mib", lambda: 12)
    result = machine.lab(command)
    assert (result.code, "12 MiB of memory are free" in result.text) == (3, True)
    assert machine.server.requests == []
    assert Home(read_settings().home).read() is None


@pytest.mark.parametrize("command", ["up", "doctor", "fetch"])
def test_too_little_disk_is_named_before_anything_is_fetched(machine, monkeypatch, command):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=34 << 20))
    result = machine.lab(command)
    assert result.code == 3
    assert "34 MiB of disk are free" in result.text
    assert "set LAB_CACHE" in result.text
    assert machine.server.requests == []


@pytest.mark.parametrize(
    ("files", "expected_mib"),
    [
        ({"memory.max": f"{9 << 20}", "memory.stat": f"anon {2 << 20}\nfile {5 << 20}"}, 7),
        ({"memory.limit_in_bytes": f"{9 << 20}", "memory.stat": f"total_rss {3 << 20}"}, 6),
    ],
)
def test_a_containers_limit_counts_less_what_it_cannot_free(tmp_path, files, expected_mib):
    folder = tmp_path if "memory.max" in files else tmp_path / "memory"
    folder.mkdir(exist_ok=True)
    assert preflight.available_memory_mib(tmp_path) > 9
    for name, content in files.items():
        (folder / name).write_text(content)
    assert preflight.available_memory_mib(tmp_path) == expected_mib


@pytest.mark.parametrize(
    ("name", "status"),
    [("new/a space", "passed"), ("a:b", "failed"), ("a,b", "failed"), ("file/a", "failed")],
)
def test_folders_that_the_lab_can_use(tmp_path, name, status):
    (tmp_path / "file").touch()
    assert preflight.check_disk("disk", "LAB_HOME", tmp_path / name, 1).status == status


@pytest.mark.parametrize(("total_gib", "status"), [(8, "passed"), (4, "failed")])
def test_a_mac_counts_the_memory_that_it_can_compress(monkeypatch, tmp_path, total_gib, status):
    memory = SimpleNamespace(total=total_gib << 30, available=900 << 20, wired=2 << 30)
    monkeypatch.setattr(preflight, "psutil", SimpleNamespace(virtual_memory=lambda: memory))
    monkeypatch.setattr(preflight, "sys", SimpleNamespace(platform="darwin"))
    assert preflight.check_memory(3500, preflight.available_memory_mib(tmp_path)).status == status


@pytest.mark.parametrize(("value", "code"), [("1", 0), ("0", 3), ("", 3)])
def test_the_memory_check_can_be_overridden(machine, monkeypatch, value, code):
    monkeypatch.setattr(preflight, "available_memory_mib", lambda: 12)
    monkeypatch.setenv("LAB_SKIP_MEMORY_CHECK", value)
    result = machine.lab("doctor")
    assert (result.code, "LAB_SKIP_MEMORY_CHECK" in result.text) == (code, True)


def test_a_drive_without_permissions_is_named_before_a_database_fails_on_it(machine, monkeypatch, tmp_path):
    def open_to_all(*arguments):
        (folder := tmp_path / "probe").mkdir()
        folder.chmod(0o777)
        return str(folder)

    monkeypatch.setattr(preflight.os, "getuid", lambda: 1000)
    assert "keeps no permissions" not in machine.lab("doctor", "--lineage", "marquez").text
    monkeypatch.setattr(tempfile, "mkdtemp", open_to_all)
    result = machine.lab("doctor", "--lineage", "marquez")
    assert (result.code, "keeps no permissions" in result.text) == (3, True)
    assert "keeps no permissions" not in machine.lab("doctor", "--lineage", "journal").text
