"""The addresses and credentials with which jobs and the orchestrator reach a lab's servers."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lab.core.errors import InputError

# The lab's own servers listen on loopback only, so their password is no secret.
OWN_CREDENTIAL = "lineage-lab"
WAREHOUSE_BUCKET = "warehouse"


@dataclass(frozen=True)
class S3Access:
    url: str
    access_key: str = OWN_CREDENTIAL
    secret_key: str = field(default=OWN_CREDENTIAL, repr=False)
    region: str = "us-east-1"


@dataclass(frozen=True)
class Endpoints:
    """A server that the lab has no use for is None."""

    namespace: str
    journal: str
    kafka: str | None = None
    kafka_properties: Mapping[str, str] = field(default_factory=dict, repr=False)
    s3: S3Access | None = None
    catalog: str | None = None
    catalog_properties: Mapping[str, str] = field(default_factory=dict, repr=False)
    connect: str | None = None
    flink: str | None = None
    spark_master: str | None = None
    marquez: str | None = None

    def s3_environment(self) -> dict[str, str]:
        if not self.s3:
            return {}
        return {
            "AWS_ENDPOINT_URL": self.s3.url,
            "AWS_ACCESS_KEY_ID": self.s3.access_key,
            "AWS_SECRET_ACCESS_KEY": self.s3.secret_key,
            "AWS_REGION": self.s3.region,
            "AWS_DEFAULT_REGION": self.s3.region,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def environment(self) -> dict[str, str]:
        """What every job gets, and what `lab env` prints."""
        variables = {"OPENLINEAGE_URL": self.journal, "OPENLINEAGE_NAMESPACE": self.namespace}
        if self.kafka:
            variables["KAFKA_BOOTSTRAP_SERVERS"] = self.kafka
            variables["KAFKA_PROPERTIES"] = json.dumps(dict(self.kafka_properties))
            variables["KAFKA_PYTHON_OPTIONS"] = json.dumps(kafka_python_options(self.kafka_properties))
        if self.catalog:
            variables["ICEBERG_REST_URI"] = self.catalog
            variables["ICEBERG_REST_PROPERTIES"] = json.dumps(dict(self.catalog_properties))
        return variables | self.s3_environment()


def kafka_python_options(properties: Mapping[str, str]) -> dict[str, str | bool]:
    """The Java client's SASL and TLS properties, as kafka-python's keyword arguments."""
    renamed = {
        "security.protocol": "security_protocol",
        "sasl.mechanism": "sasl_mechanism",
        "ssl.truststore.location": "ssl_cafile",
        "ssl.keystore.location": "ssl_certfile",
        "ssl.key.password": "ssl_password",
    }
    options: dict[str, str | bool] = {
        new: properties[old] for old, new in renamed.items() if old in properties
    }
    for store in ("ssl.truststore", "ssl.keystore"):
        if f"{store}.location" in properties and properties.get(f"{store}.type") != "PEM":
            raise InputError(
                f"services.kafka.properties: {store}.location must be a PEM file, which Python reads too.",
                f"Export the store as PEM, and set {store}.type: PEM.",
            )
    if properties.get("ssl.endpoint.identification.algorithm") == "":
        options["ssl_check_hostname"] = False
    jaas = properties.get("sasl.jaas.config", "")
    for key, quoted, bare in re.findall(
        r'\b(username|password)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]+))', jaas
    ):
        options[f"sasl_plain_{key}"] = re.sub(r"\\(.)", r"\1", quoted) or bare.strip("'")
    return options


# The lab sets these itself, whatever the user's shell holds.
JOB_VARIABLES = frozenset(Endpoints("", "", kafka="any", s3=S3Access(""), catalog="any").environment())
