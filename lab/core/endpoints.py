"""The addresses and credentials with which jobs and the orchestrator reach a lab's servers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# The lab's own servers listen on loopback only, so their password is no secret.
OWN_CREDENTIAL = "lineage-lab"
LINEAGE_VARIABLES = ("OPENLINEAGE_URL", "OPENLINEAGE_NAMESPACE")


@dataclass(frozen=True)
class Endpoint:
    """How one component is reached, be its server the lab's own or an outside one."""

    url: str
    # The settings of its clients, credentials among them.
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)
    # What every job gets in its environment, and the names among these that hold a secret.
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Endpoints:
    """The endpoints of the components that a lab uses, by the component's name."""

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

    # The attributes below serve callers that do not ask by component yet.
    @property
    def kafka(self) -> str | None:
        return self.url("kafka")

    @property
    def kafka_properties(self) -> Mapping[str, str]:
        return self.properties("kafka")

    @property
    def s3(self) -> "S3Access | None":
        return S3Access(self.url("s3") or "", **self.properties("s3")) if self.url("s3") else None

    @property
    def catalog(self) -> str | None:
        return self.url("iceberg")

    @property
    def catalog_properties(self) -> Mapping[str, str]:
        return self.properties("iceberg")

    @property
    def connect(self) -> str | None:
        return self.url("connect")

    @property
    def flink(self) -> str | None:
        return self.url("flink")

    @property
    def spark_master(self) -> str | None:
        return self.url("spark")

    @property
    def marquez(self) -> str | None:
        return self.url("marquez")


@dataclass(frozen=True)
class S3Access:
    url: str
    access_key: str = OWN_CREDENTIAL
    secret_key: str = field(default=OWN_CREDENTIAL, repr=False)
    region: str = "us-east-1"
