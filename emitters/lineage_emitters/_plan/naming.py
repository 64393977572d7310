"""This module names a table's data by OpenLineage's conventions, and spells its types as Spark does.

Marquez takes two spellings of a name for two datasets, and two spellings of a type for two fields.
"""

import re
from urllib.parse import urlsplit

from lineage_emitters._plan.model import Table
from lineage_emitters.datasets import Dataset, kafka_topic

_SPARK_TYPES = {
    "char": "string",
    "varchar": "string",
    "bytes": "binary",
    "varbinary": "binary",
    "tinyint": "byte",
    "smallint": "short",
    "int": "integer",
    "bigint": "long",
    "timestamp": "timestamp_ntz",
    "timestamp_ltz": "timestamp",
    "row": "struct",
}
_JDBC_URL = re.compile(r"jdbc:(postgresql|mysql)://(?:[^/?]*@)?([^/,:?]+)(?::(\d+))?[^/?]*/([^?;]+)")


def spark_type(flink_type: str) -> str:
    if decimal := re.match(r"DECIMAL\((\d+), (\d+)\)", flink_type):
        return f"decimal({decimal[1]},{decimal[2]})"
    word = re.split(r"\W", flink_type, maxsplit=1)[0].lower()
    return _SPARK_TYPES.get(word, word)


def datasets_of(table: Table) -> list[Dataset]:
    """Name the datasets behind a table, without fields. Only a Kafka table can have several."""
    options = table.options
    match options.get("connector"):
        case "kafka" | "upsert-kafka" if "topic" in options:
            servers = options["properties.bootstrap.servers"]
            return [kafka_topic(servers, topic.strip()) for topic in options["topic"].split(";")]
        case "filesystem":
            return [Dataset(*_location(options["path"]))]
        case "iceberg":
            return [Dataset(*_location(options["location"]), aliases=_iceberg_aliases(options))]
        case "jdbc" if url := _JDBC_URL.match(options["url"]):
            return [_jdbc_table(url, options["table-name"])]
    if table.path:
        return [Dataset(f"flink://{table.path[0]}", ".".join(table.path[1:]))]
    return [Dataset("flink://anonymous", options.get("connector", "inline"))]


def _location(uri: str) -> tuple[str, str]:
    parts = urlsplit(uri, allow_fragments=False)
    scheme = "s3" if parts.scheme in ("s3a", "s3n", "s3p") else parts.scheme or "file"
    host = re.sub(".*:.*@", "", parts.netloc)  # Drops a password, but not Azure's `container@`.
    is_object_store = host and scheme not in ("hdfs", "file")
    path = parts.path.strip("/") if is_object_store else parts.path.rstrip("/")
    return f"{scheme}://{host}" if host else scheme, path or "/"


def _iceberg_aliases(options: dict[str, str]) -> tuple[tuple[str, str], ...]:
    kind, uri = options.get("catalog-type", "").lower(), options.get("uri", "").split(",")[0]
    if kind == "rest" or options.get("catalog-impl", "").endswith("RESTCatalog"):
        return ((uri, options["table-name"]),)
    if uri.startswith("thrift://"):
        return ((f"hive://{urlsplit(uri).netloc}", options["table-name"]),)
    return ()


def _jdbc_table(url: re.Match[str], table: str) -> Dataset:
    dialect, host, port, database = url.groups()
    if dialect == "mysql":
        return Dataset(f"mysql://{host}:{port or 3306}", table if "." in table else f"{database}.{table}")
    schema_and_table = table if "." in table else f"public.{table}"
    return Dataset(f"postgres://{host}:{port or 5432}", f"{database}.{schema_and_table}")
