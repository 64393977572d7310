"""This module sorts a file's statements into those that prepare a job, and the INSERTs that are the job."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lineage_emitters._sql.statements import VARIABLE, ScriptError, Statement, split_statements

_PREPARING = (
    "CREATE",
    "ALTER",
    "DROP",
    "USE",
    "ADD",
    "LOAD",
    "UNLOAD",
    "SHOW",
    "DESCRIBE",
    "DESC",
    "EXPLAIN",
)
_TABLE_FROM_QUERY = re.compile(r"(CREATE |OR |REPLACE |TEMPORARY )+TABLE (.* )?AS ")
_SET_OPENINGS = (["EXECUTE", "STATEMENT", "SET", "BEGIN"], ["BEGIN", "STATEMENT", "SET"])
_QUOTED = r"'(?:[^']|'')*'"
_SETTING = re.compile(rf"(?i)SET\s*({_QUOTED}|[\w.-]+)\s*=\s*({_QUOTED}|[^\s']+)|RESET\s*({_QUOTED}|[\w.-]+)")
_SHAPE = "Put its INSERTs between `EXECUTE STATEMENT SET BEGIN` and `END;`, or make two pipelines."


@dataclass(frozen=True)
class Setting:
    """A setting is a SET, or a RESET if it has no value."""

    statement: Statement
    key: str
    value: str | None

    def filled(self, variables: Mapping[str, str]) -> str | None:
        return self.value and VARIABLE.sub(lambda found: variables[found[1]], self.value)


@dataclass(frozen=True)
class Script:
    preparation: list[Statement | Setting]
    inserts: list[Statement]

    @property
    def settings(self) -> list[Setting]:
        return [each for each in self.preparation if isinstance(each, Setting)]

    @property
    def variables(self) -> dict[str, int]:
        """Return each variable that the script needs, with the first line that names it."""
        statements = [each.statement if isinstance(each, Setting) else each for each in self.preparation]
        lines: dict[str, int] = {}
        for token in (token for each in (*statements, *self.inserts) for token in each.code):
            for name in VARIABLE.findall(token.text):
                lines.setdefault(name, token.line)
        return lines

    @property
    def query(self) -> str:
        """Return the views and the INSERTs. The tables' definitions are left out for their passwords."""
        views = [each for each in self.preparation if isinstance(each, Statement) and _is_view(each)]
        return ";\n".join(each.for_lineage() for each in (*views, *self.inserts))

    def creating(self, kind: str, name: str) -> Statement | None:
        """Find the last statement that creates a TABLE or a CATALOG with this last part of a name."""
        named = rf"(\S+ \. )*`?{re.escape(name.upper())}`? "
        pattern = re.compile(rf"CREATE (TEMPORARY )?{kind} (IF NOT EXISTS )?{named}")
        statements = (each for each in reversed(self.preparation) if isinstance(each, Statement))
        return next((each for each in statements if pattern.match(" ".join(each.outline))), None)


def read_script(text: str) -> Script:
    """Raise ScriptError unless the text prepares one job, and ends with it."""
    preparation: list[Statement | Setting] = []
    statements = iter(split_statements(text))
    for statement in statements:
        if (inserts := _job(statement, statements)) is None:
            preparation.append(_preparing(statement))
        elif further := next(statements, None):
            cause = f"`{further.heading}` follows the job of line {statement.line}, which must be last"
            starts_job = further.outline[0] in ("INSERT", "EXECUTE", "BEGIN")
            raise ScriptError(further.line, cause, _SHAPE if starts_job else "Move it up, or take it out.")
        else:
            return Script(preparation, inserts)
    raise ScriptError(
        text.rstrip().count("\n") + 1, "the file ends without an INSERT", "Add the job's INSERT."
    )


def _job(first: Statement, following: Iterator[Statement]) -> list[Statement] | None:
    """Return the INSERTs of the job that begins here, if one does."""
    outline = first.outline
    for opening in _SET_OPENINGS:
        if outline[: len(opening)] == opening:
            return _statement_set(first, first.after(len(opening)), following)
    insert = first.after(1) if outline[0] == "EXECUTE" else first
    return [insert] if insert and insert.outline[0] == "INSERT" else None


def _statement_set(opening: Statement, first: Statement | None, rest: Iterator[Statement]) -> list[Statement]:
    inserts = []
    statement = first or next(rest, None)
    while statement and statement.outline != ["END"]:
        if statement.outline[0] != "INSERT":
            cause = f"`{statement.heading}` is in a statement set, which holds only INSERTs"
            raise ScriptError(statement.line, cause, "Move it above the set.")
        inserts.append(statement)
        statement = next(rest, None)
    if not statement or not inserts:
        cause = f"the statement set that begins here has no {'INSERT' if statement else 'END'}"
        raise ScriptError(opening.line, cause, "It holds INSERTs, each with a semicolon, and then `END;`.")
    return inserts


def _preparing(statement: Statement) -> Statement | Setting:
    outline = statement.outline
    if outline[0] in ("SET", "RESET"):
        return _setting(statement)
    if _TABLE_FROM_QUERY.match(" ".join(outline)):
        cause = f"`{statement.heading}` would start a job whose plan cannot be read"
        raise ScriptError(statement.line, cause, "Create the table first, and fill it with an INSERT.")
    if outline[0] not in _PREPARING:
        remedy = "A job's file has SET, USE, CREATE, ALTER and DROP, and then its INSERT."
        raise ScriptError(statement.line, f"`{statement.heading}` neither prepares a job nor is one", remedy)
    if "INSERT" in outline and outline[0] != "EXPLAIN":
        cause = f"`{statement.heading}` runs on into an INSERT"
        raise ScriptError(statement.line, cause, "End it with a semicolon.")
    return statement


def _setting(statement: Statement) -> Setting:
    found = _SETTING.fullmatch("".join(each.text if each.is_code else " " for each in statement.tokens))
    if not found:
        remedy = "Write SET 'key' = 'value'; or RESET 'key';."
        raise ScriptError(statement.line, f"this {statement.outline[0]} cannot be read", remedy)
    return Setting(statement, _unquoted(found[1] or found[3]), found[2] and _unquoted(found[2]))


def _unquoted(text: str) -> str:
    return text[1:-1].replace("''", "'") if text.startswith("'") else text


def _is_view(statement: Statement) -> bool:
    return statement.outline[0] == "CREATE" and "VIEW" in statement.outline[1:3]
