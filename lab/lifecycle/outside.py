"""Check a lab's outside servers, and keep track of its jobs on outside clusters."""

import functools

from lab.components import COMPONENTS
from lab.core.component import Component, Plan, engines_of
from lab.core.endpoints import Endpoints
from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.definition.clusters import Cluster
from lab.definition.lab import Lab
from lab.lifecycle.home import State
from lab.runtimes.stack import Stack


def check_outside_servers(plan: Plan, endpoints: Endpoints) -> None:
    """Ask each one real question, so that a wrong address or password is named at once."""
    outside = [each for each in plan.lab.components if each.outside(plan)]
    run_steps({each.name: Step(functools.partial(_ask, each, plan, endpoints)) for each in outside})


def _ask(component: Component, plan: Plan, endpoints: Endpoints) -> None:
    try:
        component.check_outside(plan, endpoints)
    except ServiceError as error:
        key = component.outside_key
        also = f", or {component.outside_variable}" if component.outside_variable else ""
        raise ServiceError(
            f"The outside server `{key}` is unreachable or refuses the credentials. {error.cause}",
            f"Check services.{key} in the lab file{also}. No job was submitted.",
        ) from None


def clusters_to_remember(state: State, lab: Lab, stack: Stack) -> dict[str, Cluster]:
    """Refuse a change that would leave a job running out of reach, or a stream without its place."""
    clusters = _clusters(stack)
    for name in sorted(state.runs.keys() & lab.file.pipelines.keys()):
        engine, run = lab.engine_of(name), state.runs[name]
        component = next(each for each in lab.components if engine in each.engines)
        old, new = state.clusters.get(component.name), clusters.get(component.name)
        if run.engine != engine.name:
            continue
        changed = f"services.{component.outside_key} has changed"
        if (old and old.checkpoints) != (new and new.checkpoints) and lab.file.pipelines[name].is_streaming:
            raise InputError(
                f"{changed}, so {name} could not resume, and would write everything again.",
                "Put it back and run `lab reset` before the change, or start anew with `lab down --purge`.",
            )
        if (old and old.url) != (new and new.url) and run.state == "RUNNING":
            raise InputError(f"{changed} while {name} is running.", "Run `lab down` first.")
    return clusters


def require_remembered_clusters(state: State, stack: Stack) -> None:
    """`lab down` could not find a job that went to a cluster which the home does not know."""
    named, known = (
        {name: (each.url, each.checkpoints) for name, each in clusters.items()}
        for clusters in (_clusters(stack), state.clusters)
    )
    if named != known:
        raise ServiceError("The lab file now names another cluster than the lab runs on.", "Run `lab up`.")


def outside_jobs(state: State) -> dict[str, str]:
    """Say where each job on an outside cluster can be found, by its pipeline."""
    found = {}
    for each in COMPONENTS:
        if cluster := state.clusters.get(each.name):
            engines = engines_of([each])
            for name, run in state.runs.items():
                if run.engine in engines:
                    label = engines[run.engine].label(state.own_endpoints, run.ref(name))
                    found[name] = f"as {label} on {cluster.url}"
    return found


def unload_outside_jobs(state: State, progress: Progress) -> None:
    """Take a purged lab's stopped jobs out of the clusters, since no later lab could resume them."""
    for name, place in outside_jobs(state).items():
        run = state.runs[name]
        if run.state == "RUNNING":
            # It could not be stopped, and the user has been told.
            continue
        try:
            engines_of(COMPONENTS)[run.engine].unload(state.own_endpoints, run.ref(name))
        except ServiceError as error:
            progress.warn(f"{name} is left behind {place}: {error.cause}")


def _clusters(stack: Stack) -> dict[str, Cluster]:
    return {name: each for name, each in stack.outside.items() if isinstance(each, Cluster)}
