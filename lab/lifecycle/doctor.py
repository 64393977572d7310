"""`lab doctor` says whether a lab can run on this machine, without starting anything."""

from lab.artifacts.inputs import needs_network
from lab.artifacts.pins import pins
from lab.core.checks import Check
from lab.definition.settings import Settings
from lab.lifecycle import preflight
from lab.lifecycle.backend import as_known_offline
from lab.lifecycle.choices import StartOptions, choose_lab, choose_state
from lab.lifecycle.home import Home, State
from lab.lifecycle.session import runtime_of, stack_of
from lab.lineage.contracts.contract import load_contract
from lab.runtimes.compose import engine


def doctor(settings: Settings, options: StartOptions) -> list[Check]:
    remembered = Home(settings.home).read()
    lab = choose_lab(options, remembered)
    if lab.contract:
        load_contract(lab.contract)
    notes: list[str] = []
    chosen = choose_state(settings, options, remembered, lab, notes.append)
    state = chosen if remembered or options.lineage != "auto" else as_known_offline(settings, chosen)
    stack = stack_of(lab, settings, state)
    runtime = runtime_of(settings, state, stack)
    missing = runtime.cache.missing(stack.artifacts)
    running = {name for name, instance in runtime.instances().items() if instance.alive}
    lacking = [name for name in missing if needs_network(runtime.cache, name)]
    lacking += missing_images(settings, state)
    if lacking:
        detail = f"The lab cannot start offline. `lab fetch` gets: {', '.join(lacking)}"
    else:
        detail = "Every download is in the cache, so the lab can start offline"
        if state != chosen:
            detail += ", with lineage in the journal, since Marquez's jar was not served"
    return [
        Check("lab", "passed", f"{lab.path} is valid"),
        Check("runtime", "passed", ". ".join([f"The {state.runtime} runtime can run here", *notes])),
        *preflight.machine_checks(
            settings, stack, missing=missing, running=running, native=state.runtime == "native"
        ),
        Check("offline", "skipped" if lacking else "passed", detail),
    ]


def missing_images(settings: Settings, state: State) -> list[str]:
    base = settings.base_image or pins().images["base"]
    return [base] if state.runtime == "compose" and not engine.has_image(base) else []
