"""A job's own error, out of all that its engine printed around it."""

import re

from lab.errors import CheckError
from lab.programs import telling_lines

_LAUNCHERS_COMPLAINT = re.compile(r"ProgramAbortException|Python process exits with code|ERROR PythonDriver")
_LINES_SHOWN = 30


class JobFailedError(CheckError):
    """`error` is the job's own words."""

    def __init__(self, pipeline: str, error: str, log: str | None = None) -> None:
        indented = "\n".join(f"  | {line}" for line in error.splitlines())
        super().__init__(f"{pipeline} failed:\n{indented}", f"The whole log: `lab logs {log or pipeline}`.")
        self.error = error


def own_error(output: str) -> str:
    lines = [line for line in telling_lines(output) if not _LAUNCHERS_COMPLAINT.search(line)]
    return "\n".join(lines[-_LINES_SHOWN:])
