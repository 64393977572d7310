"""Settle which Marquez a lab uses: a download, the user's jar, an outside one, or none."""

import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from lab.artifacts.cache import Cache
from lab.artifacts.downloads import NotServedError
from lab.artifacts.fetching import Fetcher
from lab.artifacts.pins import pins
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle.home import LineageMode, State
from lab.runtimes.compose import engine

_HOW_TO_SUPPLY = "To use Marquez, set LAB_MARQUEZ_JAR to a runnable jar, or LAB_MARQUEZ_URL to a running one."


def preferred_lineage(asked: str) -> LineageMode:
    return "journal" if asked == "journal" else "marquez"


def with_backend_settings(state: State, settings: Settings, lab: Lab) -> State:
    """Put the Marquez settings into the state, so that a command in another shell means the same Marquez."""
    if state.lineage == "journal":
        return state
    named = lab.outside_services().get("marquez")
    url = settings.backend_url or (named.url.rstrip("/") if named else state.backend_url)
    if url and "@" in urlsplit(url).netloc:
        raise InputError(
            "Marquez's URL holds a user or password, which would end up in the lab's files.",
            "Take it out, and set OPENLINEAGE_API_KEY instead.",
        )
    if url and "marquez" in state.urls:
        raise InputError(
            f"The lab in {settings.home} keeps its lineage in a Marquez of its own, not in {url}.",
            "Unset LAB_MARQUEZ_URL or services.marquez; or delete the lab with `lab down --purge`.",
        )
    jar = str(settings.backend_jar) if settings.backend_jar else state.backend_jar
    if jar and not url and not zipfile.is_zipfile(jar):
        raise InputError(
            f"LAB_MARQUEZ_JAR is {jar}, which is no jar.", "Give the path of Marquez's runnable jar."
        )
    ui_url = settings.backend_ui_url or (getattr(named, "ui_url", state.backend_ui_url))
    return msgspec.structs.replace(
        state, backend_jar=None if url else jar, backend_url=url, backend_ui_url=ui_url
    )


def settle_backend_ui(state: State) -> State:
    """A lab that an earlier release gave a container for the UI keeps it, while its image is here."""
    kept = state.backend_ui and engine.has_image(pins().images["marquez-web"])
    return msgspec.structs.replace(state, backend_ui=kept)


def _answer_file(settings: Settings) -> Path:
    cache = Cache(settings.cache, pinned_recipes(), host_platform())
    return cache.folder("answers") / f"{cache.path('marquez').name}.not-served"


def is_known_unserved(settings: Settings) -> bool:
    """Tell whether the Maven repository, when last asked, had no Marquez."""
    return _answer_file(settings).exists()


def settle_lineage(
    settings: Settings, state: State, progress: Progress, *, may_fall_back: bool, ask_again: bool = False
) -> State:
    """Fetch Marquez, or take the journal if, and only if, the Maven repository says that it has no jar."""
    if state.lineage == "journal" or state.backend_jar or state.backend_url:
        return state
    cache = Cache(settings.cache, pinned_recipes(), host_platform())
    answer = _answer_file(settings)
    if cache.has("marquez"):
        return state
    if ask_again or not may_fall_back or not answer.exists():
        try:
            Fetcher(cache, progress).ensure("marquez")
        except NotServedError as refusal:
            write_atomically(answer, refusal.cause)
            if not may_fall_back:
                raise ServiceError(refusal.cause, f"{_HOW_TO_SUPPLY} Or use --lineage journal.") from None
        else:
            answer.unlink(missing_ok=True)
            return state
    progress.warn(
        f"Your Maven repository does not serve {pins().jars['marquez'].unlocked[0]}, "
        f"so lineage is checked in the journal and not in Marquez. {_HOW_TO_SUPPLY}"
    )
    return msgspec.structs.replace(state, lineage="journal")


def as_known_offline(settings: Settings, state: State) -> State:
    """Return what `--lineage auto` would make of a new lab, going by the Maven repository's last answer."""
    downloads = not (state.backend_jar or state.backend_url)
    cached = Cache(settings.cache, pinned_recipes(), host_platform()).has("marquez")
    if downloads and not cached and is_known_unserved(settings):
        return msgspec.structs.replace(state, lineage="journal")
    return state
