"""Each product that a lab can use has one folder here. docs/components.md says how to add one."""

from importlib import import_module

from lab.core.backend import Backend
from lab.core.component import Component

# Each folder's component.py defines COMPONENT. Servers and engines are listed to the user in this order.
COMPONENTS: tuple[Component, ...] = tuple(
    import_module(f"{__name__}.{folder}.component").COMPONENT
    for folder in (
        "command",
        "database",
        "kafka",
        "schema_registry",
        "connect",
        "s3",
        "iceberg",
        "flink",
        "spark",
        "dbt",
        "journal",
        "postgres",
        "marquez",
    )
)
BACKEND: Backend = next(each for each in COMPONENTS if isinstance(each, Backend))
