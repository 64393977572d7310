"""This module parses SQL with sqlglot, within limits of size and nesting."""

import logging
import re
from functools import lru_cache
from typing import NamedTuple

from sqlglot import Dialect, Dialects, Token, TokenType, exp
from sqlglot.errors import SqlglotError

from lab.lineage.witness.values import NotFollowedError

MOST_CHARACTERS = 200_000
DEEPEST_NESTING = 20
# sqlglot has no dialect for Flink, whose quotes and functions are closest to Spark's.
_DIALECTS = {each.value: each.value for each in Dialects} | {"flink": "spark"}
_TEMPLATE = re.compile(r"\{\{\s*[a-z_]|\{%|\$\{", re.IGNORECASE)
_NESTING = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END), -1),
}

# sqlglot logs each statement that it does not understand, and SQL can hold a password.
logging.getLogger("sqlglot").disabled = True


class Parsed(NamedTuple):
    """`dropped` holds the names that are in the text and not in the tree, in lower case."""

    statements: list[exp.Expr]
    dropped: set[str]


@lru_cache(maxsize=256)
def parse(text: str, dialect: str) -> Parsed:
    if dialect == "clickhouse":
        raise NotFollowedError("ClickHouse lets an alias hide a column anywhere in a query")
    if len(text) > MOST_CHARACTERS:
        raise NotFollowedError(f"it is longer than {MOST_CHARACTERS:,} characters")
    if _TEMPLATE.search(text):
        raise NotFollowedError("it is a template")
    grammar = Dialect.get_or_raise(_DIALECTS.get(dialect, ""))
    text = text.removeprefix("\ufeff")
    try:
        tokens = grammar.tokenize(text)
        depth = 0
        for token in tokens:
            depth = max(0, depth + _NESTING.get(token.token_type, 0))
            if depth > DEEPEST_NESTING:
                raise NotFollowedError(f"it is nested more than {DEEPEST_NESTING} deep")
        parsed = grammar.parser().parse(tokens, text)
    # On broken SQL, the code that builds a function's node fails in ways of its own.
    except (SqlglotError, ValueError, LookupError, AttributeError, TypeError, AssertionError):
        kind = f"{dialect} SQL" if _DIALECTS.get(dialect) else "SQL"
        raise NotFollowedError(f"sqlglot cannot parse it as {kind}") from None
    statements = [each for each in parsed if each and not isinstance(each, exp.Semicolon)]
    return Parsed(statements, _dropped(tokens, statements))


def _dropped(tokens: list[Token], statements: list[exp.Expr]) -> set[str]:
    """sqlglot passes over arguments that it does not expect, and takes some for units of time."""
    kept = {each.meta.get("start") for statement in statements for each in statement.find_all(exp.Identifier)}
    return {
        token.text.casefold()
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if token.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
        and token.start not in kept
        # These make it a keyword, a type, a unit or a function.
        and not before.text.isalpha()
        and before.token_type not in (TokenType.NUMBER, TokenType.STRING, TokenType.R_PAREN, TokenType.DCOLON)
        and after.token_type not in (TokenType.L_PAREN, TokenType.FROM)
    }
