"""Serve the backend's own web UI on loopback, in front of its API, with nothing loaded from elsewhere."""

import mimetypes
import os
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from lab.components import BACKEND
from lab.web.guard import SameSiteOnly
from lab.web.logs import log_to_stderr

_INDEX = "index.html"
# Offline, a browser waits about 15 s for a web font's style sheet before it draws anything.
_OUTSIDE_LINK = re.compile(rb"""<link\b[^>]*\bhref\s*=\s*["']?(https?:)?//[^>]*>""", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    # The same port may serve another build next time.
    "cache-control": "no-cache",
}


def create_app(files: Path, api: httpx.Client) -> Starlette:
    """`files` is a folder or a zip file, and `api` a client whose base URL ends in /api/v1/."""
    readers = _readers(files)

    def page(request: Request) -> Response:
        path = request.path_params["path"]
        if path != _INDEX and path in readers:
            return Response(readers[path](), headers=_HEADERS, media_type=mimetypes.guess_type(path)[0])
        # The UI's routes hold names of datasets, which may end as a file's name does.
        if path in ("", _INDEX) or "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(_OUTSIDE_LINK.sub(b"", readers[_INDEX]()), headers=_HEADERS)
        return PlainTextResponse("There is no such file.", 404)

    async def pass_on(request: Request) -> Response:
        # As it was sent, since a name's slashes are percent-encoded.
        path, query = request.scope["raw_path"], request.scope["query_string"]
        if not path.startswith(b"/api/") or {".", ".."} & set(
            re.split(r"[/\\]", request.path_params["path"])
        ):
            return PlainTextResponse("There is no such route.", 404)
        root = api.base_url.raw_path.removesuffix(b"/api/v1/")
        headers = {
            name: request.headers[name] for name in ("accept", "content-type") if name in request.headers
        }
        try:
            url = api.base_url.copy_with(raw_path=root + path + b"?" * bool(query) + query)
            asked = api.build_request(request.method, url, headers=headers, content=await request.body())
            answer = await run_in_threadpool(api.send, asked)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return PlainTextResponse(f"{BACKEND.title} does not answer: {error}", 502)
        return Response(answer.content, answer.status_code, _HEADERS, answer.headers.get("content-type"))

    return Starlette(
        routes=[
            Route("/api/{path:path}", pass_on, methods=["GET", "POST", "PUT", "DELETE"]),
            Route("/{path:path}", page),
        ],
        middleware=[Middleware(SameSiteOnly, allowed_hosts=())],
    )


def _readers(files: Path) -> dict[str, Callable[[], bytes]]:
    """List the files once, so that no request's path is ever joined to a folder."""
    if files.is_dir():
        inside = (path for path in files.rglob("*") if path.is_file() and not path.is_symlink())
        return {path.relative_to(files).as_posix(): path.read_bytes for path in (*inside, files / _INDEX)}
    archive = zipfile.ZipFile(files)
    return {name: zipfile.Path(archive, name).read_bytes for name in archive.namelist()}


def main(files: str, backend_url: str, port: str) -> None:
    log_to_stderr()
    app = create_app(Path(files), BACKEND.connect(backend_url, os.environ.get("OPENLINEAGE_API_KEY")))
    uvicorn.run(
        app,
        host="127.0.0.1",
        port=int(port),
        loop="asyncio",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
