"""`lab render` writes the lab's servers as a compose project that runs without the orchestrator."""

from pathlib import Path

import msgspec

from lab.artifacts.fetching import fetch
from lab.core.errors import InputError
from lab.core.progress import Progress
from lab.definition.settings import Settings
from lab.lifecycle.backend import settle_lineage, with_backend_settings
from lab.lifecycle.choices import StartOptions, choose_lab, new_state
from lab.lifecycle.home import Home
from lab.lifecycle.session import stack_of
from lab.runtimes.compose.runtime import ComposeRuntime
from lab.runtimes.ports import assign_ports


def render_project(
    settings: Settings, options: StartOptions, folder: Path, progress: Progress
) -> dict[str, str]:
    """Return the variables that jobs on this machine need. No engine is asked, and no home is changed."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder.", "Name a new one.")
    lab = choose_lab(options, Home(settings.home).read())
    if lab.file.journal:
        cause = "The lab file gives the journal an address, which only the native runtime opens."
        raise InputError(cause, "Take `journal` out of it.")
    state = with_backend_settings(new_state(options, lab, "compose"), settings, lab)
    state = settle_lineage(settings, state, progress, may_fall_back=options.lineage == "auto")
    stack = stack_of(lab, settings, msgspec.structs.replace(state, backend_ui=True))
    ports = assign_ports(stack.ports, {}, ())
    runtime = ComposeRuntime(settings, state.id, stack, ports)
    fetch(runtime.cache, stack.artifacts, progress)
    runtime.render(folder)
    variables = stack.endpoints(
        lambda service: "127.0.0.1", ports.__getitem__, from_container=False
    ).environment()
    return {name: value for name, value in variables.items() if name not in stack.secret_variables}
