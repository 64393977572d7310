"""This module turns Flink's errors into a few lines that name the user's statement, and no secret."""

import re
from collections.abc import Mapping

from lineage_emitters._sql.statements import Statement

_CLASS_NAME = re.compile(r"^(?:(?:[\w$]+\.)+[\w$]*(?:Exception|Error)\b:? ?)+")
# What follows these is a table's options with their values, or all that the grammar allows.
_LISTINGS = re.compile(r"\n\s*(?:Table options are:|Catalog options are:|Was expecting one of:).*", re.DOTALL)
_POSITION = re.compile(r"\bline (\d+), column \d+")
_LONGEST_CAUSE = 600


def describe(file: str, statement: Statement, trace: str, variables: Mapping[str, str]) -> str:
    """Word the error, given as the Java stack trace that PyFlink's errors print as."""
    if "Cannot map checkpoint/savepoint state" in trace:
        return (
            f"{file} now compiles to other operators, so the job cannot resume from its checkpoint.\n"
            "Undo the edit, or start from the beginning with `lab reset` and `lab up`."
        )
    causes: list[str] = []
    for part in _without_values(trace, variables).split("\nCaused by: "):
        message = re.sub(r"^An error occurred while calling \S+\n: ", "", part.partition("\n\tat ")[0])
        message = " ".join(_LISTINGS.sub("", _CLASS_NAME.sub("", message.strip())).split())[:_LONGEST_CAUSE]
        message = message.replace("SQL validation failed. SQL validation failed.", "SQL validation failed.")
        if message and not any(message in each for each in causes):
            causes.append(message)
    lines = range(statement.line, statement.tokens[-1].line + 1)
    named = (int(line) for line in _POSITION.findall(" ".join(causes)))
    line = next((each for each in named if each in lines), statement.line)
    return "\n".join([f"{file}, line {line}, in `{statement.heading}`:", *causes])


def _without_values(text: str, variables: Mapping[str, str]) -> str:
    """Put each variable's name back in place of its value, be its quotes doubled or not."""
    names = {
        spelling: name
        for name, value in variables.items()
        for spelling in (value, value.replace("'", "''"), value.replace("`", "``"))
        if value
    }
    if not names:
        return text
    # A short value, such as `1` or `lab`, is also a part of many words and of every position.
    choices = (
        re.escape(each) if len(each) >= 8 else rf"(?<!\w)(?<!line )(?<!column ){re.escape(each)}(?!\w)"
        for each in sorted(names, key=len, reverse=True)
    )
    return re.sub("|".join(choices), lambda found: f"${{env:{names[found[0]]}}}", text)
