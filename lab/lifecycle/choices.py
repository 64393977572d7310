"""Settle a lab's runtime, lineage mode and lab file, from the flags and what its home remembers."""

import uuid
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import msgspec

from lab.artifacts.cache import Cache
from lab.artifacts.downloads import NotServedError
from lab.artifacts.fetching import Fetcher
from lab.artifacts.pins import pins
from lab.artifacts.platforms import host_platform, is_x86_64, runs_natively
from lab.artifacts.recipes import pinned_recipes
from lab.core.errors import InputError, ServiceError
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle.home import LineageMode, State
from lab.lifecycle.session import DEMO, lab_of, load_lab, stack_of
from lab.runtimes.compose import engine
from lab.runtimes.runtime import RuntimeName
from lab.runtimes.stack import Stack

_LOCAL_LAB_FILE = Path("lab.yaml")
_ENGINE_OWN_MIB = 400
_HOW_TO_SUPPLY = "To use Marquez, set LAB_MARQUEZ_JAR to a runnable jar, or LAB_MARQUEZ_URL to a running one."


@dataclass(frozen=True)
class StartOptions:
    """What the flags of `lab up` and its like ask for."""

    runtime: RuntimeName | Literal["auto"] = "auto"
    lineage: LineageMode | Literal["auto"] = "auto"
    file: Path | None = None
    workers: int | None = None
    force: bool = False
    # How many records the first batch has, where that is known. A new lab's servers are tuned for it.
    records: int = 0


def choose_lab(options: StartOptions, remembered: State | None) -> Lab:
    if options.file:
        return load_lab(options.file.resolve()).drilled(remembered.drill if remembered else None)
    if remembered:
        return lab_of(remembered)
    return load_lab(_LOCAL_LAB_FILE.resolve() if _LOCAL_LAB_FILE.is_file() else DEMO)


def choose_state(settings: Settings, options: StartOptions, remembered: State | None, lab: Lab) -> State:
    """The remembered state, or a new one. Its lineage is `marquez` until the jar proves not to be had."""
    if remembered:
        _refuse_conflicts(settings, options, remembered, _file_of(lab))
    state = with_marquez_settings(remembered or new_state(options, lab, "native"), settings, lab)
    stack = stack_of(lab, settings, state)
    return msgspec.structs.replace(
        state, runtime=_runtime(remembered.runtime if remembered else options.runtime, stack)
    )


def new_state(options: StartOptions, lab: Lab, runtime: RuntimeName) -> State:
    return State(
        id=uuid.uuid4().hex[:10],
        file=_file_of(lab),
        runtime=runtime,
        lineage="journal" if options.lineage == "journal" else "marquez",
        workers=options.workers or 1,
    )


def _file_of(lab: Lab) -> str | None:
    return None if lab.path == DEMO else str(lab.path)


def with_marquez_settings(state: State, settings: Settings, lab: Lab) -> State:
    """The home remembers them, so that a later command in another shell means the same Marquez."""
    if state.lineage == "journal":
        return state
    named = lab.outside_services().get("marquez")
    url = settings.marquez_url or (named.url.rstrip("/") if named else state.marquez_url)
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
    jar = str(settings.marquez_jar) if settings.marquez_jar else state.marquez_jar
    if jar and not url and not zipfile.is_zipfile(jar):
        raise InputError(
            f"LAB_MARQUEZ_JAR is {jar}, which is no jar.", "Give the path of Marquez's runnable jar."
        )
    ui_url = settings.marquez_ui_url or (getattr(named, "ui_url", state.marquez_ui_url))
    return msgspec.structs.replace(
        state, marquez_jar=None if url else jar, marquez_url=url, marquez_ui_url=ui_url
    )


def _runtime(wish: RuntimeName | Literal["auto"], stack: Stack) -> RuntimeName:
    """Fails unless the runtime can run here. Arm hosts take native, since they would emulate the images."""
    host_platform()
    obstacles = [
        f"{each.outside_key} ({obstacle})"
        for each in stack.components
        if each.name in stack.outside and (obstacle := stack.outside[each.name].container_obstacle())
    ]
    needs_engine = stack.services.keys() != {"journal"} or bool(stack.artifacts)
    if wish == "auto" and runs_natively():
        if obstacles or not needs_engine or not is_x86_64():
            return "native"
        try:
            engine.require_engine(stack.memory_usual_mib + _ENGINE_OWN_MIB)
        except ServiceError:
            return "native"
        return "compose"
    if wish == "native":
        if needs_engine and not runs_natively():
            raise ServiceError("PyFlink has no build for Linux on Arm.", "Use --runtime compose.")
        return "native"
    if obstacles:
        raise InputError(
            f"Containers cannot work with these outside servers: {', '.join(obstacles)}.",
            "Use --runtime native.",
        )
    engine.require_engine(stack.memory_usual_mib + _ENGINE_OWN_MIB)
    return "compose"


def settle_marquez_ui(state: State, progress: Progress, *, pull: bool) -> State:
    """The UI comes along if its image is here or, with `pull`, can be had."""
    if state.runtime != "compose" or state.lineage != "marquez" or state.marquez_url:
        return msgspec.structs.replace(state, marquez_ui=False)
    image = pins().images["marquez-web"]
    if pull and not engine.has_image(image):
        progress.say(f"Pulling {image}")
        try:
            engine.docker("pull", "--quiet", "--platform", "linux/amd64", image, timeout_s=900)
        except ServiceError:
            progress.warn(
                f"{image} could not be pulled, so the lab goes on without Marquez's UI. "
                "`lab open graph` shows the graph too; after `docker pull`, `lab up` adds the UI."
            )
    return msgspec.structs.replace(state, marquez_ui=engine.has_image(image))


def _refuse_conflicts(settings: Settings, options: StartOptions, state: State, file: str | None) -> None:
    demo = "the demo"
    for flag, wished, kept in (
        ("--runtime", options.runtime, state.runtime),
        ("--lineage", options.lineage, state.lineage),
        ("--workers", options.workers, state.workers),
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
