"""A `flink-sql` pipeline's file is checked here, and handed to a program of the emitters that runs it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from lab.components.flink.pipeline import FlinkSqlPipeline
from lab.core.component import job_variables
from lab.core.engine import as_text
from lab.core.errors import InputError
from lab.core.server import Launch, Site
from lab.definition.lab import Lab
from lab.definition.text import MIB, read_text
from lab.resources import make_emitters_importable

MODE = "execution.runtime-mode"
_COPY = "job.sql"
# With one of these a stream would not find its checkpoints again, and would write everything twice.
_CHECKPOINT_PLACES = (
    *("execution.checkpointing.dir", "state.checkpoints.dir"),
    *("execution.state-recovery.path", "execution.savepoint.path"),
)


@dataclass(frozen=True)
class SqlFile:
    pipeline: FlinkSqlPipeline
    text: str
    # The values of the user's own variables that the file names.
    variables: Mapping[str, str]

    def settings(self) -> dict[str, str]:
        return {
            MODE: "streaming" if self.pipeline.streaming else "batch",
            # The listener would name an Iceberg table with an empty namespace.
            "execution.job-status-changed-listeners": "",
        }

    def arguments(self, site: Site, name: str) -> list[str]:
        mode = as_text(self.pipeline.config.get(MODE, self.settings()[MODE]))
        program = f"{site.emitters_code}/lineage_emitters/_sql/job.py"
        return ["--python", program, "--", "--", f"{site.config}/{_COPY}", self.pipeline.file, name, mode]

    def given_to(self, client: Launch) -> Launch:
        """Add the text, in UTF-8 and with its variables not filled in, and their values."""
        environment = {**self.variables, **client.environment}
        return replace(client, files={**client.files, _COPY: self.text}, environment=environment)


def read_sql_file(lab: Lab, pipeline: FlinkSqlPipeline) -> SqlFile:
    """Raise an InputError for each mistake that shows without Flink."""
    make_emitters_importable()
    from lineage_emitters._sql.script import read_script
    from lineage_emitters._sql.statements import ScriptError

    path = lab.folder / pipeline.file
    text = read_text(path, limit_bytes=MIB)
    try:
        script = read_script(text)
    except ScriptError as error:
        raise _mistake(path, error.line, error.cause, error.remedy) from None
    for setting in script.settings:
        if setting.key in _CHECKPOINT_PLACES:
            cause = f"the lab sets {setting.key} itself, so that a stream resumes where it was"
            raise _mistake(path, setting.statement.line, cause, "Take this statement out.")
        if setting.key == MODE and pipeline.streaming and (setting.value or "").lower() == "batch":
            cause = "this makes a batch of a pipeline with `streaming: true`"
            raise _mistake(path, setting.statement.line, cause, "Take one of the two out.")
    provided = job_variables(lab.used_components()).union(pipeline.env)
    own = {name: line for name, line in script.variables.items() if name not in provided}
    for name, line in own.items():
        if name not in os.environ:
            remedy = (
                f"Export {name}. If it is one of the lab's, declare a dataset in the server that it names."
            )
            if name == "SCHEMA_REGISTRY_URL":
                remedy = "Declare a topic with `format: avro`, which brings the schema registry."
            raise _mistake(path, line, f"the variable {name} is not set", remedy)
    return SqlFile(pipeline, text, {name: os.environ[name] for name in own})


def _mistake(path: Path, line: int, cause: str, remedy: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}.", remedy)
