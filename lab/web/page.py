"""Serve the live page. What draws it is imported at the first request, so the journal starts quickly."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from lab.journal.compaction import Compactor
from lab.journal.store import Store

if TYPE_CHECKING:
    from lab.web.live_model import LiveModel

_UPDATES_PATH = "internal/page"


def page_routes(
    store: Store,
    compactor: Compactor,
    relay_error: Callable[[], str | None],
    contract: Path | None,
    proof: Path | None,
) -> list[Route]:
    @cache
    def live() -> "LiveModel":
        from lab.web.live_model import LiveModel

        return LiveModel(store, contract, proof)

    def current() -> str:
        compactor.await_backlog()
        return live().now(relay_error())

    def page(request: Request) -> Response:
        from lab.report.page import page_around

        return HTMLResponse(page_around(current(), _UPDATES_PATH), headers={"cache-control": "no-store"})

    def updates(request: Request) -> Response:
        model = current().encode()
        # By content, since a count of events would start again when the lab is reset.
        headers = {"etag": f'"{hashlib.sha256(model).hexdigest()}"', "cache-control": "no-store"}
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(model, media_type="application/json", headers=headers)

    return [Route("/", page), Route(f"/{_UPDATES_PATH}", updates)]
