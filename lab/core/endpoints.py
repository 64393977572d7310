"""Endpoints hold the addresses and credentials with which jobs and the orchestrator reach servers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The lab's own servers listen on loopback only, so their password is no secret.
OWN_CREDENTIAL = "lineage-lab"
LINEAGE_VARIABLES = ("OPENLINEAGE_URL", "OPENLINEAGE_NAMESPACE")


@dataclass(frozen=True)
class Endpoint:
    """An endpoint says how one component is reached, whether its server is the lab's or an outside one."""

    url: str
    # The settings of its clients, credentials among them.
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)
    # What every job gets in its environment, and the names among these that hold a secret.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Endpoints:
    """This holds the endpoints of the components that a lab uses, by the component's name."""

    namespace: str
    by_component: Mapping[str, Endpoint]

    @property
    def journal(self) -> str:
        return self.url("journal") or ""

    def url(self, component: str) -> str | None:
        return self.by_component[component].url if component in self.by_component else None

    def properties(self, component: str) -> Mapping[str, str]:
        return self.by_component[component].properties if component in self.by_component else {}

    def environment(self) -> dict[str, str]:
        """Return what every job gets, and what `lab env` prints."""
        variables = dict(zip(LINEAGE_VARIABLES, (self.journal, self.namespace), strict=True))
        for endpoint in self.by_component.values():
            variables |= endpoint.variables
        return variables
