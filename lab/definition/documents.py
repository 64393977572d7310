"""YAML files are read into frozen models. Every mistake is reported with its file, line and cause.

PyYAML is imported on first use, since `lab status` needs the models but reads no YAML.
"""

import re
import types
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import msgspec

from lab.core.errors import InputError, error_at

if TYPE_CHECKING:
    from lab.definition.nodes import Node

T = TypeVar("T")
Keys = tuple[str | int, ...]

# YAML 1.2's core schema, so `no` and `on` are words. So is `007`.
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "false": False}
_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False, **_BOOLEANS}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_FLOAT = re.compile(r"[-+]?[0-9]+\.[0-9]+([eE][-+]?[0-9]+)?")
_MAPPINGS = (dict, Mapping)
_SEQUENCES = (list, tuple, set, frozenset, Sequence)
_KINDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}


def load_document(path: Path, model: type[T]) -> T:
    """Read `path` as a `model`. Unknown keys are refused; where text is wanted, `1.10` stays `"1.10"`."""
    from lab.definition.nodes import read_tree

    document: T = _Reader(path).read(read_tree(path), model, ())
    return document


def mistake(path: Path, keys: Sequence[str | int], cause: str, remedy: str) -> InputError:
    """Make an error that points to the line of a key path, or of as much of that path as the file has."""
    from lab.definition.nodes import read_tree

    node = read_tree(path)
    for key in keys:
        if isinstance(node.value, dict) and str(key) in node.value:
            node = node.value[str(key)]
        elif isinstance(node.value, list) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
        else:
            break
    return error_at(path, node.line, cause, remedy)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Suggest the known word that is closest to a mistyped one, or else list the known words."""
    import difflib

    by_lower_case = {each.lower(): each for each in known}
    if close := difflib.get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {', '.join(list(by_lower_case.values())[:20])}." if by_lower_case else "Remove it."


@cache
def _options(annotation: Any) -> tuple[Any, ...]:
    """Return the members of a union, or the type itself if it is no union."""
    if get_origin(annotation) is Annotated:
        return _options(get_args(annotation)[0])
    if get_origin(annotation) in (Union, types.UnionType):
        return tuple(option for member in get_args(annotation) for option in _options(member))
    return (Any,) if annotation is object else (annotation,)


@cache
def _fields(model: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(model)}


def _is_struct(option: Any) -> bool:
    return isinstance(option, type) and issubclass(option, msgspec.Struct)


def _container(options: tuple[Any, ...], kinds: tuple[Any, ...]) -> Any:
    return next((each for each in options if each is Any or (get_origin(each) or each) in kinds), None)


def _literals(options: tuple[Any, ...]) -> list[str]:
    return [str(choice) for each in options if get_origin(each) is Literal for choice in get_args(each)]


def _expected(options: tuple[Any, ...]) -> str:
    kinds = [_KINDS[each.__name__] for each in options if each in (str, int, float, bool)]
    if choices := _literals(options):
        kinds.append(f"one of {', '.join(choices)}" if len(choices) > 1 else choices[0])
    if _container(options, _SEQUENCES):
        kinds.append("a list, such as [a, b]")
    if _container(options, _MAPPINGS) or any(map(_is_struct, options)):
        kinds.append("a mapping of keys to values")
    return " or ".join(kinds) or "a valid value"


def _candidates(text: str, quoted: bool) -> list[object]:
    """List the values that a scalar may stand for, likeliest first."""
    if text in _NULLS and not quoted:
        return [None, {}, [], *([text] if text.isalpha() else [])]
    typed: list[object] = []
    if _INTEGER.fullmatch(text):
        typed = [int(text)]
    elif _FLOAT.fullmatch(text):
        typed = [float(text)]
    elif text.lower() in _BOOLEAN_WORDS:
        typed = [_BOOLEAN_WORDS[text.lower()]]
        quoted = quoted or text.lower() not in _BOOLEANS
    return [text, *typed] if quoted else [*typed, text]


def _key_path(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)[1:] or "the file"


class _Reader:
    """The reader walks the tree beside the model, to type each scalar and to know its line.

    msgspec still validates every value, but its own errors have no line and leave out the keys of mappings.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self, node: "Node", annotation: Any, keys: Keys) -> Any:
        options = _options(annotation)
        value: object
        if isinstance(node.value, str):
            return self._scalar(node, node.value, annotation, keys)
        if isinstance(node.value, list):
            if not (sequence := _container(options, _SEQUENCES)):
                raise self._error(node, f"{_key_path(keys)} must be {_expected(options)}, not a list.")
            items = [each for each in get_args(sequence) if each is not ...] or [Any]
            value = [
                self.read(child, items[min(index, len(items) - 1)], (*keys, index))
                for index, child in enumerate(node.value)
            ]
        elif models := [each for each in options if _is_struct(each)]:
            value = self._struct(node, node.value, models, keys)
        elif mapping := _container(options, _MAPPINGS):
            key_type, item = get_args(mapping) or (Any, Any)
            for key, child in node.value.items():
                self._check_key(key, child, key_type, keys)
            value = {key: self.read(child, item, (*keys, key)) for key, child in node.value.items()}
        else:
            raise self._error(node, f"{_key_path(keys)} must be {_expected(options)}, not a mapping.")
        try:
            return msgspec.convert(value, annotation, str_keys=True)
        except msgspec.ValidationError as error:
            raise self._error(node, f"{_key_path(keys)}: {error}") from None

    def _check_key(self, key: str, child: "Node", annotation: Any, keys: Keys) -> None:
        if child.value == "" and key.count(")") > key.count("("):
            remedy = 'Inside { }, a value with a comma must be quoted, as in "decimal(10,2)".'
            raise self._error(child, f"a comma cuts a value in two, before '{key[:80]}'.", remedy)
        for meta in get_args(annotation)[1:] if get_origin(annotation) is Annotated else ():
            if meta.pattern and not re.search(meta.pattern, key):
                cause = f"'{key[:80]}' cannot be a name in {_key_path(keys)}."
                raise self._error(child, cause, f"A name must match {meta.pattern}")

    def _scalar(self, node: "Node", text: str, annotation: Any, keys: Keys) -> Any:
        constraint = ""
        for reading in _candidates(text, node.quoted):
            try:
                return msgspec.convert(reading, annotation)
            except msgspec.ValidationError as error:
                if ", got `" not in str(error):
                    constraint = re.sub(r"`(\w+)`", lambda kind: _KINDS.get(kind[1], kind[1]), str(error))
        options = _options(annotation)
        if keys == ("version",) and _INTEGER.fullmatch(text) and int(text) > 1:
            cause = f"version {text} is newer than this lineage-lab can read."
            raise self._error(node, cause, "Upgrade lineage-lab.")
        found = f"'{text[:80]}'" if text else "empty"
        cause = f"{_key_path(keys)} must be {_expected(options)}, not {found}."
        if choices := _literals(options):
            raise self._error(node, cause, suggestion(text, choices))
        if constraint:
            raise self._error(node, f"{_key_path(keys)} cannot be {found}.", f"{constraint}.")
        raise self._error(node, cause)

    def _struct(self, node: "Node", given: "dict[str, Node]", models: list[Any], keys: Keys) -> object:
        model = self._tagged(node, given, models, keys)
        config, fields = model.__struct_config__, _fields(model)
        value = {config.tag_field: config.tag} if config.tag_field else {}
        # The version goes first: a newer file's other keys are not mistakes.
        for key in sorted(given, key=lambda key: key != "version"):
            if key in fields:
                value[key] = self.read(given[key], fields[key].type, (*keys, key))
            elif key != config.tag_field:
                raise self._error(
                    given[key], f"unknown key '{key}' in {_key_path(keys)}.", suggestion(key, fields)
                )
        for key, field in fields.items():
            if field.required and key not in value:
                remedy = f"Add '{key}': {_expected(_options(field.type))}."
                raise self._error(node, f"{_key_path(keys)} has no '{key}'.", remedy)
        return value

    def _tagged(self, node: "Node", given: "dict[str, Node]", models: list[Any], keys: Keys) -> Any:
        tag_field = models[0].__struct_config__.tag_field
        if tag_field is None or (len(models) == 1 and tag_field not in given):
            return models[0]
        by_tag = {str(model.__struct_config__.tag): model for model in models}
        if tag_field not in given:
            remedy = f"Add '{tag_field}': one of {', '.join(by_tag)}."
            raise self._error(node, f"{_key_path(keys)} has no '{tag_field}'.", remedy)
        tag = self.read(given[tag_field], str, (*keys, tag_field))
        if tag not in by_tag:
            cause = f"unknown {tag_field} '{tag}' in {_key_path(keys)}."
            raise self._error(given[tag_field], cause, suggestion(tag, by_tag))
        return by_tag[tag]

    def _error(self, node: "Node", cause: str, remedy: str = "Correct that value.") -> InputError:
        return error_at(self._path, node.line, cause, remedy)
