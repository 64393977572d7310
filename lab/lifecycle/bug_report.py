"""`lab doctor --report` describes this machine and its lab for a bug report, without secrets."""

import os
import platform
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import psutil

from lab.artifacts.repository import without_secrets
from lab.core.errors import LabError
from lab.definition.settings import Settings
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.doctor import doctor
from lab.lifecycle.home import Home
from lab.lifecycle.session import runtime_of, stack_of
from lab.runtimes.compose import engine
from lab.runtimes.logs import read_tail

_LOG_LINES = 40
_LINE_LENGTH = 400
# Shorter values, such as `1` and `true`, are switches, and occur in every log.
_SHORTEST_SECRET = 5
_SETTINGS = re.compile(r"(LAB|OPENLINEAGE|DOCKER|PIP|UV|CONDA|MAVEN|AWS|SSL|JAVA)_|\w+_PROXY$|CI$", re.I)
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|secret|token|credential|authorization|jaas|(?:api|access|private).?key"
)
_ASSIGNED = re.compile(
    rf"""(?:{_SECRET_NAME})[\w.-]*\\?["']?\s*[:=]\s*(?=("[^"]*|'[^']*|[^\s,;}}]+))""", re.I
)


def bug_report(settings: Settings, options: StartOptions) -> tuple[str, bool]:
    """Return the report, and whether the checks passed. A part that fails is reported with its error."""
    lines = [
        f"lineage-lab {version('lineage-lab')} on Python {platform.python_version()}, {platform.platform()}",
        f"{os.cpu_count()} cores, {psutil.virtual_memory().total >> 20:,} MiB of memory",
        f"Variables that are set: {', '.join(sorted(filter(_SETTINGS.match, os.environ))) or 'none'}",
    ]
    try:
        lines.append(f"Docker: {engine.describe()}")
    except LabError as error:
        lines.append(f"Docker: {error.cause}")
    try:
        checks = doctor(settings, options)
        lines += ["", *(f"{check.status:8}{check.name}: {check.detail}" for check in checks)]
        ok = all(check.status != "failed" for check in checks)
    except LabError as error:
        lines, ok = [*lines, "", f"failed  {error}"], False
    try:
        lab_text = choose_lab(options, Home(settings.home).read()).path.read_text("utf-8", "replace")
        lines += _servers_and_logs(settings)
    except LabError as error:
        # Without the lab file its secrets are unknown, and a log might hold one.
        lab_text = ""
        lines += ["", f"The logs are left out: {error.cause}"]
    text = _redacted("\n".join(lines), lab_text).replace(f"{Path.home()}/", "~/")
    return "\n".join(line[:_LINE_LENGTH] for line in text.splitlines()), ok


def _servers_and_logs(settings: Settings) -> Iterator[str]:
    logs = {path.stem: read_tail(path) for path in sorted((settings.home / "logs").glob("*.log"))}
    if state := Home(settings.home).read():
        yield f"\nThe lab has --runtime {state.runtime} --lineage {state.lineage} --workers {state.workers}"
        with suppress(LabError):
            stack = stack_of(choose_lab(StartOptions(), state), settings, state)
            runtime = runtime_of(settings, state, stack)
            for name, instance in runtime.instances().items():
                logs[name] = runtime.log(name)
                yield f"{name}: {'alive' if instance.alive else instance.exit_reason}"
    for name, log in logs.items():
        yield f"\nThe end of the log of {name}:"
        yield from log.splitlines()[-_LOG_LINES:]


def _redacted(text: str, lab_text: str) -> str:
    """Hide the values of secrets, and the rest of every line from where it names one."""
    named = set(re.findall(r"\$\{(\w+)", lab_text))
    values = {
        value
        for name, value in os.environ.items()
        if name in named or re.search(rf"{_SECRET_NAME}|_(key|pass|pwd|auth)$", name, re.I)
    }
    values |= {each.lstrip("\"'") for each in _ASSIGNED.findall("\n".join([lab_text, *values]))}
    values |= {line.strip() for value in values for line in value.splitlines()}
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "***")
    text = re.sub(rf"""((?:{_SECRET_NAME})[\w.-]*\\?["']?\s*[:=]|\bbearer ).*""", r"\1 ***", text, flags=re.I)
    return without_secrets(re.sub(r"(://[^\s?]*)\?\S+", r"\1?***", text))
