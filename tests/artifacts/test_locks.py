"""The lock files agree with what they were made from. `make lock` mends a failure here."""

import re
import tomllib
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from rattler import Version, VersionSpec

from lab.artifacts.pins import LOCKS, locked, pins, requirements_lock
from lab.resources import CONNECTORS, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = [each for extra in PROJECT["optional-dependencies"].values() for each in extra]
REQUIREMENTS = {"lab": PROJECT["dependencies"], "test": PROJECT["dependencies"] + EXTRAS, **pins().packages}


def versions(lock):
    return set(re.findall(r"^([\w.-]+)==(\S+)", requirements_lock(lock).read_text(), re.M))


@pytest.mark.parametrize("lock", sorted(LOCKS.iterdir()), ids=lambda path: path.name)
def test_a_lock_names_no_host(lock):
    assert not re.search(r"://|index-url|find-links", lock.read_text())


@pytest.mark.parametrize("name", pins().programs)
def test_programs(name):
    package, wanted = pins().programs[name].spec.split()
    files = locked("conda-linux-64")[name]
    (version,) = re.findall(rf"/{package}-(\d[^-]*)-", " ".join(files))
    assert VersionSpec(wanted).matches(Version(version))
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in files.values())


@pytest.mark.parametrize("name", REQUIREMENTS)
def test_python_packages(name):
    unmet = [
        str(wanted)
        for wanted in map(Requirement, REQUIREMENTS[name])
        if not any(
            each == canonicalize_name(wanted.name) and at in wanted.specifier for each, at in versions(name)
        )
    ]
    assert unmet == []
    assert all(
        "--hash=sha256:" in line
        for line in requirements_lock(name).read_text().replace("\\\n", "").splitlines()
    )


def test_the_tests_and_the_journal_run_on_the_labs_versions():
    assert versions("journal") <= versions("lab") <= versions("test")


def declared_by(module):
    parent = ElementTree.parse(CONNECTORS / "pom.xml")
    properties = {each.tag.rpartition("}")[2]: each.text for each in parent.find("{*}properties")}
    for dependency in ElementTree.parse(CONNECTORS / module / "pom.xml").findall("{*}dependencies/{*}*"):
        if dependency.findtext("{*}scope", "compile") in ("compile", "runtime"):
            coordinate = ":".join(
                dependency.findtext(f"{{*}}{tag}") for tag in ("groupId", "artifactId", "version")
            )
            yield re.sub(r"\$\{(.+?)\}", lambda match: properties[match[1]], coordinate)


@pytest.mark.parametrize("name", [name for name, pin in pins().jars.items() if not pin.unlocked])
def test_jars(name):
    pin, jars = pins().jars[name], locked("maven")[name]
    wanted = set(declared_by(pin.module) if pin.module else pin.with_dependencies or pin.alone)
    assert wanted
    assert wanted == jars.keys() if pin.alone else wanted <= jars.keys()
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in jars.values())
