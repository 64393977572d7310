"""When the lab takes the journal in place of Marquez, and when it must not."""

import pytest

from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle.backend import is_known_unserved, settle_lineage
from lab.lifecycle.home import State
from tests.artifacts.machine import JAR, MARQUEZ, write_maven_settings


def settled():
    state = State(id="0", file=None, runtime="native", lineage="marquez")
    return settle_lineage(read_settings(), state, Progress(), may_fall_back=True).lineage


@pytest.mark.parametrize("algorithm", ["sha1", "sha256", "sha512"])
def test_the_jar_is_checked_against_the_repositorys_checksum_and_kept(machine, algorithm):
    machine.publish_marquez(algorithm)
    machine.server.faults[MARQUEZ] = [b"corrupt"]
    assert settled() == "marquez"
    machine.server.stop()
    (jar,) = machine.cache.path("marquez").rglob("*.jar")
    jar.unlink()
    assert settled() == "marquez"
    assert jar.read_bytes() == JAR


@pytest.mark.parametrize("form", [b"%s  marquez.jar\n", b"SHA1(marquez.jar)= %s\r\n"])
def test_checksums_as_tools_write_them(machine, form):
    machine.publish_marquez()
    machine.server.files[f"{MARQUEZ}.sha1"] = form % machine.server.files[f"{MARQUEZ}.sha1"].upper()
    assert settled() == "marquez"


def test_not_served_is_remembered_offline(machine):
    assert settled() == "journal"
    machine.server.stop()
    assert settled() == "journal"


@pytest.mark.parametrize(
    ("suffix", "fault", "cause"),
    [
        *(
            (suffix, status, f"HTTP {status}")
            for suffix in ("", ".sha512")
            for status in (401, 403, 500, 503)
        ),
        ("", b"another jar", "corrupt"),
        (".sha1", b"0" * 40, "corrupt"),
        (".sha1", b"<html>Log in</html>", "holds no checksum"),
        (".sha1", 404, "no checksum is"),
    ],
)
def test_no_other_answer_is_a_reason_to_fall_back(machine, suffix, fault, cause):
    machine.publish_marquez()
    machine.server.faults[MARQUEZ + suffix] = [fault] * 20
    with pytest.raises(ServiceError, match=cause):
        settled()
    assert not is_known_unserved(read_settings())
    machine.server.faults.clear()
    assert settled() == "marquez"


def test_nor_is_a_network_error(machine):
    machine.server.stop()
    with pytest.raises(ServiceError, match="Could not download"):
        settled()
    assert not is_known_unserved(read_settings())


def test_nor_is_a_conda_mirror_without_the_maven_that_knows_the_default_repository(machine):
    write_maven_settings("")
    machine.server.files.clear()
    with pytest.raises(ServiceError, match=r"does not serve .*maven-1"):
        settled()


def test_fetch_only_warns_and_asks_again(machine):
    first = machine.lab("fetch")
    assert (first.code, "LAB_MARQUEZ_JAR" in first.text) == (0, True)
    assert "lineage in the journal" in machine.offline_check()["detail"]
    assert "marquez, postgres" in machine.offline_check("--lineage", "marquez")["detail"]
    machine.publish_marquez()
    second = machine.lab("fetch")
    assert (second.code, "does not serve" in second.text) == (0, False)
    assert settled() == "marquez"


def test_asking_for_marquez_by_name_exits_3(machine):
    assert settled() == "journal"
    result = machine.lab("fetch", "--lineage", "marquez")
    assert (result.code, "LAB_MARQUEZ_JAR" in result.text) == (3, True)
