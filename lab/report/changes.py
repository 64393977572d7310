"""This module writes a diff for a terminal, for a pull request and for a program."""

import re
from collections import Counter
from collections.abc import Sequence

import msgspec

from lab.lineage.questions.comparison import VERBS
from lab.lineage.questions.diff import Change
from lab.lineage.wording import listed
from lab.report.lines import joined, printable

_SIGNS = {"failed": "!", "skipped": "?", "removed": "-", "changed": "~", "added": "+"}
# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_CHARACTERS = 60_000
_DETAILS_SHOWN = 40


def _summary(changes: Sequence[Change]) -> str:
    tally = Counter(change.change for change in changes)
    return ", ".join(f"{tally[verb]:,} {verb}" for verb in VERBS if tally[verb])


def _kind(change: Change) -> str:
    return "SQL" if change.kind == "sql" else change.kind.replace("_", " ")


def _details(change: Change) -> list[str]:
    hidden = len(change.details) - _DETAILS_SHOWN
    more = [f"... and {hidden:,} more lines; --json has them all"] if hidden > 0 else []
    return [*change.details[:_DETAILS_SHOWN], *more]


def _downstream(change: Change) -> list[str]:
    return [
        each.label if each.effect == "direct" else f"{each.label} ({each.effect})"
        for each in change.downstream
    ]


def change_summary(change: Change) -> str:
    return f"{_kind(change)} {change.change}: {change.description}"


def change_evidence(change: Change) -> list[str]:
    return _details(change) + [f"downstream: {listed(_downstream(change))}"] * bool(change.downstream)


def changes_text(changes: Sequence[Change]) -> str:
    if not changes:
        return "No difference in lineage."
    lines = []
    for change in changes:
        lines.append(f"{_SIGNS[change.change]} {change_summary(change)}")
        lines += [f"    {line}" for line in change_evidence(change)]
        if change.owners:
            lines.append(f"    owners: {listed(change.owners)}")
    return joined([*lines, "", f"Lineage differs: {_summary(changes)}."])


def changes_document(changes: Sequence[Change], *, ok: bool, warnings: Sequence[str]) -> dict[str, object]:
    return {"ok": ok, "changes": msgspec.to_builtins(changes), "warnings": list(warnings)}


def changes_markdown(changes: Sequence[Change], warnings: Sequence[str] = ()) -> str:
    lines = [f"### Lineage: {_summary(changes) or 'no difference'}", ""]
    lines += [f"> **Warning:** {_code(warning)}\n" for warning in warnings[:10]]
    if changes:
        lines += ["| Change | What | Downstream | Owners |", "|---|---|---|---|"]
    room = _MARKDOWN_CHARACTERS - sum(map(len, lines))
    blocks = []
    for number, change in enumerate(changes):
        title = f"{_kind(change)} {change.change}"
        cells = [
            title if change.change == "added" else f"**{title}**",
            _code(change.description),
            listed(map(_code, _downstream(change))),
            listed(map(_code, change.owners)) if change.owners else "",
        ]
        row = "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        block = _block(change)
        room -= len(row) + len(block) + 1
        if room < 0:
            lines += ["", f"{len(changes) - number:,} more are left out; `lab diff` lists them all."]
            break
        lines.append(row)
        blocks.append(block)
    return ("\n".join(lines) + "".join(blocks)).rstrip()


def _block(change: Change) -> str:
    """Set the lines of changed SQL or of an error in a block, since a table's cell cannot hold them."""
    if not change.details:
        return ""
    text = joined(_details(change))
    fence, language = "``" + _fence(text), "diff" if change.kind == "sql" else "text"
    title = f"{_kind(change)} {change.change}: {_code(change.description)}"
    return f"\n\n{title}\n\n{fence}{language}\n{text}\n{fence}"


def _fence(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)


def _code(text: str) -> str:
    """In a code span a name is neither markup, nor a link, nor a mention of someone."""
    fence, padding = _fence(text), " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"
