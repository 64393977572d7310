"""A component tells the orchestrator all that it knows of a product.

Each folder of lab/components/ has one subclass.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lab.core.endpoints import LINEAGE_VARIABLES, Endpoint, Endpoints
from lab.core.server import Service, WarmUp
from lab.core.store import Store

if TYPE_CHECKING:
    from lab.artifacts.recipes import Recipe
    from lab.core.engine import Engine
    from lab.definition.lab import Lab
    from lab.definition.lab_file import Outside
    from lab.definition.settings import Settings

# How long an outside server has to answer the question that `Component.check_outside` asks.
OUTSIDE_TIMEOUT_S = 8


@dataclass(frozen=True)
class Plan:
    """A plan holds what is known of a lab when its servers are chosen."""

    lab: "Lab"
    settings: "Settings"
    # Makes the names of this lab's containers and groups its own.
    lab_id: str
    # The name of the component in which lineage is checked.
    lineage: str = "journal"
    in_containers: bool = False
    # Whether the servers that exist only as a published image can be had.
    with_images: bool = False
    workers: int = 1
    # A long run repays an optimising compiler and larger heaps; a short one does not.
    long_run: bool = False


class Component:
    """A component describes one product.

    A subclass sets the facts that apply to it; the defaults are those of one with no server.
    """

    name: str
    # The kinds of pipeline that it runs, and of dataset that it holds. Using one puts it into the lab.
    engines: "Sequence[Engine[Any]]" = ()
    stores: Sequence[type[Store[Any]]] = ()
    # The components that the lab's own servers of this product cannot work without.
    needs: Sequence[str] = ()
    # The components that its stores call, in the labs that have them.
    calls: Sequence[str] = ()
    # Its own servers. Jobs and the orchestrator talk to the first.
    servers: Sequence[Service] = ()
    # Labs that do not use it do not know of it, so their pipelines and variables may have its names.
    # A component that is added after a release sets this, if it has a server.
    only_where_used: bool = False
    # What its pipelines' clients need, apart from its servers.
    client_artifacts: Collection[str] = ()
    client_memory_mib: int = 0
    warm_ups: Collection[WarmUp] = ()
    # Prefixes of the user's variables that would point it at another installation or account.
    withheld_variables: Sequence[str] = ()
    # The files that mark a project, beside which its tool writes `target` and `logs`. Those are not code.
    project_files: Collection[str] = ()
    # MiB of disk at the peak of installing each of its large artifacts.
    artifact_sizes_mib: Collection[tuple[str, int]] = ()
    # What `versions:` in the lab file may choose for it. The first is the default.
    versions: Sequence[str] = ()
    # Its entry under `services:` in the lab file, which names a server to use in place of the lab's own.
    outside_key: str = ""
    outside_model: "type[Outside] | None" = None
    # The environment variable that names one too.
    outside_variable: str = ""

    def is_used_by(self, lab: "Lab") -> bool:
        """Tell whether the lab file itself asks for it, and not only a component that needs it."""
        kinds = {*map(lab.engine_of, lab.file.pipelines), *map(lab.store_of, lab.file.datasets)}
        return not kinds.isdisjoint([*self.engines, *self.stores])

    def other_version(self, lab: "Lab") -> str | None:
        """Return the version that the lab file chooses, unless that is the default."""
        chosen = getattr(lab.file.versions, self.name, None)
        return chosen if chosen in self.versions[1:] else None

    def plan_servers(self, plan: Plan) -> Sequence[Service]:
        """Return the servers to start for this lab."""
        return self.servers

    def plan_client_artifacts(self, plan: Plan) -> Collection[str]:
        return self.client_artifacts

    def server_named(self, name: str) -> Service | None:
        """Find a server that a home remembers, whatever its lab file says by now."""
        return next((each for each in self.servers if each.name == name), None)

    def recipes(self, plan: Plan | None) -> "Mapping[str, Recipe]":
        """Return the artifacts that stacks/versions.toml lacks, or that this lab takes from elsewhere."""
        return {}

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        """Say how jobs reach the lab's own first server, given its host and first port."""
        return Endpoint(f"http://{host}:{port}")

    def outside(self, plan: Plan) -> "Outside | None":
        """Return the outside server that this lab uses, if any."""
        return plan.lab.outside_services().get(self.name)

    def outside_endpoint(self, outside: Any) -> Endpoint:
        """Say how jobs reach an outside server, given as an `outside_model`."""
        return Endpoint(outside.url.rstrip("/"))

    def check_outside(self, plan: Plan, endpoints: Endpoints) -> None:
        """Ask the outside server one real question, and raise a ServiceError if it fails."""
        raise NotImplementedError(f"{self.name} has an outside_model, so it needs a check_outside.")

    def check_lab(self, lab: "Lab") -> None:
        """Raise an InputError for a mistake in the lab file that its models cannot see."""


def server_named(components: Iterable[Component], name: str) -> Service | None:
    return next(filter(None, (each.server_named(name) for each in components)), None)


def engines_of(components: Iterable[Component]) -> "dict[str, Engine[Any]]":
    return {engine.name: engine for each in components for engine in each.engines}


def job_variables(components: Iterable[Component]) -> frozenset[str]:
    """Name the variables that the lab sets for jobs, whatever the user's shell holds."""
    endpoints = (each.own_endpoint("", 0, from_container=False) for each in components)
    return frozenset(LINEAGE_VARIABLES).union(*(each.variables for each in endpoints))
