"""The product itself: GET, PUT and DELETE of /NAME, kept as files in the working folder."""

import sys
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path


class Handler(SimpleHTTPRequestHandler):
    def do_PUT(self) -> None:
        Path(self.translate_path(self.path)).write_bytes(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_error(204)

    def do_DELETE(self) -> None:
        Path(self.translate_path(self.path)).unlink(missing_ok=True)
        self.send_error(204)


if __name__ == "__main__":
    HTTPServer((sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
