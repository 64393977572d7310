"""Flink's client runs this program for a `flink-sql` pipeline: `job.py COPY FILE_NAME JOB_NAME MODE`."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lineage_emitters._plan.submitting import submit_plan
from lineage_emitters._sql.errors import describe
from lineage_emitters._sql.script import Script, Setting, read_script
from lineage_emitters._sql.statements import Statement

_MODE = "execution.runtime-mode"
_OWNERS = "openlineage.job.owners."
_TABLE_AT_FAULT = re.compile(r"Unable to create a \w+ for \w+ table '[^']*\.([^'.]+)'")
# Flink cannot write its adaptive and multiple-input nodes or a sort-merge join as JSON, so their lineage
# rests on private fields, which any release may change.
_BATCH_DEFAULTS = {
    "table.optimizer.adaptive-broadcast-join.strategy": "none",
    "table.optimizer.skewed-join-optimization.strategy": "none",
    "table.optimizer.multiple-input-enabled": "false",
    "table.exec.disabled-operators": "SortMergeJoin",
}


class SqlJob:
    """Each method ends the program at an error, with a message that names the statement."""

    def __init__(self, script: Script, file: str, environment: Mapping[str, str]) -> None:
        self._script, self._file, self._environment = script, file, environment
        for name, line in script.variables.items():
            if name not in environment:
                sys.exit(f"{file}, line {line}: the variable {name} is not set in this lab.")
        self._variables = {name: environment[name] for name in script.variables}

    def prepare(self, mode: str) -> Any:
        """Return a table environment in which everything before the INSERTs has run."""
        from pyflink.common import Configuration
        from pyflink.table import TableEnvironment

        # An environment cannot change its mode, so that setting comes first wherever it stands.
        early, concerned = Configuration(), self._script.inserts[0]
        early.set_string(_MODE, mode)
        for setting in self._script.settings:
            if setting.key == _MODE and setting.value:
                early.set_string(_MODE, setting.filled(self._variables))
                concerned = setting.statement
        with self._blaming(concerned):
            t_env = TableEnvironment.create(early)
            config = t_env.get_config()
            if config.get(_MODE, "").upper() == "BATCH":
                for key, value in _BATCH_DEFAULTS.items():
                    config.set(key, config.get(key, value))
            self._add_lake(t_env)
        for step in self._script.preparation:
            if not isinstance(step, Setting):
                with self._blaming(step):
                    t_env.execute_sql(step.for_flink(self._variables))
            elif step.value is None:
                config.get_configuration().remove_config(step.key)
            else:
                config.set(step.key, step.filled(self._variables))
        return t_env

    def compile(self, t_env: Any) -> Any:
        """Return the plan of all the INSERTs."""
        inserts, statements = self._script.inserts, t_env.create_statement_set()
        for insert in inserts:
            with self._blaming(insert):
                statements.add_insert_sql(insert.for_flink(self._variables))
        with self._blaming_an_insert(t_env):
            return statements.compile_plan()

    def submit(self, name: str, mode: str) -> Any:
        t_env = self.prepare(mode)
        config = t_env.get_config()
        # With this, which files for Flink's SQL client often set, the submission would wait for the end.
        config.set("table.dml-sync", "false")
        settings = dict(config._j_table_config.getRootConfiguration().toMap())
        settings |= config.get_configuration().to_dict()
        owner = next((settings[key] for key in sorted(settings) if key.startswith(_OWNERS)), None)
        compiled = self.compile(t_env)
        with self._blaming_an_insert(t_env):
            return submit_plan(t_env, compiled, name, owner=owner, sql=self._script.query)

    def _add_lake(self, t_env: Any) -> None:
        """Add the lab's Iceberg catalog, unless the lab has none or the file has a `lake` of its own."""
        from pyflink.common import Configuration
        from pyflink.table.catalog import CatalogDescriptor

        if "ICEBERG_REST_URI" not in self._environment or self._script.creating("CATALOG", "lake"):
            return
        # No S3 keys here, where they would enter the plan: each Flink process has them in its environment.
        options = {
            "type": "iceberg",
            "catalog-type": "rest",
            "uri": self._environment["ICEBERG_REST_URI"],
            "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint": self._environment["AWS_ENDPOINT_URL"],
            "s3.path-style-access": "true",
            **json.loads(self._environment.get("ICEBERG_REST_PROPERTIES") or "{}"),
        }
        settings = Configuration()
        for key, value in options.items():
            settings.set_string(key, str(value))
        t_env.create_catalog("lake", CatalogDescriptor.of("lake", settings))

    @contextmanager
    def _blaming(self, statement: Statement) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - PyFlink raises many kinds, and a traceback quotes values
            # Flink looks at a table's options only when an INSERT uses the table.
            if table := _TABLE_AT_FAULT.search(str(error)):
                statement = self._script.creating("TABLE", table[1]) or statement
            sys.exit(describe(self._file, statement, str(error), self._variables))

    @contextmanager
    def _blaming_an_insert(self, t_env: Any) -> Iterator[None]:
        """Flink plans a set as a whole, so after a failure each INSERT is planned by itself."""
        inserts = self._script.inserts
        with self._blaming(inserts[0]):
            try:
                yield
            except Exception:
                for insert in inserts if len(inserts) > 1 else ():
                    with self._blaming(insert):
                        t_env.explain_sql(insert.for_flink(self._variables))
                raise


if __name__ == "__main__":
    copy, file, job_name, runtime_mode = sys.argv[1:]
    SqlJob(read_script(Path(copy).read_text("utf-8")), file, os.environ).submit(job_name, runtime_mode)
