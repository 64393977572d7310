"""Marquez's UI is taken from its image, through a registry on loopback."""

import json
import random
import re
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from lab.artifacts import image_folders, registry
from lab.components import BACKEND
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from tests.artifacts.servers import Server, _Handler, basic, sha256, tarred

IMAGE = "v2/marquezproject/marquez-web"
TAG = f"{IMAGE}/manifests/0.50.0"
DIST = "usr/src/app/dist"
FILES = {"index.html": b"<html>", "fonts/a b.woff": b"font"}
BUILD = {f"{DIST}/{name}": content for name, content in FILES.items()}


def put(server, kind, content):
    server.files[f"{IMAGE}/{kind}/sha256:{sha256(content)}"] = content
    return {"digest": f"sha256:{sha256(content)}", "size": len(content)}


def publish(server, build=BUILD, *, indexed=False):
    """Returns the paths of the layers, which are in the order of the published image's."""
    contents = [{"usr/bin/node": b"large"}, build, {"usr/src/app/entrypoint.sh": b"node"}]
    layers = [
        put(server, "blobs", each if isinstance(each, bytes) else tarred(each, "w:gz")) for each in contents
    ]
    manifest = json.dumps({"schemaVersion": 2, "layers": layers}).encode()
    if indexed:
        attestation = put(server, "manifests", b"{}") | {"platform": {"os": "unknown"}}
        image = put(server, "manifests", manifest) | {"platform": {"os": "linux", "architecture": "amd64"}}
        manifest = json.dumps({"manifests": [attestation, image]}).encode()
    server.files[TAG] = manifest
    return [f"{IMAGE}/blobs/{each['digest']}" for each in layers]


def fetched():
    with zipfile.ZipFile(BACKEND.ui_files(read_settings(), Progress())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def refusal():
    with pytest.raises(ServiceError) as raised:
        fetched()
    assert BACKEND.cached_ui(read_settings()) is None
    assert "LAB_MARQUEZ_UI_DIR" in raised.value.remedy
    return raised.value.cause


def special(name, kind, target=""):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member


@pytest.mark.parametrize("indexed", [False, True])
def test_only_the_folder_is_kept_and_the_layers_below_it_are_not_asked_for(server, indexed):
    tools, *_ = publish(server, BUILD | {"usr/src/app/package.json": b"{}"}, indexed=indexed)
    assert fetched() == FILES
    assert tools not in server.requests
    assert "application/vnd.oci.image.index.v1+json" in server.headers[0]["Accept"]
    kept = [each for each in read_settings().cache.rglob("*") if each.is_file() and each.suffix != ".lock"]
    assert kept == [BACKEND.cached_ui(read_settings())]


def test_the_registry_is_asked_again_only_for_a_damaged_download(server):
    publish(server)
    fetched()
    server.requests.clear()
    assert (fetched(), server.requests) == (FILES, [])
    archive = BACKEND.cached_ui(read_settings())
    archive.write_bytes(archive.read_bytes()[:-30])
    assert fetched() == FILES


def test_what_could_lead_out_of_the_folder_is_left_out(server, tmp_path):
    outside = tmp_path / "outside"
    members = [
        special(f"{DIST}/link", tarfile.SYMTYPE, str(tmp_path)),
        special(f"{DIST}/hard", tarfile.LNKTYPE, "usr/src/app/secret"),
        special(f"{DIST}/pipe", tarfile.FIFOTYPE),
    ]
    names = [f"{DIST}/../secret", f"{DIST}/{outside}", f"{DIST}/..\\up", f"{DIST}-old/a", str(outside)]
    publish(server, BUILD | dict.fromkeys(names, b"x") | {each.name: each for each in members})
    assert fetched() == FILES
    assert not outside.exists()


def test_a_layer_that_does_not_match_its_digest_is_refused(server):
    server.files[publish(server)[1]] = tarred({f"{DIST}/index.html": b"another"}, "w:gz")
    assert "arrived corrupt" in refusal()


def test_a_manifest_that_does_not_match_its_digest_is_refused(server):
    publish(server, indexed=True)
    server.files |= {path: b'{"layers": []}' for path in server.files if "manifests/sha256" in path}
    assert "manifest arrived corrupt" in refusal()


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (None, "does not serve marquezproject/marquez-web:0.50.0"),
        (b"<html>Sign in</html>", "no manifest"),
        (b'{"layers": [{"digest": "sha256:../../x", "size": 1}]}', "no manifest"),
        (b'{"schemaVersion": 1, "fsLayers": []}', "no layers"),
        (b" " * (5 << 20), "larger than 4 MiB"),
    ],
    ids=["absent", "login page", "path as digest", "old schema", "huge"],
)
def test_an_answer_that_is_no_manifest_is_named(server, manifest, cause):
    server.files[TAG] = manifest
    assert cause in refusal()


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        ({"usr/src/app/other/index.html": b""}, "has no /usr/src/app/dist/index.html"),
        (b"\x28\xb5\x2f\xfd zstd", "no tar file"),
        (tarred(BUILD | {"more": random.Random(1).randbytes(9000)}, "w:gz")[:-4000], "no tar file"),
        (BUILD | {f"{DIST}/zeros": bytes(2 << 20)}, "holds more than 1 MiB"),
    ],
    ids=["elsewhere", "zstd", "cut", "huge"],
)
def test_a_layer_that_is_of_no_use_is_named(server, monkeypatch, layer, cause):
    monkeypatch.setattr(image_folders, "_MOST_BYTES", 1 << 20)
    publish(server, layer)
    assert cause in refusal()


