"""This module shortens a verdict, by giving the checks that simply passed one line for each group."""

import re
from collections import Counter

from lab.core.checks import Check, Verdict
from lab.lineage.wording import listed
from lab.report.text import checks_text

_GROUP_AND_MEMBER = re.compile(r"(lineage\.\w+|data\.private|[^.]*)\.(.*)", re.DOTALL)
_NAMES = r"[^;\n]+"
# What a check says when it has nothing to add. Any other words may be a caveat, so they are printed:
# when a check is reworded, its line comes back until it is listed here, and nothing gets lost.
_ROUTINE = {
    "lineage": (
        r"no dataset is split in two|no other job has datasets|[\d,]+ events, none held back; repairs: none"
        r"|\w+'s column views of \d+ datasets lead back through \d+ edges"
    ),
    "lineage.dataset": _NAMES,
    "lineage.job": rf"(reads {_NAMES}; )?(reads|writes) {_NAMES}",
    "lineage.state": r"RUNNING|COMPLETED",
    "lineage.columns": r"[\d,]+ columns?( and the indirect inputs)? as listed",
    "lineage.private": rf"unmasked values (reach only|stay in) {_NAMES}",
    "lineage.fresh": rf"{_NAMES} was written {_NAMES}; the limit is {_NAMES}",
    "pipeline": r"has committed all its input|is up to date|has sent its batches",
    "seed": rf"was given the [\d,]+ rows? of {_NAMES}",
    "data.private": rf"searched {_NAMES} for [1-9][\d,]* distinct values?, and found none",
}
# The user's own checks, whose words only the user can judge. They go into the group's line.
_OWN = "data"
# What needs attention ends up nearest the prompt.
_ORDER = ("passed", "skipped", "failed")


def brief_verdict_text(verdict: Verdict) -> str:
    groups: dict[str, list[Check]] = {}
    for check in filter(_simply_passed, verdict.checks):
        groups.setdefault(_split(check)[0], []).append(check)
    sizes = Counter(_split(check)[0] for check in verdict.checks)
    mixed = {_split(check)[0] for check in verdict.checks if check.status != "passed"}
    folded = [
        _fold(group, checks, f" of {sizes[group]:,}" if group in mixed else "")
        for group, checks in groups.items()
    ]
    others = [check for check in verdict.checks if not _simply_passed(check)]
    return checks_text(verdict, [*folded, *sorted(others, key=lambda check: _ORDER.index(check.status))])


def _split(check: Check) -> tuple[str, str]:
    match = _GROUP_AND_MEMBER.fullmatch(check.name)
    return (match[1], match[2]) if match else (check.name, check.name)


def _simply_passed(check: Check) -> bool:
    group = _split(check)[0]
    if check.status != "passed" or len(check.detail.splitlines()) > 1:
        return False
    return group == _OWN or re.fullmatch(_ROUTINE.get(group, ""), check.detail) is not None


def _fold(group: str, checks: list[Check], share: str) -> Check:
    if len(checks) == 1:
        return checks[0]
    told = {_split(check)[1]: check.detail.strip() for check in checks}
    if group == _OWN:
        members = ", ".join(f"{name} ({detail})" if detail else name for name, detail in told.items())
    else:
        members = listed(told, limit=8)
    return Check(group, "passed", f"{len(checks):,}{share} checks: {members}")
