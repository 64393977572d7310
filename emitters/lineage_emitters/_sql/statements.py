"""This module cuts a text of Flink SQL into statements, by the lexical rules of Flink's own parser."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

VARIABLE = re.compile(r"\$\{env:(\w+)\}")
_TOKEN = re.compile(
    r"""(?P<space>\s+)
    | (?P<hint>/\*\+)
    | (?P<comment>(?:--|//)[^\n]* | /\*.*?\*/)
    | (?P<escaped>[eE]'(?:[^'\\]|\\.|'')*+' | [uU]&'(?:[^']|'')*+')
    | (?P<quoted>'(?:[^']|'')*+' | `(?:[^`\n]|``)*+`)
    | (?P<unclosed>[eE]?' | ` | /\*)
    | (?P<variable>\$\{env:\w+\})
    | (?P<word>\w+)
    | (?P<symbol>\*/ | .)""",
    re.VERBOSE | re.DOTALL,
)
_UNCLOSED = {"'": "text in quotes", "`": "name in backticks", "*": "comment"}


class ScriptError(Exception):
    """A mistake is on this line of the file."""

    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(f"line {line}: {cause}. {remedy}")
        self.line, self.cause, self.remedy = line, cause, remedy


class Token(NamedTuple):
    kind: str
    text: str
    line: int
    column: int

    @property
    def is_code(self) -> bool:
        return self.kind not in ("space", "comment")

    def filled(self, variables: Mapping[str, str]) -> str:
        """Put the variables' values in, with their quotes doubled, so that none can end its text."""
        if self.kind != "quoted":
            return self.text
        quote = self.text[0]
        return VARIABLE.sub(lambda found: variables[found[1]].replace(quote, quote * 2), self.text)


@dataclass(frozen=True)
class Statement:
    """A statement's tokens run from its first word to its last, without the semicolon."""

    tokens: tuple[Token, ...]

    @property
    def line(self) -> int:
        return self.tokens[0].line

    @property
    def code(self) -> list[Token]:
        return [each for each in self.tokens if each.is_code]

    @property
    def outline(self) -> list[str]:
        """Return the tokens that are outside all parentheses, in capitals."""
        outside, depth = [], 0
        for token in self.code:
            if depth == 0:
                outside.append(token.text.upper())
            depth += {"(": 1, ")": -1}.get(token.text, 0)
        return outside

    @property
    def heading(self) -> str:
        """Return its first words, which say what it does and hold no value."""
        text = "".join(each.text if each.is_code else " " for each in self.tokens)
        words = re.split(r"(?i)['(]|/\*|\b(?:as|select|with|values)\b", text[1:], maxsplit=1)[0]
        return " ".join((text[0] + words).split()[:8])

    def after(self, count: int) -> "Statement | None":
        """Return what follows so many words, if anything."""
        rest = self.code[count:]
        return Statement(self.tokens[self.tokens.index(rest[0]) :]) if rest else None

    def for_flink(self, variables: Mapping[str, str]) -> str:
        """Return the text at its place in the file, so that Flink's errors count the file's lines."""
        margin = "\n" * (self.line - 1) + " " * (self.tokens[0].column - 1)
        return margin + "".join(each.filled(variables) for each in self.tokens)

    def for_lineage(self) -> str:
        """Return the text without values of variables, comments and hints, which may all hold passwords."""
        kept, in_hint = [], False
        for token in self.tokens:
            in_hint |= token.kind == "hint"
            kept.append(" " if in_hint or token.kind == "comment" else token.text)
            in_hint &= token.text != "*/"
        return "\n".join(line.rstrip() for line in "".join(kept).split("\n") if line.strip())


def split_statements(text: str) -> list[Statement]:
    """Raise ScriptError for what is never closed, and for a variable that would not stay text."""
    groups: list[list[Token]] = [[]]
    for token in _tokens(text):
        if token.text == ";":
            groups.append([])
        elif token.is_code or groups[-1]:
            groups[-1].append(token)
    for tokens in groups:
        while tokens and not tokens[-1].is_code:
            tokens.pop()
    return [Statement(tuple(tokens)) for tokens in groups if tokens]


def _tokens(text: str) -> Iterator[Token]:
    line, line_start = 1, 0
    for found in _TOKEN.finditer(text):
        token = Token(found.lastgroup or "", found[0], line, found.start() - line_start + 1)
        if token.kind == "unclosed":
            remedy = "Close it. Inside quotes, a quote is written twice."
            raise ScriptError(line, f"the {_UNCLOSED[token.text[-1]]} that begins here has no end", remedy)
        if token.kind in ("variable", "escaped") and (variable := VARIABLE.search(token.text)):
            remedy = (
                f"Write '{variable[0]}' for a value, with a CAST if need be, or `{variable[0]}` for a name."
            )
            raise ScriptError(
                line, f"{variable[0]} is not in plain quotes, so it would not stay text", remedy
            )
        yield token
        if "\n" in token.text:
            line, line_start = line + token.text.count("\n"), found.start() + token.text.rindex("\n") + 1
