"""This package reads the corpus of query shapes. README.md describes its files."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

FOLDER = Path(__file__).parent


class Shape(NamedTuple):
    name: str
    sql: str

    @property
    def is_query(self) -> bool:
        """Tell whether it only yields rows, which its runner puts into `shop.result`."""
        return self.sql.startswith(("select", "with"))


def shapes(dialect: str) -> list[Shape]:
    found = []
    for path in sorted(each for each in (FOLDER / "shapes").glob("*.sql") if "." not in each.stem):
        own = path.with_suffix(f".{dialect}.sql")
        text = (own if own.exists() else path).read_text(encoding="utf-8")
        limit = re.search(r"^-- dialects:(.*)", text, re.MULTILINE)
        if not limit or dialect in limit[1].split():
            found.append(Shape(path.stem, re.sub(r"(?m)^--.*\n", "", text).strip()))
    return found


def tables() -> dict[str, dict[str, Any]]:
    """Return each table's entry, as a lab file would have it. A `seed` is relative to `FOLDER`."""
    return dict(YAML(typ="safe").load(FOLDER / "tables.yaml")["datasets"])
