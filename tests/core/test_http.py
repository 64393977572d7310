import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lab.core.errors import ServiceError
from lab.core.http import RefusedError, UnreachableError, request, send

ANSWERS = {
    "/empty": (204, ""),
    "/missing": (404, '{"message": "no such thing"}'),
    "/message": (409, '{"message": "rebalancing"}'),
    "/errors": (500, json.dumps({"errors": ["Boom\n\tat a.B.c(B.java:1)\nCaused by: no slots"]})),
    "/plain": (503, "try later"),
    "/moved": (302, ""),
    "/page": (200, "<html>"),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
        status, text = ANSWERS.get(self.path, (200, sent))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture(scope="module")
def url():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def deaf_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def test_json_goes_there_and_back_past_any_proxy(url, deaf_url, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, deaf_url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert request("Echo", "POST", f"{url}/echo", {"name": "заказ"}) == {"name": "заказ"}


@pytest.mark.parametrize("path", ["/empty", "/missing"])
def test_an_empty_or_missing_answer_is_none(url, path):
    assert request("Echo", "POST", url + path) is None


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/message", "rebalancing"),
        ("/errors", "Boom\nCaused by: no slots"),
        ("/plain", "try later"),
        ("/moved", ""),
    ],
)
def test_a_refusal_has_the_status_and_the_servers_words(url, path, said):
    with pytest.raises(RefusedError) as refused:
        request("Echo", "POST", url + path)
    assert refused.value.status == ANSWERS[path][0] == send("Echo", "POST", url + path).status_code
    assert refused.value.cause == f"Echo answered {ANSWERS[path][0]}: {said}"


def test_an_answer_that_is_no_json_is_an_error(url):
    with pytest.raises(ServiceError, match="Echo did not answer in JSON: <html>"):
        request("Echo", "POST", f"{url}/page")


def test_no_answer_names_the_server(deaf_url):
    with pytest.raises(UnreachableError, match="Echo does not answer"):
        request("Echo", "GET", deaf_url)
