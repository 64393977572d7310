"""A coordinate brings its dependencies through Maven's real resolver, from a repository on loopback."""

import hashlib

import pytest

from lab.artifacts import fetching
from lab.artifacts.cache import Cache
from lab.artifacts.inputs import needs_network
from lab.artifacts.maven import repository_path
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes, user_jars
from lab.core.errors import ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from tests.artifacts.machine import JAR
from tests.artifacts.servers import Server

pytestmark = pytest.mark.engines


@pytest.fixture(scope="module")
def tools():
    cache = Cache(read_settings().cache, pinned_recipes(), host_platform())
    fetching.fetch(cache, ["jdk", "maven"], Progress())
    return cache


@pytest.fixture
def fetch(tools, server, tmp_path, monkeypatch):
    monkeypatch.setattr(fetching.Fetcher, "_host_tool", lambda self, name: tools.path(name))

    def fetch(*entries):
        cache = Cache(tmp_path / "a cache", {"jars": user_jars(entries)}, host_platform())
        assert needs_network(cache, "jars")
        fetching.fetch(cache, ["jars"], Progress())
        return sorted(each.stem for each in cache.path("jars").rglob("*.jar"))

    return fetch


def serve(server, path, content):
    server.files[f"maven/{path}"] = content
    server.files[f"maven/{path}.sha1"] = hashlib.sha1(content).hexdigest().encode()


def publish(server, name, version, *dependencies, more=""):
    listed = "".join(
        f"<dependency><groupId>org</groupId><artifactId>{each}</artifactId>{rest}</dependency>"
        for each, rest in dependencies
    )
    pom = (
        f"<project><modelVersion>4.0.0</modelVersion><groupId>org</groupId><artifactId>{name}</artifactId>"
        f"<version>{version}</version>{more}<dependencies>{listed}</dependencies></project>"
    )
    serve(server, repository_path(f"org:{name}:{version}@pom"), pom.encode())
    serve(server, repository_path(f"org:{name}:{version}"), JAR)


def test_a_coordinate_brings_what_it_needs_at_run_time(server, fetch):
    publish(server, "parent", 1, more="<packaging>pom</packaging><properties><v>1</v></properties>")
    publish(
        server,
        "app",
        1,
        ("library", "<version>${v}</version>"),
        ("junit", "<version>1</version><scope>test</scope>"),
        ("engine", "<version>1</version><scope>provided</scope>"),
        ("extra", "<version>1</version><optional>true</optional>"),
        more="<parent><groupId>org</groupId><artifactId>parent</artifactId><version>1</version></parent>",
    )
    publish(server, "library", 1, ("driver", "<version>[1,3)</version><scope>runtime</scope>"))
    for version in (1, 2, 3):
        publish(server, "driver", version)
    versions = b"<metadata><version>1</version><version>2</version><version>3</version></metadata>"
    serve(server, "org/driver/maven-metadata.xml", versions)

    assert fetch("org:app:1?transitive=true") == ["app-1", "driver-2", "library-1"]
    server.requests.clear()
    assert fetch("org:app:1?transitive=true", "org:driver:3") == ["app-1", "driver-3", "library-1"]
    assert not [each for each in server.requests if ".pom" in each]


def test_a_repository_that_a_pom_names_is_never_asked(server, fetch):
    other = Server()
    try:
        publish(other, "library", 1)
        named = (
            f"<repositories><repository><id>x</id><url>{other.url}/maven</url></repository></repositories>"
        )
        publish(
            server,
            "app",
            1,
            ("library", "<version>1</version>"),
            more=f"<repositories>{named}</repositories>",
        )
        with pytest.raises(ServiceError, match=r"does not serve org/library/1/library-1\.pom"):
            fetch("org:app:1?transitive=true")
        assert other.requests == []
    finally:
        other.stop()


def test_a_broken_pom_is_not_taken_for_one_without_dependencies(server, fetch):
    publish(server, "app", 1)
    serve(server, "org/app/1/app-1.pom", b"<html>Log in</html>")
    with pytest.raises(ServiceError, match="cannot resolve the dependencies of org:app:1"):
        fetch("org:app:1?transitive=true")
