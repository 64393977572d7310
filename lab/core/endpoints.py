"""Endpoints hold the addresses and credentials with which jobs and the orchestrator reach servers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from lab.core.access import Access

# The lab's own servers listen on loopback only, so their password is no secret.
OWN_CREDENTIAL = "lineage-lab"
LINEAGE_VARIABLES = ("OPENLINEAGE_URL", "OPENLINEAGE_NAMESPACE")
JOURNAL_TOKEN_VARIABLE = "LAB_JOURNAL_TOKEN"
_TOKEN_VARIABLES = (JOURNAL_TOKEN_VARIABLE, "OPENLINEAGE__TRANSPORT__AUTH__API_KEY")
# A shorter text turns up by chance, and hiding it there would give it away.
_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class Endpoint:
    """An endpoint says how one component is reached, whether its server is the lab's or an outside one."""

    url: str
    # The settings of its clients, credentials among them.
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)
    # What every job gets in its environment, and the names among these that hold a secret.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = ()
    # Only an outside cluster has it.
    access: Access | None = None


@dataclass(frozen=True)
class Endpoints:
    """This holds the endpoints of the components that a lab uses, by the component's name."""

    namespace: str
    by_component: Mapping[str, Endpoint]
    # What the journal requires of every request, if it listens beyond loopback.
    token: str | None = field(default=None, repr=False)

    @property
    def journal(self) -> str:
        return self.url("journal") or ""

    def url(self, component: str) -> str | None:
        return self.by_component[component].url if component in self.by_component else None

    def properties(self, component: str) -> Mapping[str, str]:
        return self.by_component[component].properties if component in self.by_component else {}

    def access(self, component: str) -> Access | None:
        return self.by_component[component].access if component in self.by_component else None

    def environment(self) -> dict[str, str]:
        """Return what every job gets, and what `lab env` prints."""
        variables = dict(zip(LINEAGE_VARIABLES, (self.journal, self.namespace), strict=True))
        if self.token:
            variables |= dict.fromkeys(_TOKEN_VARIABLES, self.token) | {
                "OPENLINEAGE__TRANSPORT__TYPE": "http",
                "OPENLINEAGE__TRANSPORT__URL": self.journal,
                "OPENLINEAGE__TRANSPORT__AUTH__TYPE": "api_key",
            }
        for endpoint in self.by_component.values():
            variables |= endpoint.variables
        return variables

    def public_environment(self) -> dict[str, str]:
        """Return the part of `environment` that holds no secret."""
        secrets = {*_TOKEN_VARIABLES, *(name for each in self.by_component.values() for name in each.secrets)}
        return {name: value for name, value in self.environment().items() if name not in secrets}

    def hide_secrets(self, text: str) -> str:
        """Return a job's words without the credentials that the lab has given it."""
        public = self.public_environment()
        secrets = [value for name, value in self.environment().items() if name not in public]
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return text
