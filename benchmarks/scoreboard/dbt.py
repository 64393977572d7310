"""One dbt project has a model for each shape."""

import re
from collections.abc import Sequence

import yaml

from benchmarks.corpus import Shape
from benchmarks.scoreboard.duck import SOURCES
from benchmarks.scoreboard.labs import Jobs

_PROJECT = {
    "name": "shapes",
    "profile": "lab",
    "models": {"+materialized": "table"},
    "on-run-start": "create or replace function shout(text) returns text return upper($1)",
}


def jobs(shapes: Sequence[Shape]) -> Jobs:
    sources = {"version": 2, "sources": [{"name": "shop", "tables": [{"name": each} for each in SOURCES]}]}
    files = {"dbt_project.yml": yaml.safe_dump(_PROJECT), "models/sources.yml": yaml.safe_dump(sources)}
    for shape in shapes:
        model = re.sub(r"\bshop\.(\w+)", r"{{ source('shop', '\1') }}", shape.sql)
        files[f"models/{shape.name}.sql"] = f"{model}\n"
    pipeline = {"engine": "dbt", "project": "shapes", "schema": "shop"}
    return Jobs({"shapes": pipeline}, {f"shapes/{path}": text for path, text in files.items()}, True)