class Guarded(_Handler):
    """Wants a token, as Docker Hub does, and leaves the layers to another server."""

    def do_GET(self):
        server, given = self.server, self.headers["Authorization"]
        if self.path.startswith("/token"):
            server.asked.append((parse_qs(urlsplit(self.path).query), given))
            super().do_GET()
        elif given != server.wanted:
            self.answer(401, "WWW-Authenticate", server.challenge)
        elif "/blobs/" in self.path:
            self.answer(307, "Location", server.store.url + self.path)
        else:
            super().do_GET()

    def answer(self, status, *header):
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()


@pytest.fixture
def guarded(server):
    server.RequestHandlerClass, server.asked, server.store = Guarded, [], Server()
    server.wanted, server.files["token"] = "Bearer abc", b'{"token": "abc"}'
    server.challenge = f'Bearer realm="{server.url}/token",service="own",scope="repository:a/b:pull,list"'
    server.store.files = server.files
    publish(server)
    yield server
    server.store.stop()


@pytest.mark.parametrize("login", ["", "me:p%40ss@"])
def test_a_token_is_fetched_once_and_does_not_follow_a_redirect(guarded, monkeypatch, login):
    monkeypatch.setenv("LAB_REGISTRY_MIRROR", guarded.url.replace("//", f"//{login}"))
    assert fetched() == FILES
    query = {"service": ["own"], "scope": ["repository:a/b:pull,list"]}
    assert guarded.asked == [(query, basic("me", "p@ss") if login else None)]
    assert [each["Authorization"] for each in guarded.store.headers] == [None, None]


def test_a_password_is_given_when_asked_for_and_never_shown(guarded, monkeypatch):
    guarded.wanted, guarded.challenge = basic("me", "right"), 'Basic realm="own"'
    monkeypatch.setenv("LAB_REGISTRY_MIRROR", guarded.url.replace("//", "//me:hush@"))
    cause = refusal()
    assert "other credentials" in cause
    assert "hush" not in cause + repr(read_settings())
    monkeypatch.setenv("LAB_REGISTRY_MIRROR", guarded.url.replace("//", "//me:right@"))
    assert fetched() == FILES


def test_a_token_service_that_fails_is_named(guarded):
    guarded.files["token"] = b"<html>"
    assert "gave no token" in refusal()
    guarded.challenge = "Bearer realm="
    assert "names no token service" in refusal()


def test_the_users_proxy_is_used(server, monkeypatch):
    empty = Server()
    monkeypatch.setenv("LAB_REGISTRY_MIRROR", empty.url)
    monkeypatch.setenv("HTTP_PROXY", server.url)
    publish(server)
    assert (fetched(), empty.requests) == (FILES, [])
    empty.stop()


@pytest.mark.parametrize(
    ("mirror", "url"),
    [
        ("mirror.invalid:5000/", "https://mirror.invalid:5000/v2"),
        ("https://me:x@mirror.invalid/api/docker/hub", "https://mirror.invalid/api/docker/hub/v2"),
        ("https://mirror.invalid/v2/hub", "https://mirror.invalid/v2/hub"),
    ],
)
def test_the_ways_to_spell_a_mirror(mirror, url):
    assert registry.user_registry(mirror).url == url


def test_dockers_own_mirror_is_the_default(server, monkeypatch):
    settings = Path.home() / ".docker" / "daemon.json"
    settings.parent.mkdir()
    settings.write_text(f'\ufeff{{"debug": true,\r\n"registry-mirrors": ["{server.url}/"]}}')
    assert registry.user_registry(None).url == f"{server.url}/v2"
    settings.write_text('{"registry-mirrors": [')
    with pytest.raises(InputError, match=r"daemon\.json"):
        registry.user_registry(None)
    settings.write_text("{}")
    monkeypatch.setattr(registry, "_SYSTEM_DAEMON_FILE", settings)
    # Only the address is made: nothing is asked of it.
    assert re.fullmatch(r"https://[\w.-]+/v2", registry.user_registry(None).url)


def test_a_folder_replaces_the_download(server, monkeypatch, tmp_path):
    monkeypatch.setenv("LAB_MARQUEZ_UI_DIR", str(tmp_path))
    with pytest.raises(InputError, match=r"holds no index\.html"):
        BACKEND.ui_files(read_settings(), Progress())
    (tmp_path / "index.html").touch()
    assert (BACKEND.ui_files(read_settings(), Progress()), server.requests) == (tmp_path, [])


def test_only_the_flag_fetches_it_and_an_export_carries_it(machine):
    publish(machine.server)
    assert machine.lab("fetch", "--export", "without.tar").code == 0
    assert not [path for path in machine.server.requests if path.startswith("v2")]
    assert machine.lab("fetch", "--marquez-ui").code == 0
    assert machine.lab("fetch", "--export", "with.tar").code == 0
    machine.become_another()
    assert "holds no UI" in machine.lab("fetch", "--import", "without.tar", "--marquez-ui").text
    assert machine.lab("fetch", "--import", "with.tar", "--marquez-ui").code == 0
    assert fetched() == FILES
