"""A journal in this process, one in a process of its own, and a forward target that tests can break."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lab.core.waiting import NotYet, wait_for
from lab.journal.client import JournalClient
from lab.web.server import Server, Settings


@contextmanager
def journal_at(store, **settings):
    server = Server(Settings(store, **settings))
    with server.in_background():
        yield JournalClient(server.url)


@contextmanager
def journal_process(store, *options, **popen):
    command = [sys.executable, "-m", "lab.web", "--port", "0", "--store", str(store), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            yield process, JournalClient(process.stdout.readline().split()[-1])
        finally:
            process.kill()


def until(what, condition, timeout_s=60):
    def attempt():
        if not (result := condition()):
            raise NotYet
        return result

    return wait_for(what, attempt, timeout_s=timeout_s, interval_s=0.02)


def drained(journal):
    until("the relay to catch up", lambda: journal.status().pending == 0)
    return journal.status()


@contextmanager
def http_server(answer):
    """Serve `answer(method, path, headers, body)`, which gives a status and a JSON document."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, document = answer(self.command, self.path, self.headers, body)
            if status is None:
                return
            content = b"" if document is None else json.dumps(document).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = handle_any

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
