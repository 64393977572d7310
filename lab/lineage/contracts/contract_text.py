"""This module writes a contract as YAML, afresh or over a file whose comments and layout it keeps."""

import io
import sys
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from lab.core.errors import InputError
from lab.lineage.contracts.contract import Contract


def contract_text(contract: Contract) -> str:
    return _dump(_styled(msgspec.to_builtins(contract)))


def updated_text(text: str, earlier: Contract, contract: Contract) -> str:
    """`text` is the file that `earlier` was read from. Only what differs is rewritten."""
    if contract == earlier:
        return text
    try:
        document = _yaml().load(text)
    except (YAMLError, ValueError) as error:
        cause = (
            f"The contract cannot be rewritten with its comments kept: {str(error).strip().splitlines()[0]}"
        )
        raise InputError(cause, "Write a new one with `lab snapshot`, and copy your rules into it.") from None
    return _dump(_brought_up_to_date(document, msgspec.to_builtins(earlier), msgspec.to_builtins(contract)))


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _dump(document: object) -> str:
    stream = io.StringIO()
    _yaml().dump(document, stream)
    return stream.getvalue()


def _brought_up_to_date(node: Any, old: Any, new: Any) -> Any:
    # What an anchor shares with other places cannot be changed in place.
    in_place = isinstance(node, CommentedMap) and not node.merge and not node.anchor.value
    if not (in_place and isinstance(old, dict) and isinstance(new, dict) and node):
        return _styled(new)
    keys = {str(key): key for key in node}
    if not keys.keys() >= old.keys():
        return _styled(new)
    for key in old.keys() - new.keys():
        del node[keys[key]]
    for key, value in new.items():
        if key not in keys:
            node[_styled(key)] = _styled(value)
        elif key not in old or old[key] != value:
            node[keys[key]] = _brought_up_to_date(node[keys[key]], old.get(key), value)
    return node


def _styled(value: Any) -> Any:
    """Lists of names and a column's rule go on one line; names that YAML could misread go in quotes."""
    if isinstance(value, str):
        plain = value.isprintable() and not any(mark in value for mark in ":,*?#") and value not in ("", "<<")
        return value if plain else DoubleQuotedScalarString(value)
    if isinstance(value, list | tuple):
        items = CommentedSeq(map(_styled, value))
        if not any(isinstance(item, dict) for item in value):
            items.fa.set_flow_style()
        return items
    if isinstance(value, dict):
        entries = CommentedMap((_styled(key), _styled(item)) for key, item in value.items())
        if isinstance(value.get("from"), tuple) or isinstance(value.get("allowed_in"), tuple):
            entries.fa.set_flow_style()
        return entries
    return value
