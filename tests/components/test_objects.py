import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from lab.components.s3.objects import Objects
from lab.core.endpoints import Endpoint, Endpoints


class OlderStore(BaseHTTPRequestHandler):
    """This store holds one object, and refuses a deletion without the right Content-MD5."""

    def answer(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.answer(
            200, "<ListBucketResult><Contents><Key>a/b</Key><ETag>1</ETag></Contents></ListBucketResult>"
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-MD5"] != base64.b64encode(hashlib.md5(body).digest()).decode():
            return self.answer(400, "<Error><Code>MissingContentMD5</Code></Error>")
        self.server.deletions.append(body)
        return self.answer(200, "<DeleteResult/>")


def test_a_folder_is_emptied_on_a_store_that_wants_content_md5():
    with HTTPServer(("127.0.0.1", 0), OlderStore) as store:
        store.deletions = []
        threading.Thread(target=store.serve_forever, args=(0.005,), daemon=True).start()
        access = {"region": "us-east-1", "access_key": "key", "secret_key": "secret"}
        endpoint = Endpoint(f"http://127.0.0.1:{store.server_port}", access)
        try:
            Objects(Endpoints("lab", {"s3": endpoint})).empty("bucket", "a")
        finally:
            store.shutdown()
    (body,) = store.deletions
    assert b"<Key>a/b</Key>" in body
