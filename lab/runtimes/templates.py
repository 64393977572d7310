"""The templates in stacks/ are rendered strictly: an undefined variable is an error."""

import functools
import json
from typing import TYPE_CHECKING

from lab.resources import STACKS

if TYPE_CHECKING:
    import jinja2


def java_property(value: object) -> str:
    """Escape a key or a value for a Java properties file, which is read as Latin-1."""
    units = str(value).encode("utf-16-be").hex(" ", 2).split()
    text = "".join(chr(int(unit, 16)) if "0020" <= unit < "007f" else f"\0{unit}" for unit in units)
    return text.replace("\\", "\\\\").replace("\0", "\\u")


@functools.cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(STACKS),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["property"] = java_property
    # JSON is YAML, and keeps any text a text.
    environment.filters["yaml"] = lambda value: json.dumps(value, ensure_ascii=False)
    environment.filters["compose"] = lambda value: json.dumps(value, ensure_ascii=False).replace("$", "$$")
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(f"{template}.j2").render(values)
