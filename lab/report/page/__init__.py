"""The graph page is one HTML file that holds its data, its scripts and its layout library."""

import base64
import hashlib
import html
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2

from lab.lineage.contracts.contract import Contract
from lab.lineage.model.events import Event
from lab.lineage.model.sources import Lineage
from lab.report.page.model import page_model
from lab.report.page.raw_events import RawEvents

_ASSETS = Path(__file__).parents[1] / "assets"
# Joined in this order into one module, since a file that is opened from disk may import nothing.
_SCRIPTS = ("dom.js", "model.js", "scene.js", "drawing.js", "camera.js", "panel.js", "main.js")


def page_html(
    lineage: Lineage,
    contract: Contract | None = None,
    *,
    events: Iterable[Event] | RawEvents = (),
    proof: Path | None = None,
) -> str:
    """`events` are shown raw, and tell each job's engine. `proof` is where `lab prove` keeps its result."""
    if not isinstance(events, RawEvents):
        stream, events = events, RawEvents()
        for event in stream:
            events.add(event)
    return page_around(page_model(lineage, contract, events, proof))


def page_frame(page: str, height_px: int = 640) -> str:
    """Wrap the page as an element of another, such as a notebook, whose content it cannot reach."""
    return (
        f'<iframe title="Lineage graph" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
        f'style="width: 100%; height: {height_px}px; border: 0"></iframe>'
    )


def page_around(model: str, updates_url: str = "") -> str:
    """With `updates_url` the page polls that address for a newer model."""
    library, script = _asset("elkjs/elk.bundled.js"), "\n".join(map(_asset, _SCRIPTS))
    policy = (
        f"default-src 'none'; script-src {_source_hash(library)} {_source_hash(script)}; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    return _template().render(
        policy=policy + "; connect-src 'self'" * bool(updates_url),
        style=_asset("page.css"),
        library=library,
        script=script,
        model=model,
        updates_url=updates_url,
    )


@cache
def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(_asset("page.html"))


def _source_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
