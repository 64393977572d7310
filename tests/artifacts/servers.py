"""A repository on loopback, and the small packages that tests put into it."""

import base64
import hashlib
import io
import json
import re
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_PLACEHOLDER = "/opt/placeholder-for-the-prefix"


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Server(ThreadingHTTPServer):
    """Serves `files`, also when asked as a proxy. `faults` are used up first, one for each request.

    A fault is a status, a status with its Retry-After, other content, "cut" (half of what was asked for),
    or an event to wait for after that half.
    """

    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests, self.headers = {}, {}, [], []
        self.authorization, self.serves_ranges, self.pauses = None, True, []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients are killed and refused on purpose."""

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, urlsplit(self.path).path.lstrip("/")
        server.requests.append(path)
        server.headers.append(self.headers)
        content = server.files.get(path)
        fault = server.faults[path].pop(0) if server.faults.get(path) else None
        if server.authorization not in (None, self.headers["Authorization"]):
            return self.send_error(401)
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            self.send_header("Retry-After", fault[1])
            return self.end_headers()
        if isinstance(fault, int) or content is None:
            return self.send_error(fault or 404)
        content = fault if isinstance(fault, bytes) else content
        asked = server.serves_ranges and re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        if asked and int(asked[1]) >= len(content):
            return self.send_error(416)
        self.send_response(206 if asked else 200)
        if asked:
            self.send_header("Content-Range", f"bytes {asked[1]}-{len(content) - 1}/{len(content)}")
            content = content[int(asked[1]) :]
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Type", "text/html" if path.endswith("/") else "application/octet-stream")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2])
            if isinstance(fault, threading.Event):
                fault.wait(30)
            if fault != "cut":
                self.wfile.write(content[len(content) // 2 :])

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return stream.getvalue()


def tarred(files, mode="w"):
    """A value is a file's content, or a member to be added as it is."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, content in files.items():
            if isinstance(content, tarfile.TarInfo):
                archive.addfile(content)
            else:
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(content), 0o755
                archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def publish_program(server, name, subdir):
    """A conda package that writes its prefix into `prefix.txt`, and whose bin/python is this Python."""
    files = {
        "prefix.txt": _PLACEHOLDER.encode(),
        "bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'.encode(),
    }
    paths = [
        {"_path": path, "path_type": "hardlink", "sha256": sha256(content), "size_in_bytes": len(content)}
        for path, content in files.items()
    ]
    paths[0] |= {"file_mode": "text", "prefix_placeholder": _PLACEHOLDER}
    index = {"name": name, "version": "1.0", "build": "0", "build_number": 0, "depends": [], "subdir": subdir}
    files["info/index.json"] = json.dumps(index).encode()
    files["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1}).encode()
    package, file = tarred(files, "w:bz2"), f"{name}-1.0-0.tar.bz2"
    server.files[f"conda-forge/{subdir}/{file}"] = package
    for folder, listed in ((subdir, {file: index | {"sha256": sha256(package)}}), ("noarch", {})):
        listing = {"info": {"subdir": folder}, "packages": listed}
        server.files[f"conda-forge/{folder}/repodata.json"] = json.dumps(listing).encode()
    return {f"{subdir}/{file}": sha256(package)}


def publish_wheel(server, name="tiny", code="ANSWER = 42\n"):
    """Returns the text of a lock for it."""
    about, file = f"{name}-1.dist-info", f"{name}-1-py3-none-any.whl"
    files = {
        f"{name}.py": code,
        f"{name}-1.data/scripts/{name}-tool": "#!/bin/sh\n",
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    wheel = zipped(
        files | {f"{about}/RECORD": "".join(f"{each},,\n" for each in [*files, f"{about}/RECORD"])}
    )
    server.files[f"simple/{name}/{file}"] = wheel
    server.files[f"simple/{name}/"] = f'<a href="{file}">{file}</a>'.encode()
    return f"{name}==1 --hash=sha256:{sha256(wheel)}\n"
