"""Short outside programs are run through `run_program`, which adds a timeout and a readable error."""

import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.core.errors import ServiceError

_JAVA_FRAME = re.compile(r"(!|\s)\s*(at [\w$./<>@-]+\(|\.\.\. \d+ (more|common frames))")


def telling_lines(text: str) -> list[str]:
    """Return the lines without Java's stack frames, which would push the error out of any excerpt."""
    return [line[:500] for line in text.splitlines() if line.strip() and not _JAVA_FRAME.match(line)]


def last_lines(text: str, count: int = 25) -> str:
    return "\n".join(f"  | {line}" for line in telling_lines(text)[-count:])


def run_program(
    command: Sequence[str | Path],
    *,
    timeout_s: float,
    remedy: str = "",
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> str:
    """Return the program's standard output, or fail with its exit code and last lines."""
    words = [str(word) for word in command]
    shown = shlex.join(words)[:200]
    try:
        result = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout_s,
            env=environment,
            cwd=folder,
        )
    except subprocess.TimeoutExpired:
        raise ServiceError(f"`{shown}` did not end within {timeout_s:g} s.", remedy) from None
    except OSError as error:
        raise ServiceError(f"`{shown}` could not be started: {error.strerror}.", remedy) from None
    if result.returncode != 0:
        said = last_lines(result.stdout + result.stderr)
        raise ServiceError(f"`{shown}` ended with exit code {result.returncode}:\n{said}", remedy)
    return result.stdout
