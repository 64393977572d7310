"""`lab doctor` and `lab fetch`: get a machine ready without starting anything."""

from lab.artifacts.fetching import fetch
from lab.checks import Check
from lab.definition.settings import Settings
from lab.lifecycle import preflight
from lab.lifecycle.choices import Wishes, choose_lab, choose_state, is_known_unserved, settle_lineage
from lab.lifecycle.home import Home
from lab.lifecycle.session import runtime_of, stack_of
from lab.lineage.contract import load_contract
from lab.progress import Progress


def doctor(settings: Settings, wishes: Wishes) -> list[Check]:
    remembered = Home(settings.home).read()
    lab = choose_lab(wishes, remembered)
    if lab.contract:
        load_contract(lab.contract)
    state = choose_state(settings, wishes, remembered, lab)
    stack = stack_of(lab, settings, state)
    runtime = runtime_of(settings, state, stack)
    missing = runtime.cache.missing(stack.artifacts)
    running = {name for name, instance in runtime.instances().items() if instance.alive}
    if wishes.lineage == "auto" and not remembered and is_known_unserved(settings):
        missing = [name for name in missing if name != "marquez"]
    offline = Check("offline", "passed", "Everything is in the cache, so the lab can start offline")
    if missing:
        offline = Check(
            "offline", "skipped", f"The lab cannot start offline. `lab fetch` gets: {', '.join(missing)}"
        )
    return [
        Check("lab", "passed", f"{lab.path} is valid"),
        Check("runtime", "passed", f"The {state.runtime} runtime can run here"),
        *preflight.machine_checks(settings, stack, missing=missing, running=running),
        offline,
    ]


def fetch_ahead(settings: Settings, wishes: Wishes, progress: Progress) -> None:
    """The flags need not agree with the home's: this changes only the cache."""
    remembered = Home(settings.home).read()
    lab = choose_lab(wishes, remembered)
    state = choose_state(settings, wishes, None, lab)
    stack = stack_of(lab, settings, state)
    missing = runtime_of(settings, state, stack).cache.missing(stack.artifacts)
    preflight.require_passed([preflight.check_cache(settings, missing)])
    state = settle_lineage(settings, state, progress, may_fall_back=wishes.lineage == "auto", ask_again=True)
    stack = stack_of(lab, settings, state)
    fetch(runtime_of(settings, state, stack).cache, stack.artifacts, progress)
