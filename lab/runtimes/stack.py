"""A stack says which servers and artifacts a lab needs, and how they are reached."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from lab.artifacts.recipes import Packages, Recipe, Requirements, pinned_recipes, user_jars
from lab.core.component import Component, Plan
from lab.core.endpoints import Endpoints
from lab.core.server import Service, WarmUp
from lab.definition.lab import Lab
from lab.definition.lab_file import Outside


@dataclass(frozen=True)
class Stack:
    """A stack holds the servers and artifacts of one lab.

    An empty stack is enough to look at servers and stop them.
    """

    # Every component that there is, whether this lab uses it or not.
    components: tuple[Component, ...] = ()
    # The lab's own servers, and the outside ones, by component.
    own: Mapping[str, tuple[Service, ...]] = field(default_factory=dict)
    outside: Mapping[str, Outside] = field(default_factory=dict, repr=False)
    namespace: str = "lab"
    journal_token: str | None = field(default=None, repr=False)
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    # Those of the servers, and those of the pipelines' clients.
    artifacts: frozenset[str] = frozenset()
    warm_ups: frozenset[WarmUp] = frozenset()
    memory_usual_mib: int = 0
    workers: int = 1
    long_run: bool = False

    @cached_property
    def services(self) -> dict[str, Service]:
        return {each.name: each for servers in self.own.values() for each in servers}

    @property
    def ports(self) -> dict[str, int]:
        return {name: port for service in self.services.values() for name, port in service.ports.items()}

    @property
    def volumes(self) -> tuple[str, ...]:
        """The shared folders of every component, whether this lab uses it now or not."""
        servers = (server for each in self.components for server in each.servers)
        return tuple(sorted({name for each in servers for name in each.volumes}))

    @cached_property
    def secret_variables(self) -> frozenset[str]:
        """Return the variables that may hold the user's credentials."""
        endpoints = self.endpoints(str, lambda name: 0, from_container=False).by_component.values()
        return frozenset().union(
            *(each.secrets for each in endpoints), *(each.secrets for each in self.services.values())
        )

    def servers_of(self, component: str) -> list[str]:
        return [each.name for each in self.own.get(component, ())]

    def endpoints(
        self, host: Callable[[str], str], port: Callable[[str], int], *, from_container: bool
    ) -> Endpoints:
        found = {}
        for each in self.components:
            if each.name in self.outside:
                found[each.name] = each.outside_endpoint(self.outside[each.name])
            elif servers := self.own.get(each.name):
                address = host(servers[0].name), port(next(iter(servers[0].ports)))
                found[each.name] = each.own_endpoint(*address, from_container=from_container)
        return Endpoints(self.namespace, found, self.journal_token)


def jars_artifact(pipeline: str) -> str:
    return f"jars-of-{pipeline}"


def requirements_artifact(pipeline: str) -> str:
    return f"requirements-of-{pipeline}"


def requirements_recipes(lab: Lab, recipes: Mapping[str, Recipe]) -> dict[str, Recipe]:
    """Return a recipe for each pipeline that has `requirements`. `recipes` has the engines' own packages."""
    found: dict[str, Recipe] = {}
    for name, pipeline in lab.file.pipelines.items():
        if pipeline.requirements:
            engines = recipes.get(lab.engine_of(name).packages or "")
            lock = engines.lock if isinstance(engines, Packages) else None
            found[requirements_artifact(name)] = Requirements(name, pipeline.requirements, lock)
    return found


def all_recipes(components: Iterable[Component], plan: Plan | None = None) -> dict[str, Recipe]:
    recipes = pinned_recipes()
    for each in components:
        recipes |= each.recipes(plan)
    return recipes


def plan_stack(plan: Plan) -> Stack:
    """Plan only what the lab's datasets and pipelines need, less the outside servers."""
    lab = plan.lab
    outside = {each.name: server for each in lab.components if (server := each.outside(plan))}
    used = lab.used_components(("journal", plan.lineage), outside)
    hosted = [each for each in used if each.name not in outside or not each.servers]
    own = {
        each.name: [server for server in each.plan_servers(plan) if plan.with_images or not server.image]
        for each in hosted
    }
    services = {server.name: server for servers in own.values() for server in servers}
    recipes = all_recipes(lab.components, plan)
    extra = requirements_recipes(lab, recipes) | {
        jars_artifact(name): user_jars(jars)
        for name, each in lab.file.pipelines.items()
        if (jars := lab.jars(each))
    }
    return Stack(
        components=lab.components,
        own={
            name: tuple(replace(each, needs=tuple(filter(services.get, each.needs))) for each in servers)
            for name, servers in own.items()
        },
        outside=outside,
        namespace=lab.file.namespace,
        journal_token=lab.file.journal.token() if lab.file.journal else None,
        recipes=recipes | extra,
        artifacts=frozenset(extra).union(
            *(each.artifacts for each in services.values()),
            *(each.plan_client_artifacts(plan) for each in used),
        ),
        warm_ups=frozenset().union(*(each.warm_ups for each in hosted)),
        memory_usual_mib=sum(each.memory_usual_mib for each in services.values())
        + sum(each.client_memory_mib for each in used),
        workers=plan.workers,
        long_run=plan.long_run,
    )
