"""The graph page is one HTML file that holds its data, its scripts and its layout library."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import jinja2

from lab.lineage.contracts.contract import Contract
from lab.lineage.model.events import Event
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.diff import Change
from lab.lineage.questions.walk import Walk
from lab.report.page.model import Warn, diff_model, page_model
from lab.report.page.raw_events import RawEvents

_ASSETS = Path(__file__).parents[1] / "assets"
# Joined in this order into one module, since a file that is opened from disk may import nothing.
_SCRIPTS = (
    *("dom", "model", "paths", "view", "address", "scene", "nodes", "drawing", "camera", "picture", "bar"),
    *("panel/parts", "panel/overview", "panel/proof", "panel/node", "panel/column", "panel/reader"),
    *("panel/panel", "search", "keyboard", "live", "main"),
)


def page_html(
    lineage: Lineage,
    contract: Contract | None = None,
    *,
    events: Iterable[Event] | RawEvents = (),
    proof: Path | None = None,
    walk: Walk | None = None,
    warn: Warn | None = None,
) -> str:
    """`events` are shown raw, and tell each job's engine. `proof` is where `lab prove` keeps its result.

    The page opens with the `walk` lit. `warn` is told of what was left out for size.
    """
    return page_around(page_model(lineage, contract, _raw(events), proof, walk=walk, warn=warn))


def diff_html(
    old: Lineage,
    new: Lineage,
    changes: Sequence[Change],
    warnings: Sequence[str] = (),
    *,
    events: Iterable[Event] | RawEvents = (),
    warn: Warn | None = None,
) -> str:
    """Draw both graphs as one, with the changes marked. `events` are the new side's."""
    return page_around(diff_model(old, new, changes, warnings, _raw(events), warn))


def _raw(events: Iterable[Event] | RawEvents) -> RawEvents:
    if isinstance(events, RawEvents):
        return events
    raw = RawEvents()
    for event in events:
        raw.add(event)
    return raw


def page_frame(page: str, height_px: int = 640) -> str:
    """Wrap the page as an element of another, such as a notebook, whose content it cannot reach."""
    return (
        f'<iframe title="Lineage graph" sandbox="allow-scripts allow-downloads" '
        f'srcdoc="{html.escape(page)}" style="width: 100%; height: {height_px}px; border: 0"></iframe>'
    )


def page_around(model: str, updates_url: str = "") -> str:
    """With `updates_url` the page polls that address for a newer model."""
    library, script = _asset("elkjs/elk.bundled.js"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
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
