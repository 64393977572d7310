"""`lab open marquez` serves the UI's files in front of a Marquez, here a stand-in with nothing in it."""

import json
import shutil
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest

from lab.components.marquez.server import MARQUEZ_WEB
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle.backend_ui import serve_ui, stop_ui
from lab.lifecycle.home import Home, State
from lab.testing import Lab
from tests.artifacts.servers import Server
from tests.artifacts.test_marquez_ui import DIST, publish

INDEX = b"""<link rel="icon" href="img/icon.svg">
<link rel="preconnect" href="https://fonts.invalid">
<link
    href='https://fonts.invalid/css?family=A' rel='stylesheet'
/><LINK HREF=//fonts.invalid/b><script src="./bundle.js"></script>"""
FILES = {"index.html": INDEX, "bundle.js": b"draw()"}


def get(url, **headers):
    return httpx.get(url, headers=headers, trust_env=False)


@pytest.fixture(scope="module")
def marquez():
    server = Server()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def ui(marquez, tmp_path_factory):
    root = tmp_path_factory.mktemp("ui")
    (root / "dist").mkdir()
    for name, content in FILES.items():
        (root / "dist" / name).write_bytes(content)
    (root / "secret.txt").write_text("secret")
    (root / "dist" / "link.txt").symlink_to(root / "secret.txt")
    home = Home(root / "home")
    home.write(State(id="x", file=None, runtime="native", lineage="marquez"))
    settings = replace(read_settings(), home=home.path, backend_ui_folder=root / "dist")
    yield serve_ui(settings, f"{marquez.url}/under", "key", Progress())
    stop_ui(home)


@pytest.mark.parametrize("route", ["/", "/index.html", "/lineage/dataset/s3%3A%2F%2Flake/a%2Fb.csv?depth=2"])
def test_each_route_is_the_index_without_its_web_fonts(ui, route):
    answer = get(ui + route, accept="text/html")
    assert answer.text.split() == [
        "<link",
        'rel="icon"',
        'href="img/icon.svg">',
        "<script",
        'src="./bundle.js"></script>',
    ]
    assert answer.headers["content-security-policy"].startswith("default-src 'self'")


def test_only_the_folders_own_files_are_served(ui):
    script = get(f"{ui}/bundle.js")
    assert (script.text, "javascript" in script.headers["content-type"]) == ("draw()", True)
    for path in ("link.txt", "%2e%2e/secret.txt", "..%2Fsecret.txt", "api/%2e%2e/admin"):
        assert get(f"{ui}/{path}").status_code == 404


def test_the_api_is_passed_on_as_it_was_asked_with_the_key(ui, marquez):
    marquez.files["under/api/v1/namespaces/s3%3A%2F%2Flake/datasets"] = b"[]"
    answer = get(f"{ui}/api/v1/namespaces/s3%3A%2F%2Flake/datasets?limit=1")
    assert (answer.status_code, answer.text) == (200, "[]")
    assert marquez.headers[-1]["Authorization"] == "Bearer key"
    assert get(f"{ui}/api/v2beta/search/jobs").status_code == 404
    assert marquez.requests[-1] == "under/api/v2beta/search/jobs"


@pytest.mark.parametrize("headers", [{"origin": "https://other.invalid"}, {"host": "other.invalid"}])
def test_another_sites_page_does_not_reach_marquez(ui, marquez, headers):
    before = len(marquez.requests)
    assert get(f"{ui}/api/v1/namespaces", **headers).status_code == 403
    assert len(marquez.requests) == before


def test_a_lab_fetches_the_ui_on_first_use_and_ends_it(marquez, tmp_path, monkeypatch):
    for path, key in (("namespaces", "namespaces"), ("jobs", "jobs"), ("events/lineage", "events")):
        marquez.files[f"api/v1/{path}"] = json.dumps({key: [], "totalCount": 0}).encode()
    (tmp_path / "lab.yaml").write_text("version: 1\npipelines: {}\n")
    for name, value in (
        ("CACHE", tmp_path / "cache"),
        ("MARQUEZ_URL", marquez.url),
        ("REGISTRY_MIRROR", marquez.url),
    ):
        monkeypatch.setenv(f"LAB_{name}", str(value))
    monkeypatch.setenv("BROWSER", "true")
    with Lab(tmp_path / "home") as lab:
        assert "lab open marquez" in lab.cli("up", "--file", tmp_path / "lab.yaml").stdout
        assert not [path for path in marquez.requests if path.startswith("v2")]
        state = (lab.home / "state.json").read_bytes()
        assert "does not serve" in lab.cli("open", "marquez", exit_code=3).stderr
        assert (lab.home / "state.json").read_bytes() == state

        publish(marquez, {f"{DIST}/{name}": content for name, content in FILES.items()})
        url = lab.cli("open", "marquez").stdout.strip()
        assert get(f"{url}/bundle.js").text == "draw()"
        assert get(f"{url}/api/v1/jobs").json()["jobs"] == []
        assert lab.cli("open", "marquez").stdout.strip() == url
        lab.cli("logs", "marquez-web")
        lab.cli("down")
        with pytest.raises(httpx.ConnectError):
            get(url)


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_the_images_health_check_needs_only_its_node(marquez):
    site = SimpleNamespace(host=str, port=lambda name: marquez.server_port)
    check = MARQUEZ_WEB.launch(site).health_check
    assert subprocess.run(check).returncode == 1
    marquez.files["healthcheck"] = b"OK"
    assert subprocess.run(check).returncode == 0
