"""Settle a lab's runtime, lineage mode and lab file, from the flags and what its home remembers."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from lab.artifacts.platforms import host_platform, is_x86_64, runs_natively
from lab.core.errors import InputError, ServiceError
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle.backend import preferred_lineage, with_backend_settings
from lab.lifecycle.home import LineageMode, State
from lab.lifecycle.session import DEMO, lab_of, load_lab, stack_of
from lab.runtimes.compose import engine
from lab.runtimes.runtime import RuntimeName
from lab.runtimes.stack import Stack

_LOCAL_LAB_FILE = Path("lab.yaml")
_ENGINE_OWN_MIB = 400


@dataclass(frozen=True)
class StartOptions:
    """This holds what the flags of `lab up` and its like ask for."""

    runtime: RuntimeName | Literal["auto"] = "auto"
    lineage: LineageMode | Literal["auto"] = "auto"
    file: Path | None = None
    workers: int | None = None
    force: bool = False
    # How many records the first batch has, where that is known. A new lab's servers are tuned for it.
    records: int = 0
    # The ports that a new lab takes if they are free.
    ports: Mapping[str, int] = field(default_factory=dict)


def choose_lab(options: StartOptions, remembered: State | None) -> Lab:
    if options.file:
        return load_lab(options.file.resolve()).drilled(remembered.drill if remembered else None)
    if remembered:
        return lab_of(remembered)
    return load_lab(_LOCAL_LAB_FILE.resolve() if _LOCAL_LAB_FILE.is_file() else DEMO)


def choose_state(
    settings: Settings,
    options: StartOptions,
    remembered: State | None,
    lab: Lab,
    say: Callable[[str], None] = lambda note: None,
) -> State:
    """Return the remembered state, or a new one, which uses the backend until its jar proves missing."""
    if remembered:
        if remembered.file and not Path(remembered.file).exists():
            remembered = msgspec.structs.replace(remembered, file=_file_of(lab))
        _refuse_conflicts(settings, options, remembered, _file_of(lab))
    state = with_backend_settings(remembered or new_state(options, lab, "native"), settings, lab)
    stack = stack_of(lab, settings, state)
    return msgspec.structs.replace(
        state, runtime=_runtime(remembered.runtime if remembered else options.runtime, stack, say)
    )


def new_state(options: StartOptions, lab: Lab, runtime: RuntimeName) -> State:
    return State(
        id=uuid.uuid4().hex[:10],
        file=_file_of(lab),
        runtime=runtime,
        lineage=preferred_lineage(options.lineage),
        workers=options.workers or 1,
    )


def _file_of(lab: Lab) -> str | None:
    return None if lab.path == DEMO else str(lab.path)


def _runtime(asked: RuntimeName | Literal["auto"], stack: Stack, say: Callable[[str], None]) -> RuntimeName:
    """Fail unless the runtime can run here. If `auto` passes over compose, say why."""
    host_platform()
    obstacles = [
        f"{each.outside_key} ({obstacle})"
        for each in stack.components
        if each.name in stack.outside and (obstacle := stack.outside[each.name].container_obstacle())
    ]
    if stack.journal_token:
        obstacles.append("whatever reports to the journal's own address, which only the native runtime opens")
    needs_engine = stack.services.keys() != {"journal"} or bool(stack.artifacts)
    if asked == "auto" and runs_natively():
        if not needs_engine:
            return "native"
        if reason := _against_compose(stack, obstacles):
            say(f"The servers run as local processes, not in containers. {reason}")
        return "native" if reason else "compose"
    if asked == "native":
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


def _against_compose(stack: Stack, obstacles: list[str]) -> str | None:
    if obstacles:
        return f"Containers cannot work with these outside servers: {', '.join(obstacles)}."
    if not is_x86_64():
        return "This machine would have to emulate x86-64 for them."
    try:
        engine.require_engine(stack.memory_usual_mib + _ENGINE_OWN_MIB)
        return engine.obstacle()
    except ServiceError as error:
        return error.cause


def _refuse_conflicts(settings: Settings, options: StartOptions, state: State, file: str | None) -> None:
    demo = "the demo"
    for flag, asked, kept in (
        ("--runtime", options.runtime, state.runtime),
        ("--lineage", options.lineage, state.lineage),
        ("--workers", options.workers, state.workers),
        ("--file", file or demo, state.file or demo),
    ):
        if asked not in (None, "auto", kept):
            raise InputError(
                f"The lab in {settings.home} was made with {flag} {kept}, not {asked}.",
                "Delete it with `lab down --purge`, or set LAB_HOME to start another beside it.",
            )
