"""An engine gets OpenLineage's listener in the version that the lab file asks for."""

from lab.artifacts.pins import locked
from lab.artifacts.recipes import Recipe, user_jars
from lab.core.component import Plan


def listener_recipes(artifact: str, plan: Plan | None) -> dict[str, Recipe]:
    version = plan.lab.file.openlineage_version if plan else None
    if not version:
        return {}
    return {artifact: user_jars(f"{each.rpartition(':')[0]}:{version}" for each in locked("maven")[artifact])}
