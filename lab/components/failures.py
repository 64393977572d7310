"""Find a job's own error in all that its engine printed around it."""

import re
from collections.abc import Callable, Iterator

from lab.core.engine import Context, JobFailedError
from lab.runtimes.logs import log_size, read_tail

_LAUNCHERS_COMPLAINT = re.compile(
    r"ProgramAbortException|Python process exits with code|ERROR (PythonDriver|CliFrontend)"
    r"|Recovery is suppressed by"
)
# Flink's client says its error again below this, without the warnings of its start.
_CLIENTS_HEADING = "The program finished with the following exception:"
_JAVA_FRAME = re.compile(r"\s+(at (?:[\w.@-]*/)*([\w$.<>-]+)\(|\.\.\. \d+ (more|common frames))")
# Frames of the engines, of what they are built on, and of the code that they generate, which has no package.
_ENGINES_CODE = re.compile(
    r"(org\.(apache|codehaus|sparkproject|eclipse|glassfish)|com\.(sun|google|fasterxml)|io\.(netty|openlineage)"
    r"|javax?|jdk|sun|scala|py4j|pemja|software\.amazon)\.|\w+\$\d+\."
)
_PYTHON_TRACEBACK = "Traceback (most recent call last):"
_LINES_SHOWN = 30
_WIDEST_LINE = 500


def require_success(context: Context, name: str, run_process: Callable[[], int]) -> str:
    """Run a pipeline's process, and return the end of what it printed. Raise that if it fails."""
    start = log_size(context.log(name))
    exit_code = run_process()
    said = own_error(context.endpoints.hide_secrets(read_tail(context.log(name), start)))
    if exit_code != 0:
        raise JobFailedError(name, said or f"Exit code {exit_code}.")
    return said


def own_error(output: str) -> str:
    """Return the end of the output or, if there is a Python traceback, the last one and what follows it."""
    lines = list(_telling_lines(output))
    starts = [number for number, line in enumerate(lines) if line.rstrip().endswith(_PYTHON_TRACEBACK)]
    if not starts:
        lines = list(_telling_lines(output.rpartition(_CLIENTS_HEADING)[2])) or lines
        return "\n".join(lines[-_LINES_SHOWN:])
    lines = lines[starts[-1] :]
    if len(lines) <= _LINES_SHOWN:
        return "\n".join(lines)
    # The exception's line follows the frames, and Spark follows it with a plan of any length.
    message = next((number for number, line in enumerate(lines) if number and not line[0].isspace()), 0)
    middle = max(message - _LINES_SHOWN // 3, _LINES_SHOWN // 3)
    kept = lines[middle : middle + _LINES_SHOWN * 2 // 3]
    gap = ["  ..."] if middle > _LINES_SHOWN // 3 else []
    return "\n".join([*lines[: _LINES_SHOWN // 3], *gap, *kept])


def _telling_lines(output: str) -> Iterator[str]:
    """Keep of each Java stack only the first frame that is the user's, since it has the file and line."""
    wants_frame = True
    for line in output.splitlines():
        if frame := _JAVA_FRAME.match(line):
            if wants_frame and frame[2] and not _ENGINES_CODE.match(frame[2]):
                wants_frame = False
                yield f"  {line.strip()}"[:_WIDEST_LINE]
        elif line.strip() and not _LAUNCHERS_COMPLAINT.search(line):
            wants_frame = True
            yield line[:_WIDEST_LINE]
