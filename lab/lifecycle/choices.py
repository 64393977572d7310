"""Settle a lab's runtime, lineage mode and lab file, from the flags and what its home remembers."""

import uuid
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from lab.artifacts.cache import Cache
from lab.artifacts.downloads import NotServedError
from lab.artifacts.fetching import Fetcher
from lab.artifacts.pins import pins
from lab.artifacts.platforms import host_platform, runs_natively
from lab.artifacts.recipes import pinned_recipes
from lab.definition.lab import Lab, load_lab
from lab.definition.settings import Settings
from lab.errors import InputError, ServiceError
from lab.files import write_atomically
from lab.lifecycle.home import LineageMode, State
from lab.lifecycle.session import DEMO, lab_of
from lab.progress import Progress
from lab.runtimes.runtime import RuntimeName

_LOCAL_LAB_FILE = Path("lab.yaml")
_HOW_TO_SUPPLY = "To use Marquez, set LAB_MARQUEZ_JAR to a runnable jar, or LAB_MARQUEZ_URL to a running one."


@dataclass(frozen=True)
class Wishes:
    """What the flags said."""

    runtime: RuntimeName | Literal["auto"] = "auto"
    lineage: LineageMode | Literal["auto"] = "auto"
    file: Path | None = None
    workers: int | None = None


def choose_lab(wishes: Wishes, remembered: State | None) -> Lab:
    if wishes.file:
        return load_lab(wishes.file.resolve()).drilled(remembered.drill if remembered else None)
    if remembered:
        return lab_of(remembered)
    return load_lab(_LOCAL_LAB_FILE.resolve() if _LOCAL_LAB_FILE.is_file() else DEMO)


def choose_state(settings: Settings, wishes: Wishes, remembered: State | None, lab: Lab) -> State:
    """The remembered state, or a new one. Its lineage is `marquez` until the jar proves not to be had."""
    file = None if lab.path == DEMO else str(lab.path)
    if remembered:
        _refuse_conflicts(settings, wishes, remembered, file)
    state = remembered or State(
        id=uuid.uuid4().hex[:10],
        file=file,
        runtime=choose_runtime(wishes.runtime),
        lineage="journal" if wishes.lineage == "journal" else "marquez",
        workers=wishes.workers or 1,
    )
    if state.lineage == "journal":
        return state
    named = lab.outside_services().marquez
    url = settings.marquez_url or (named.url.rstrip("/") if named else state.marquez_url)
    jar = str(settings.marquez_jar) if settings.marquez_jar else state.marquez_jar
    if jar and not url and not zipfile.is_zipfile(jar):
        raise InputError(
            f"LAB_MARQUEZ_JAR is {jar}, which is no jar.", "Give the path of Marquez's runnable jar."
        )
    ui_url = settings.marquez_ui_url or (named.ui_url if named else state.marquez_ui_url)
    return msgspec.structs.replace(
        state, marquez_jar=None if url else jar, marquez_url=url, marquez_ui_url=ui_url
    )


def choose_runtime(wish: RuntimeName | Literal["auto"]) -> RuntimeName:
    if wish == "compose":
        raise ServiceError("The compose runtime is not available.", "Use --runtime native.")
    if not runs_natively():
        host_platform()
        raise ServiceError("PyFlink has no build for this machine.", "Use --runtime compose.")
    return "native"


def _refuse_conflicts(settings: Settings, wishes: Wishes, state: State, file: str | None) -> None:
    demo = "the demo"
    for flag, wished, kept in (
        ("--runtime", wishes.runtime, state.runtime),
        ("--lineage", wishes.lineage, state.lineage),
        ("--workers", wishes.workers, state.workers),
        ("--file", file or demo, state.file or demo),
    ):
        if wished not in (None, "auto", kept):
            raise InputError(
                f"The lab in {settings.home} was made with {flag} {kept}, not {wished}.",
                "Delete it with `lab down --purge`, or set LAB_HOME to start another beside it.",
            )


def _answer_file(settings: Settings) -> Path:
    cache = Cache(settings.cache, pinned_recipes(), host_platform())
    return cache.folder("answers") / f"{cache.path('marquez').name}.not-served"


def is_known_unserved(settings: Settings) -> bool:
    """Whether the Maven repository, when last asked, had no Marquez."""
    return _answer_file(settings).exists()


def settle_lineage(
    settings: Settings, state: State, progress: Progress, *, may_fall_back: bool, ask_again: bool = False
) -> State:
    """Fetch Marquez, or take the journal if, and only if, the Maven repository says that it has no jar."""
    if state.lineage == "journal" or state.marquez_jar or state.marquez_url:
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
