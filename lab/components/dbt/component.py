"""dbt has no server: it is a client of the source database."""

from lab.components.dbt.engine import ARTIFACTS, ENGINE
from lab.components.dbt.pipeline import PROJECT_FILE
from lab.core.component import Component


class Dbt(Component):
    name = "dbt"
    engines = (ENGINE,)
    needs = ("database",)
    client_artifacts = ARTIFACTS
    client_memory_mib = 200
    artifact_sizes_mib = (("dbt", 300),)
    project_files = (PROJECT_FILE,)


COMPONENT = Dbt()
