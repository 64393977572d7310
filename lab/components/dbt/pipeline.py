"""These are the keys of a `dbt` pipeline."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from lab.core.engine import Mistake, Pipeline, Scalar, Text, as_text, require_file

PROJECT_FILE = "dbt_project.yml"
# The settings that name a project's folders, each with its default.
_FOLDERS = {
    **{f"{kind}-paths": f"{kind}s" for kind in ("model", "seed", "test", "macro", "snapshot")},
    "packages-install-path": "dbt_packages",
}
_OWN_OPTIONS = (
    *("--project-dir", "--profiles-dir", "--profile", "--target", "-t", "--target-path", "--log-path"),
    *("--vars", "--no-write-json", "--send-anonymous-usage-stats"),
)


class DbtPipeline(Pipeline, frozen=True, tag="dbt"):
    """A dbt project, which `dbt build` builds in `schema` of the source database."""

    project: Text
    schema: Text = "public"
    vars: dict[str, Any] = msgspec.field(default_factory=dict)
    args: tuple[Scalar, ...] = ()
    process_keys = ("env",)

    def words(self, folder: Path) -> list[str]:
        """Name only what dbt reads, since the project's folder may hold the whole lab."""
        project = folder / self.project
        settings = _settings(project / PROJECT_FILE)
        names = [PROJECT_FILE, "selectors.yml", ".dbtignore"]
        for key, default in _FOLDERS.items():
            given = settings.get(key, default)
            paths = [str(each) for each in (given if isinstance(given, list) else [given])]
            names += paths
            if key == "seed-paths":
                names += (str(file) for each in paths for file in _seeds_like_output(project / each))
        return [os.path.relpath(project / name, folder) for name in names]

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        yield from require_file(folder, f"{self.project}/{PROJECT_FILE}", "project")
        # dbt's own message would not name the file.
        if not _settings(folder / self.project / PROJECT_FILE).get("name"):
            cause = f"{self.project}/{PROJECT_FILE} is no valid YAML in UTF-8, or has no `name`"
            yield ("project",), cause, "Mend it."
        for index, word in enumerate(self.args):
            if (option := as_text(word).partition("=")[0]) in _OWN_OPTIONS:
                yield ("args", index), f"the lab sets {option} itself", "See the keys `schema` and `vars`."


def _seeds_like_output(seeds: Path) -> list[Path]:
    """Data in a folder named `target` or `logs` is taken for a tool's output, unless its file is named."""
    found = (file.relative_to(seeds) for file in seeds.rglob("*.csv")) if seeds.is_dir() else ()
    return [seeds.absolute() / each for each in sorted(found) if {"target", "logs"} & set(each.parts)]


def _settings(file: Path) -> dict[str, Any]:
    import yaml

    try:
        settings = yaml.safe_load(file.read_bytes())
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return {}
    return settings if isinstance(settings, dict) else {}
