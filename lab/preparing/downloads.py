"""`lab fetch` downloads what a lab needs, or carries it to a machine without a network."""

from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.exporting import export_downloads
from lab.artifacts.fetching import fetch
from lab.artifacts.importing import import_downloads
from lab.artifacts.inputs import needs_network
from lab.artifacts.recipes import Jars
from lab.components import BACKEND, COMPONENTS
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.definition.lab import Lab
from lab.definition.settings import Settings
from lab.lifecycle import preflight
from lab.lifecycle.backend import as_known_offline, settle_lineage
from lab.lifecycle.choices import StartOptions, choose_lab, choose_state
from lab.lifecycle.doctor import missing_images
from lab.lifecycle.home import Home, State
from lab.lifecycle.session import runtime_of, stack_of
from lab.lifecycle.warming import warm_up
from lab.runtimes.compose import engine
from lab.runtimes.stack import all_recipes


def fetch_ahead(settings: Settings, options: StartOptions, progress: Progress) -> None:
    lab, state = _fetch(settings, options, progress, ask_again=True)
    # A builder may keep the base that it pulls to itself, and could then not use it offline.
    for image in missing_images(settings, state):
        progress.say(f"Pulling {image}")
        engine.pull(image)
    _prepare(settings, lab, state, progress)


def export_cache(settings: Settings, options: StartOptions, target: Path, progress: Progress) -> None:
    """Fetch what the lab lacks, and write its downloads to `target`."""
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}.", "Export into a folder that exists.")
    # Not asking again lets a machine without a network pass on what it has imported.
    cache, names = _artifacts(settings, *_fetch(settings, options, progress, ask_again=False))
    # What else is at hand goes along, so that the other machine may use other flags.
    pinned = Cache(cache.root, all_recipes(COMPONENTS), cache.platform, cache.install_root)
    artifacts = [(cache, name) for name in sorted(names)]
    artifacts += [(pinned, name) for name in pinned.recipes if pinned.has(name)]
    export_downloads(artifacts, target, progress, filter(None, [BACKEND.cached_ui(settings)]))
    recipes = [cache.recipes[name] for name in sorted(names)]
    if own := [str(file) for each in recipes if isinstance(each, Jars) for file in each.files]:
        progress.warn(f"These are your own files and no downloads, so copy them too: {', '.join(own)}")


def import_cache(settings: Settings, options: StartOptions, source: Path, progress: Progress) -> None:
    """Take the downloads in, and install the lab from them without a network."""
    lab, state = _chosen(settings, options)
    cache, names = _artifacts(settings, lab, state)
    preflight.require_passed([preflight.check_cache(settings, cache.missing(names))])
    import_downloads(cache, source, progress)
    fetch(cache, [name for name in names if not needs_network(cache, name)], progress)
    if options.lineage == "auto":
        state = as_known_offline(settings, state)
    cache, names = _artifacts(settings, lab, state)
    if lacking := cache.missing(names):
        raise ServiceError(
            f"{source} is imported, but this lab also needs: {', '.join(lacking)}.",
            "Use the version, lab file and flags that it was exported with, or `lab fetch` online.",
        )
    if lacking := missing_images(settings, state):
        raise ServiceError(
            f"{source} is imported, but containers also need the image {lacking[0]}, which no export holds.",
            "Carry it with `docker save` and `docker load`, or use --runtime native.",
        )
    _prepare(settings, lab, state, progress)


def _prepare(settings: Settings, lab: Lab, state: State, progress: Progress) -> None:
    """Build now what a first `lab up` leads to: the warm-ups and, for containers, the image."""
    stack = stack_of(lab, settings, state)
    runtime = runtime_of(settings, state, stack)
    runtime.prepare(progress)
    warm_up(runtime, stack, progress)


def _fetch(
    settings: Settings, options: StartOptions, progress: Progress, *, ask_again: bool
) -> tuple[Lab, State]:
    lab, state = _chosen(settings, options)
    cache, names = _artifacts(settings, lab, state)
    preflight.require_passed([preflight.check_cache(settings, cache.missing(names))])
    may_fall_back = options.lineage == "auto"
    state = settle_lineage(settings, state, progress, may_fall_back=may_fall_back, ask_again=ask_again)
    fetch(*_artifacts(settings, lab, state), progress)
    return lab, state


def _chosen(settings: Settings, options: StartOptions) -> tuple[Lab, State]:
    """The flags need not agree with the home's, since only the cache will change."""
    lab = choose_lab(options, Home(settings.home).read())
    return lab, choose_state(settings, options, None, lab)


def _artifacts(settings: Settings, lab: Lab, state: State) -> tuple[Cache, frozenset[str]]:
    stack = stack_of(lab, settings, state)
    return runtime_of(settings, state, stack).cache, stack.artifacts
