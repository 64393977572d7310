"""A YAML file is read into a tree that remembers its lines, within limits of size, depth and aliases.

PyYAML parses the file, but does not build the tree: its composer refuses an anchor that is defined twice,
which YAML allows, and it checks neither repeated keys nor how far aliases expand.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import yaml

from lab.core.errors import InputError, error_at
from lab.definition.text import MIB, read_text

MAX_BYTES = 16 * MIB
MAX_DEPTH = 50
MAX_ALIASED_VALUES = 100_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PASTED_SPACES = re.compile(r"^[ \xa0]+|(?<=\w:)\xa0", re.MULTILINE)


class Node(msgspec.Struct):
    """A node is a value and its line, or its key's line. `size` and `height` count through aliases."""

    value: "str | list[Node] | dict[str, Node]"
    line: int
    quoted: bool = False
    size: int = 1
    height: int = 0


def yaml_text(path: Path) -> str:
    # Text copied from a web page often has no-break spaces in its indentation, and after its keys.
    return _PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), read_text(path, limit_bytes=MAX_BYTES))


def read_tree(path: Path) -> Node:
    text = yaml_text(path)
    try:
        return _Composer(path, yaml.parse(text, Loader=_LOADER)).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise error_at(path, line, "there is a control character here.", "Remove it.") from None


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> InputError:
    lines = text.rstrip("\n").split("\n")
    line = min(error.problem_mark.line + 1, len(lines)) if error.problem_mark else 1
    if re.match(r" *\t", lines[line - 1]):
        return error_at(path, line, "the line is indented with a tab.", "YAML is indented with spaces.")
    if lines[line - 1].startswith("```"):
        return error_at(path, line, "this is a Markdown code fence.", "Remove the lines that start with ```.")
    context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return error_at(
        path,
        line,
        f"not valid YAML: {error.problem}{context}.",
        "Check the indentation and the brackets, and quote values that hold ': ' or start with *, @ or {.",
    )


class _Composer:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._aliased_values = 0

    def document(self) -> Node:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        roots = (self._node(next(self._events), 0) for _ in starts)
        filled = (root for root in roots if root.value != "")
        root = next(filled, None)
        if root is None:
            raise error_at(self._path, 1, "the file is empty.", "Check that it is the right file, and saved.")
        if second := next(filled, None):
            raise error_at(self._path, second.line, "a second YAML document starts here.", "Keep one a file.")
        return root

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, depth)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise error_at(self._path, line, f"the YAML tag {event.tag} is not supported.", "Remove it.")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(event.value, line, quoted=bool(event.style or event.tag))
        else:
            self._check_depth(depth + 1, line)
            children = []
            while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
                children.append(self._node(child, depth + 1))
            node = Node(
                self._mapping(children) if isinstance(event, yaml.MappingStartEvent) else children,
                line,
                size=1 + sum(each.size for each in children),
                height=1 + max((each.height for each in children), default=0),
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _check_depth(self, depth: int, line: int) -> None:
        if depth > MAX_DEPTH:
            raise error_at(self._path, line, f"nested deeper than {MAX_DEPTH} levels.", "Flatten it.")

    def _alias(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self._anchors:
            cause = f"*{anchor} is an alias, and no finished value is anchored as &{anchor}."
            raise error_at(self._path, line, cause, "If it is a pattern, put it in quotes.")
        node = self._anchors[anchor]
        self._check_depth(depth + node.height, line)
        self._aliased_values += node.size
        if self._aliased_values > MAX_ALIASED_VALUES:
            cause = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values."
            raise error_at(self._path, line, cause, "Do not nest aliases within aliases.")
        return msgspec.structs.replace(node, line=line)

    def _mapping(self, children: list[Node]) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                raise error_at(self._path, key.line, "a key must be text.", "Put the value in quotes.")
            if key.value == "<<" and not key.quoted:
                for source in value.value if isinstance(value.value, list) else [value]:
                    if not isinstance(source.value, dict):
                        raise error_at(
                            self._path, key.line, "<< can only merge mappings.", "Check its alias."
                        )
                    merged = source.value | merged
            elif key.value in own:
                cause = f"the key '{key.value}' is already on line {own[key.value].line}."
                raise error_at(self._path, key.line, cause, "Remove or rename one of the two.")
            else:
                value.line = key.line
                own[key.value] = value
        return merged | own
