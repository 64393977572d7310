"""Check a pipeline's `requirements`, `env` and `cwd`."""

import re
from collections.abc import Iterator
from pathlib import Path

from lab.core.engine import PROCESS_KEYS, Mistake, Pipeline, as_text

# A name, with extras, versions and a marker. No option, path or URL, which could hold a password.
_REQUIREMENT = re.compile(
    r"""[A-Za-z0-9][\w.-]* *(\[[\w., -]*\])? *([<>=!~(][\w <>=!~.,*+()-]*)?(;[\w <>=!~.'"()-]+)?"""
)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_INSTEAD = {
    "requirements": "Take it out: this engine runs no Python of yours.",
    "env": "Take it out: this engine starts no process for the pipeline.",
    "cwd": "Take it out: this engine chooses its own folder.",
}


def process_mistakes(pipeline: Pipeline, folder: Path) -> Iterator[Mistake]:
    for key in PROCESS_KEYS:
        if getattr(pipeline, key) and key not in pipeline.process_keys:
            yield (key,), f"a `{pipeline.kind}` pipeline takes no `{key}`", _INSTEAD[key]
    for index, requirement in enumerate(pipeline.requirements):
        if not _REQUIREMENT.fullmatch(requirement) or requirement.endswith((".txt", ".whl", ".tar.gz")):
            remedy = 'Write it like inflection==0.5.1. Quote one with a comma: "pandas>=2,<3".'
            yield ("requirements", index), "this is no requirement of a package on PyPI", remedy
    for name, value in pipeline.env.items():
        if not _VARIABLE.fullmatch(name):
            yield ("env", name), f"{name!r} is no name of a variable", "Use letters, digits and underscores."
        elif "\0" in as_text(value):
            yield ("env", name), "no variable can hold a NUL character", "Take it out."
    if pipeline.cwd and ("\0" in pipeline.cwd or not pipeline.working_folder(folder).is_dir()):
        yield ("cwd",), f"there is no folder {folder / pipeline.cwd}", "Paths are relative to the lab file."
