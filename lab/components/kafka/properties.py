"""A lab file describes an outside cluster with Java client properties, which this module translates."""

import re
from collections.abc import Mapping
from pathlib import Path

from lab.core.endpoints import Endpoints
from lab.core.errors import InputError


def kafka_key_files(endpoints: Endpoints) -> tuple[Path, ...]:
    properties = endpoints.properties("kafka")
    return tuple(Path(value) for key, value in properties.items() if key.endswith(".location"))


def kafka_python_options(properties: Mapping[str, str]) -> dict[str, str | bool]:
    """Turn the Java client's SASL and TLS properties into kafka-python's keyword arguments."""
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
